#include "model/profile/rs-marked-waits.h"

#include "model/profile/rs-builder.h"

typedef struct
{
  RsProfile *profile;
  RsStringIndex reason, holder_tid, holder_pid;
  GHashTable *latest;     /* From an id to 1 + the last thread that has it. */
  RsThreadIndex *earlier; /* Per thread: the one before it with the same id, or RS_NONE. */
} Filler;

/* Returns @fallback for any other reason. */
static RsWaitTarget
read_target (const Filler *self, const RsThread *thread, guint32 marker, RsWaitTarget fallback)
{
  static const char *const reasons[] = { "mutex", "rwlock", "GIL", "join", "child", "lock", NULL };
  static const RsWaitTarget targets[] = { RS_WAIT_ON_MUTEX, RS_WAIT_ON_RWLOCK, RS_WAIT_ON_RUNTIME_LOCK,
                                          RS_WAIT_ON_JOIN,  RS_WAIT_ON_CHILD,  RS_WAIT_ON_FUTEX };
  guint32 field = rs_thread_find_marker_field (thread, marker, self->reason);
  guint reason = RS_NONE;

  if (field != RS_NONE && thread->fields.kind[field] == RS_VALUE_STRING)
    reason = rs_names_find (
        reasons, rs_profile_get_string (self->profile, thread->fields.value[field].string), RS_NONE);
  return reason != RS_NONE ? targets[reason] : fallback;
}

/* 0 if there is none. */
static guint32
read_id (const RsThread *thread, guint32 marker, RsStringIndex key)
{
  guint32 field = rs_thread_find_marker_field (thread, marker, key);
  double id = field != RS_NONE ? rs_field_get_number (&thread->fields, field) : 0;

  return id > 0 && id <= G_MAXINT32 ? (guint32) id : 0;
}

static void
add_wait (const Filler *self, RsThread *thread, guint32 marker, RsWaitTarget fallback)
{
  /* A process's main thread has its id. */
  guint32 id = read_id (thread, marker, self->holder_tid) ?: read_id (thread, marker, self->holder_pid);
  RsWaitRow wait = RS_WAIT_ROW_INIT;

  wait.start_ns = thread->markers.start_ns[marker];
  wait.end_ns = thread->markers.end_ns[marker];
  wait.stack = thread->markers.stack[marker];
  wait.target = read_target (self, thread, marker, fallback);
  if (wait.target == RS_WAIT_ON_OTHER) /* The samples say as much. */
    return;
  wait.flags = RS_WAIT_ROUGH;
  if (id != 0)
    {
      /* Ids are used again. */
      wait.waker = GPOINTER_TO_UINT (g_hash_table_lookup (self->latest, GUINT_TO_POINTER (id))) - 1;
      while (wait.waker != RS_NONE && self->profile->threads[wait.waker]->start_ns > wait.end_ns)
        wait.waker = self->earlier[wait.waker];
      wait.wake = wait.waker != RS_NONE ? RS_WAKE_THREAD : RS_WAKE_OUTSIDE;
    }
  rs_thread_add_wait (thread, &wait);
}

static void
fill_waits (RsProfile *profile, RsSchemaIndex schema, RsWaitTarget fallback)
{
  g_autoptr (GHashTable) latest = g_hash_table_new (NULL, NULL);
  g_autofree RsThreadIndex *earlier = g_new (RsThreadIndex, profile->n_threads);
  Filler self = { profile,
                  rs_profile_find_string (profile, "reason"),
                  rs_profile_find_string (profile, "holderTid"),
                  rs_profile_find_string (profile, "holderPid"),
                  latest,
                  earlier };

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      guint32 id = g_ascii_strtoull (rs_profile_get_string (profile, profile->threads[i]->tid), NULL, 10);

      earlier[i] = GPOINTER_TO_UINT (g_hash_table_lookup (latest, GUINT_TO_POINTER (id))) - 1;
      g_hash_table_insert (latest, GUINT_TO_POINTER (id), GUINT_TO_POINTER (i + 1));
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    for (guint32 marker = 0; marker < profile->threads[i]->markers.rows.length; marker++)
      if (profile->threads[i]->markers.schema[marker] == schema)
        add_wait (&self, profile->threads[i], marker, fallback);
}

void
rs_profile_fill_waits_from_markers (RsProfile *profile)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    if (profile->threads[i]->waits.rows.length > 0)
      return;
  for (RsSchemaIndex schema = 0; schema < profile->schemas.rows.length; schema++)
    if (g_str_equal (rs_profile_get_string (profile, profile->schemas.name[schema]), RS_WAIT_TYPE))
      fill_waits (profile, schema, RS_WAIT_ON_MUTEX);
    else if (g_str_equal (rs_profile_get_string (profile, profile->schemas.name[schema]), RS_LONG_WAIT_TYPE))
      fill_waits (profile, schema, RS_WAIT_ON_OTHER);
}
