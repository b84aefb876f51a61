#include "model/waits/rs-locks.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/base/rs-row-index.h"
#include "model/markers/rs-activity.h"
#include "model/markers/rs-marker.h"
#include "model/stacks/rs-call-paths.h"

#define NAME_FUNCS 2

/* Of a lock: its target, its process and its object or place. Of a party: its lock, its thread and its place.
 */
typedef struct
{
  guint32 parts[3];
} Key;

static guint
key_hash (gconstpointer data)
{
  const Key *key = data;

  return rs_hash_add (rs_hash_add (key->parts[0], key->parts[1]), key->parts[2]);
}

static gboolean
key_equal (gconstpointer a, gconstpointer b)
{
  return memcmp (a, b, sizeof (Key)) == 0;
}

/* The item of @items that has @key, added as zeros if it is new. */
static guint
ensure_item (GHashTable *known, Key key, GArray *items)
{
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (known, &key));

  if (number == 0)
    {
      number = g_array_set_size (items, items->len + 1)->len;
      g_hash_table_insert (known, g_memdup2 (&key, sizeof key), GUINT_TO_POINTER (number));
    }
  return number - 1;
}

static RsPathIndex
get_path (const RsCallPaths *paths, RsStackIndex stack)
{
  return stack != RS_NONE ? paths->stack_path[stack] : RS_NONE;
}

static Key
identify (const RsCallPaths *paths, RsWaitRef wait, RsWaitTarget target)
{
  const RsThread *thread = paths->profile->threads[wait.thread];
  RsStringIndex object = rs_wait_get_lock (paths->profile, wait, target);

  if (target == RS_WAIT_ON_RUNTIME_LOCK && object == RS_EMPTY_STRING)
    return (Key){ { target, thread->process, RS_EMPTY_STRING } };
  if (object == RS_EMPTY_STRING)
    return (Key){ { RS_N_WAIT_TARGETS + target, RS_NONE, get_path (paths, thread->waits.stack[wait.row]) } };
  return (Key){ { target, target == RS_WAIT_ON_FILE_LOCK ? RS_NONE : thread->process, object } };
}

typedef struct
{
  const RsProfile *profile;
  const RsCallPaths *paths; /* NULL until a wait needs them. */
  GArray *locks;
  GHashTable *known_locks, *known_waiters, *known_holders;
} Lister;

static void
add_party (Lister *self, GHashTable *known, guint lock, GArray *parties, RsLockParty wait)
{
  guint index =
      ensure_item (known, (Key){ { lock, wait.thread, get_path (self->paths, wait.stack) } }, parties);
  RsLockParty *party = &g_array_index (parties, RsLockParty, index);

  *party = (RsLockParty){ wait.thread, wait.stack, party->count + 1, party->total_ns + wait.total_ns };
}

static void
add_wait (Lister *self, RsWaitRef wait, RsWaitTarget target, gint64 length_ns)
{
  const RsWaitTable *waits = rs_wait_get_table (self->profile, wait);
  guint index = ensure_item (self->known_locks, identify (self->paths, wait, target), self->locks);
  RsContendedLock *lock = &g_array_index (self->locks, RsContendedLock, index);

  if (lock->count++ == 0)
    {
      lock->target = target;
      lock->object = rs_wait_get_lock (self->profile, wait, target);
      lock->waiters = g_array_new (FALSE, TRUE, sizeof (RsLockParty));
      lock->holders = g_array_new (FALSE, TRUE, sizeof (RsLockParty));
    }
  lock->total_ns += (double) length_ns;
  if (length_ns >= lock->longest_ns)
    {
      lock->longest_ns = length_ns;
      lock->longest = wait;
    }
  add_party (self, self->known_waiters, index, lock->waiters,
             (RsLockParty){ wait.thread, waits->stack[wait.row], 1, (double) length_ns });
  add_party (self, self->known_holders, index, lock->holders,
             (RsLockParty){ waits->waker[wait.row], waits->waker_stack[wait.row], 1, (double) length_ns });
}

static void
add_thread (Lister *self, RsThreadIndex thread, RsRange range)
{
  const RsWaitTable *waits = &self->profile->threads[thread]->waits;
  guint32 end, first = rs_waits_find_range (waits, range, &end);
  const guint8 *targets = first < end ? rs_profile_get_wait_targets (self->profile, thread) : NULL;

  for (guint32 row = first; row < end; row++)
    if (rs_wait_target_is_lock (targets[row]))
      {
        RsRange part = rs_waits_cut (waits, row, range);

        self->paths = self->paths ?: rs_profile_get_plain_paths (self->profile);
        add_wait (self, (RsWaitRef){ thread, row }, targets[row], part.end_ns - part.start_ns);
      }
}

static void
clear_lock (gpointer data)
{
  RsContendedLock *lock = data;

  g_array_unref (lock->waiters);
  g_array_unref (lock->holders);
}

static int
compare_locks (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsContendedLock *) b)->total_ns, ((const RsContendedLock *) a)->total_ns);
}

static int
compare_parties (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsLockParty *) b)->total_ns, ((const RsLockParty *) a)->total_ns);
}

GArray *
rs_locks_list (const RsProfile *profile, const RsScope *scope)
{
  g_autoptr (GHashTable) locks = g_hash_table_new_full (key_hash, key_equal, g_free, NULL);
  g_autoptr (GHashTable) waiters = g_hash_table_new_full (key_hash, key_equal, g_free, NULL);
  g_autoptr (GHashTable) holders = g_hash_table_new_full (key_hash, key_equal, g_free, NULL);
  Lister self = {
    profile, NULL, g_array_new (FALSE, TRUE, sizeof (RsContendedLock)), locks, waiters, holders
  };

  g_array_set_clear_func (self.locks, clear_lock);
  for (guint32 i = 0; i < scope->n_threads; i++)
    add_thread (&self, scope->threads[i], scope->range);
  g_array_sort (self.locks, compare_locks);
  for (guint i = 0; i < self.locks->len; i++)
    {
      g_array_sort (g_array_index (self.locks, RsContendedLock, i).waiters, compare_parties);
      g_array_sort (g_array_index (self.locks, RsContendedLock, i).holders, compare_parties);
    }
  return self.locks;
}

char *
rs_contended_lock_dup_place (const RsProfile *profile, const RsContendedLock *lock)
{
  RsStackIndex stack = rs_wait_get_table (profile, lock->longest)->stack[lock->longest.row];
  const char *noun = rs_wait_target_get_noun (profile, lock->target, stack);
  g_autofree char *place = NULL;

  if (lock->target == RS_WAIT_ON_RUNTIME_LOCK)
    return g_strdup (noun);
  place = rs_profile_dup_place (profile, rs_stack_skip_waiting (profile, stack), NAME_FUNCS);
  return g_strdup_printf (_ ("%s in %s"), noun, place);
}

char *
rs_contended_lock_dup_name (const RsProfile *profile, const RsContendedLock *lock)
{
  return lock->object != RS_EMPTY_STRING ? g_strdup (rs_profile_get_string (profile, lock->object))
                                         : rs_contended_lock_dup_place (profile, lock);
}
