/* The tables of locks, and of the longest turns of event loops. */
#include "app/listings/rs-listing.h"

#include <glib/gi18n.h>

#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-waits.h"
#include "model/waits/rs-locks.h"
#include "model/waits/rs-loop-turns.h"

#define PLACE_FUNCS 4
#define MAX_TURNS 100
#define MAX_TURN_STACKS 8
#define OPTIONAL RS_TABLE_COLUMN_OPTIONAL
#define NAME_FLAGS (RS_TABLE_COLUMN_EXPAND | RS_TABLE_COLUMN_TREE)

/* ---- Locks ---- */

static const RsListingColumn lock_columns[] = {
  { N_ ("Lock"), NULL, 240, RS_CELL_TEXT, NAME_FLAGS },
  { N_ ("Total"), N_ ("The time that threads waited for it"), 100, RS_CELL_DURATION, 0, TRUE },
  { N_ ("Count"), NULL, 70, RS_CELL_COUNT },
  { N_ ("Longest"), NULL, 80, RS_CELL_DURATION, OPTIONAL },
  { N_ ("Waiters"), N_ ("Threads"), 74, RS_CELL_COUNT, OPTIONAL },
  { N_ ("Holders"), N_ ("Threads"), 74, RS_CELL_COUNT, OPTIONAL },
};

static gpointer
derive_has_locks (const RsProfile *profile, guint32 unused)
{
  gboolean *found = g_new0 (gboolean, 1);

  for (RsThreadIndex thread = 0; thread < profile->n_threads && !*found; thread++)
    {
      guint32 n_waits = profile->threads[thread]->waits.rows.length;
      const guint8 *targets = n_waits > 0 ? rs_profile_get_wait_targets (profile, thread) : NULL;

      for (guint32 row = 0; row < n_waits && !*found; row++)
        *found = rs_wait_target_is_lock (targets[row]);
    }
  return found;
}

static gboolean
has_locks (const RsProfile *profile)
{
  return *(const gboolean *) rs_profile_derive (profile, derive_has_locks, 0, g_free);
}

static RsListingCell
count_threads (GArray *parties)
{
  g_autoptr (GHashTable) threads = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < parties->len; i++)
    if (g_array_index (parties, RsLockParty, i).thread != RS_NONE)
      g_hash_table_add (threads, GUINT_TO_POINTER (g_array_index (parties, RsLockParty, i).thread));
  return g_hash_table_size (threads) > 0 ? RS_NUMBER_CELL (g_hash_table_size (threads)) : RS_EMPTY_CELL;
}

static char *
dup_party_title (const RsProfile *profile, const RsLockParty *party, gboolean holds)
{
  g_autofree char *thread = NULL, *place = NULL;
  const char *tid;

  if (party->thread == RS_NONE)
    return g_strdup (_ ("The holder is not known"));
  thread = rs_profile_dup_thread_title (profile, party->thread);
  tid = rs_profile_get_string (profile, profile->threads[party->thread]->tid);
  if (party->stack == RS_NONE)
    return g_strdup_printf (holds ? _ ("%s (%s) held it") : _ ("%s (%s) waited"), thread, tid);
  place = rs_profile_dup_place (profile, rs_stack_skip_waiting (profile, party->stack), PLACE_FUNCS);
  return g_strdup_printf (holds ? _ ("%s (%s) held it, and let go in %s") : _ ("%s (%s) waited in %s"),
                          thread, tid, place);
}

static void
add_parties (RsListing *listing, GArray *parties, gboolean hold)
{
  for (guint i = 0; i < parties->len; i++)
    {
      const RsLockParty *party = &g_array_index (parties, RsLockParty, i);
      const RsListingCell cells[G_N_ELEMENTS (lock_columns)] = {
        RS_TEXT_CELL (rs_listing_keep (listing, dup_party_title (listing->profile, party, hold))),
        RS_NUMBER_CELL (party->total_ns),
        RS_NUMBER_CELL (party->count),
        RS_EMPTY_CELL,
        RS_EMPTY_CELL,
        RS_EMPTY_CELL,
      };
      RsProof *proof =
          &rs_listing_add_part (listing, cells, party->thread != RS_NONE ? RS_PROOF_FLAME : RS_PROOF_NONE)
               ->proof;

      proof->thread = party->thread;
      proof->stack = party->stack;
      proof->weight = RS_WEIGHT_WALL;
    }
}

static void
add_lock (RsListing *listing, const RsContendedLock *lock)
{
  const RsProfile *profile = listing->profile;
  const RsWaitTable *waits = rs_wait_get_table (profile, lock->longest);
  const char *object = rs_profile_get_string (profile, lock->object);
  gboolean is_address = g_str_has_prefix (object, "0x");
  const RsListingCell cells[G_N_ELEMENTS (lock_columns)] = {
    RS_TEXT_CELL (rs_listing_keep (listing, is_address ? rs_contended_lock_dup_place (profile, lock)
                                                       : rs_contended_lock_dup_name (profile, lock))),
    RS_NUMBER_CELL (lock->total_ns),
    RS_NUMBER_CELL (lock->count),
    RS_NUMBER_CELL (lock->longest_ns),
    count_threads (lock->waiters),
    count_threads (lock->holders),
  };
  RsListingRow *row = rs_listing_add_row (listing, cells, RS_PROOF_STACK_CHART);

  if (is_address)
    row->detail = object;
  else if (*object != '\0')
    row->detail = rs_listing_keep (
        listing, rs_profile_dup_callers (
                     profile, rs_stack_skip_waiting (profile, waits->stack[lock->longest.row]), 2));
  row->proof.thread = lock->longest.thread;
  row->proof.other_thread = waits->waker[lock->longest.row];
  row->proof.wait = lock->longest.row;
  row->proof.range = rs_wait_get_range (profile, lock->longest);
  row->proof.weight = RS_WEIGHT_WALL;
  add_parties (listing, lock->waiters, FALSE);
  add_parties (listing, lock->holders, TRUE);
}

static void
fill_locks (RsListing *listing, const RsScope *scope)
{
  g_autoptr (GArray) locks = rs_locks_list (listing->profile, scope);

  for (guint i = 0; i < locks->len; i++)
    add_lock (listing, &g_array_index (locks, RsContendedLock, i));
}

const RsListingKind rs_lock_listing = {
  "locks",
  N_ ("Locks"),
  N_ ("No Waits for Locks"),
  lock_columns,
  G_N_ELEMENTS (lock_columns),
  .first_order = 1,
  .applies = has_locks,
  fill_locks,
};

/* ---- Turns of event loops ---- */

static const RsListingColumn turn_columns[] = {
  { N_ ("Busy Between Two Polls"), NULL, 240, RS_CELL_TEXT, NAME_FLAGS },
  { N_ ("Duration"), NULL, 100, RS_CELL_DURATION, 0, TRUE },
  { N_ ("Start"), NULL, 80, RS_CELL_DURATION },
  { N_ ("Thread"), NULL, 220, RS_CELL_TEXT, OPTIONAL },
};

static gboolean
has_turns (const RsProfile *profile)
{
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread]->flags & RS_THREAD_HAS_EVENT_DELAY)
      return TRUE;
  return rs_profile_find_schema (profile, RS_LOOP_TURN_TYPE) != RS_NONE;
}

static void
add_turn_stacks (RsListing *listing, const RsLoopTurn *turn, RsProof proof)
{
  g_autoptr (GArray) stacks = rs_loop_turn_list_stacks (listing->profile, turn);

  proof.view = RS_PROOF_FLAME;
  proof.marker = RS_NONE;
  for (guint i = 0; i < MIN (stacks->len, MAX_TURN_STACKS); i++)
    {
      const RsTurnStack *stack = &g_array_index (stacks, RsTurnStack, i);
      const RsListingCell cells[G_N_ELEMENTS (turn_columns)] = {
        RS_TEXT_CELL (
            rs_listing_keep (listing, rs_profile_dup_place (listing->profile, stack->stack, PLACE_FUNCS))),
        RS_NUMBER_CELL (stack->wall_ns),
        RS_EMPTY_CELL,
        RS_EMPTY_CELL,
      };

      proof.stack = stack->stack;
      rs_listing_add_part (listing, cells, proof.view)->proof = proof;
    }
}

static void
add_turn (RsListing *listing, const RsLoopTurn *turn)
{
  const RsProfile *profile = listing->profile;
  RsActivity activity = rs_activity_find_in_range (profile, turn->thread, turn->range);
  const RsListingCell cells[G_N_ELEMENTS (turn_columns)] = {
    RS_TEXT_CELL (activity.stack != RS_NONE
                      ? rs_listing_keep (listing, rs_activity_dup_text (profile, activity))
                      : _ ("No Stacks")),
    RS_NUMBER_CELL (rs_range_get_length (turn->range)),
    RS_NUMBER_CELL (turn->range.start_ns - rs_profile_get_range (profile).start_ns),
    RS_TEXT_CELL (rs_listing_keep (listing, rs_profile_dup_thread_title (profile, turn->thread))),
  };
  RsProof *proof = &rs_listing_add_row (listing, cells, RS_PROOF_STACK_CHART)->proof;

  proof->thread = turn->thread;
  proof->range = turn->range;
  proof->marker = turn->marker;
  proof->weight = RS_WEIGHT_WALL;
  add_turn_stacks (listing, turn, *proof);
}

static void
fill_turns (RsListing *listing, const RsScope *scope)
{
  g_autoptr (GArray) turns = rs_loop_turns_find (listing->profile, scope, MAX_TURNS);

  for (guint i = 0; i < turns->len; i++)
    add_turn (listing, &g_array_index (turns, RsLoopTurn, i));
}

const RsListingKind rs_turn_listing = {
  "turns",          N_ ("Event Loops"),   N_ ("No Long Turns"), turn_columns, G_N_ELEMENTS (turn_columns),
  .first_order = 1, .applies = has_turns, fill_turns,
};
