#include "model/waits/rs-loop-turns.h"

#include "model/markers/rs-waits.h"
#include "model/stacks/rs-call-paths.h"

/* Firefox's own threshold for jank. */
#define MIN_EVENT_DELAY_MS 50

typedef struct
{
  GArray *turns;
  guint max_turns;
  gint64 least_ns; /* A shorter turn cannot be among the longest. */
} Finder;

static int
compare_turns (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (rs_range_get_length (((const RsLoopTurn *) b)->range),
                     rs_range_get_length (((const RsLoopTurn *) a)->range));
}

static void
keep_longest (Finder *self)
{
  g_array_sort (self->turns, compare_turns);
  if (self->turns->len > self->max_turns)
    {
      self->least_ns = rs_range_get_length (g_array_index (self->turns, RsLoopTurn, self->max_turns).range);
      g_array_set_size (self->turns, self->max_turns);
    }
}

static void
offer (Finder *self, RsLoopTurn turn, RsRange scope)
{
  if (rs_range_get_length (turn.range) <= self->least_ns || !rs_ranges_overlap (turn.range, scope))
    return;
  g_array_append_val (self->turns, turn);
  if (self->turns->len / 2 > self->max_turns)
    keep_longest (self);
}

/* A sample's event delay is how long the thread had gone without taking events, so each peak ends a turn. */
static void
add_event_delays (Finder *self, RsThreadIndex thread, const RsSampleTable *samples, RsRange scope)
{
  RsLoopTurn later = { thread, { 0, 0 }, RS_NONE };

  /* Backwards, since a later peak may reach back over earlier ones, and they are then one turn. */
  for (guint32 i = samples->rows.length; i-- > 0;)
    if (samples->event_delay_ms[i] >= MIN_EVENT_DELAY_MS)
      {
        gint64 delay_ns = MAX (rs_time_from_ms (samples->event_delay_ms[i]), 0);
        RsRange range = { MAX (samples->time_ns[i] - delay_ns, samples->time_ns[0]), samples->time_ns[i] };

        if (rs_range_get_length (later.range) > 0 && rs_ranges_overlap (range, later.range))
          later.range.start_ns = MIN (later.range.start_ns, range.start_ns);
        else if (rs_range_get_length (range) >= MIN_EVENT_DELAY_MS * RS_NS_PER_MS)
          {
            offer (self, later, scope);
            later.range = range;
          }
      }
  offer (self, later, scope);
}

GArray *
rs_loop_turns_find (const RsProfile *profile, const RsScope *scope, guint max_turns)
{
  RsSchemaIndex schema = rs_profile_find_schema (profile, RS_LOOP_TURN_TYPE);
  Finder self = { g_array_new (FALSE, FALSE, sizeof (RsLoopTurn)), max_turns };

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsThread *thread = profile->threads[scope->threads[i]];
      const RsMarkerTable *markers = &thread->markers;

      for (guint32 row = 0; schema != RS_NONE && row < markers->rows.length; row++)
        if (markers->schema[row] == schema)
          offer (&self,
                 (RsLoopTurn){ scope->threads[i], { markers->start_ns[row], markers->end_ns[row] }, row },
                 scope->range);
      if (thread->flags & RS_THREAD_HAS_EVENT_DELAY)
        add_event_delays (&self, scope->threads[i], &thread->samples, scope->range);
    }
  keep_longest (&self);
  return self.turns;
}

static int
compare_stacks (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsTurnStack *) b)->wall_ns, ((const RsTurnStack *) a)->wall_ns);
}

/* A function's calls of itself do not make another stack. */
static RsPathIndex
get_outermost_call (const RsCallPaths *paths, RsStackIndex stack)
{
  RsPathIndex path = paths->stack_path[stack];

  while (path != RS_NONE && paths->prefix[path] != RS_NONE
         && paths->func[paths->prefix[path]] == paths->func[path])
    path = paths->prefix[path];
  return path;
}

GArray *
rs_loop_turn_list_stacks (const RsProfile *profile, const RsLoopTurn *turn)
{
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (profile, &(RsScope){ &turn->thread, 1, turn->range, RS_WEIGHT_WALL });
  g_autoptr (GHashTable) by_path = g_hash_table_new (NULL, NULL);
  const RsCallPaths *paths = rs_profile_get_plain_paths (profile);
  GArray *stacks = g_array_new (FALSE, FALSE, sizeof (RsTurnStack));

  for (guint32 i = 0; i < weights->n_stacks; i++)
    {
      RsTurnStack fresh = { weights->stacks[i] };
      gpointer path = GUINT_TO_POINTER (get_outermost_call (paths, fresh.stack));

      if (!g_hash_table_contains (by_path, path))
        g_hash_table_insert (by_path, path, GUINT_TO_POINTER (g_array_append_val (stacks, fresh)->len - 1));
      g_array_index (stacks, RsTurnStack, GPOINTER_TO_UINT (g_hash_table_lookup (by_path, path))).wall_ns +=
          weights->weight[fresh.stack];
    }
  g_array_sort (stacks, compare_stacks);
  return stacks;
}
