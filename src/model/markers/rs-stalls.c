#include "model/markers/rs-stalls.h"

#include "model/base/rs-sparse.h"
#include "model/stacks/rs-call-paths.h"

#define MIN_WAIT_NS (5 * RS_NS_PER_MS)
/* Firefox's own threshold for jank. */
#define MIN_EVENT_DELAY_MS 50
/* A sleep that comes this often, and never lasts much longer than usual, paces a loop. */
#define PACING_COUNT 4
#define PACING_SPREAD 3
#define DELEGATING_SHARE 0.8

/* The waits of one thread in one stack. Stops have places of their own, as they can fall into any wait. */
typedef struct
{
  RsStall stall; /* Of those in the scope. */
  gboolean has_markers;
  guint32 count; /* Of all. */
  double total_ns;
} Place;

typedef struct
{
  const RsProfile *profile;
  RsRange scope;
  RsThreadIndex thread;
  GArray *places;
  const RsPathIndex *stack_path; /* NULL until a wait needs it. */
  guint32 (
      *place_of_path)[2]; /* Of waits and of stops, from 1. The first pair is for those without a stack. */
} Finder;

static gint64
get_length (RsRange range)
{
  return range.end_ns - range.start_ns;
}

static gboolean
overlaps (RsRange a, RsRange b)
{
  return a.start_ns < b.end_ns && b.start_ns < a.end_ns;
}

static Place *
add_place (Finder *finder)
{
  Place place = { { finder->thread, .marker = RS_NONE,
                    .wait = { .holder = RS_NONE, .holding = { RS_NONE } } } };

  g_array_append_val (finder->places, place);
  return &g_array_index (finder->places, Place, finder->places->len - 1);
}

/* Stacks are compared by their functions alone: a compiler may copy one call to several addresses. */
static Place *
ensure_place (Finder *finder, RsActivity activity)
{
  RsStackIndex stack = activity.stack;
  guint32 *index;

  if (finder->stack_path == NULL)
    finder->stack_path = rs_profile_get_plain_paths (finder->profile)->stack_path;
  index = &finder->place_of_path[stack == RS_NONE ? 0 : finder->stack_path[stack] + 1]
                                [activity.state == RS_STATE_STOPPED];
  if (*index == 0 || g_array_index (finder->places, Place, *index - 1).stall.thread != finder->thread)
    {
      add_place (finder);
      *index = finder->places->len;
    }
  return &g_array_index (finder->places, Place, *index - 1);
}

static void
add_wait (Finder *finder, RsRange range, RsActivity activity, guint32 marker)
{
  Place *place = ensure_place (finder, activity);

  if (place->has_markers && marker == RS_NONE)
    return;
  place->has_markers = marker != RS_NONE;
  place->count++;
  place->total_ns += (double) get_length (range);
  if (!overlaps (range, finder->scope))
    return;
  place->stall.count++;
  place->stall.total_ns = MIN (place->stall.total_ns + get_length (range), RS_MAX_TIME);
  if (get_length (range) > get_length (place->stall.range))
    {
      place->stall.range = range;
      place->stall.marker = marker;
      place->stall.wait.waiter = activity;
    }
}

static void
add_markers (Finder *finder, const RsMarkerTable *markers, RsSchemaIndex schema)
{
  for (guint32 row = 0; row < markers->rows.length; row++)
    if (markers->schema[row] == schema)
      add_wait (finder, (RsRange){ markers->start_ns[row], markers->end_ns[row] },
                (RsActivity){ markers->stack[row] }, row);
}

/* A long wait may be several rows, as the collector writes what it has so far. */
static void
add_blocked_samples (Finder *finder, const RsSampleTable *samples)
{
  for (guint32 row = 0; row < samples->rows.length; row++)
    if (samples->state[row] >= RS_STATE_BLOCKED && samples->state[row] != RS_STATE_POLL)
      {
        RsActivity activity = { samples->stack[row], samples->state[row] };
        RsRange range = { samples->time_ns[row], samples->time_ns[row] + samples->wall_ns[row] };

        while (row + 1 < samples->rows.length && samples->stack[row + 1] == activity.stack
               && samples->state[row + 1] == activity.state && samples->time_ns[row + 1] <= range.end_ns)
          {
            row++;
            range.end_ns = samples->time_ns[row] + samples->wall_ns[row];
          }
        if (get_length (range) >= MIN_WAIT_NS)
          add_wait (finder, range, activity, RS_NONE);
      }
}

/* A sample's event delay is how long the thread had gone without taking events, so each peak ends a stall. */
static void
add_jank (Finder *finder, const RsSampleTable *samples)
{
  RsRange *later = NULL;

  /* Backwards, since a later peak may reach back over earlier ones, and they are then one stall. */
  for (guint32 i = samples->rows.length; i-- > 0;)
    if (samples->event_delay_ms[i] >= MIN_EVENT_DELAY_MS)
      {
        gint64 delay_ns = MAX (rs_time_from_ms (samples->event_delay_ms[i]), 0);
        RsRange range = { MAX (samples->time_ns[i] - delay_ns, samples->time_ns[0]), samples->time_ns[i] };
        RsStall *stall;

        if (later != NULL && overlaps (range, *later))
          later->start_ns = MIN (later->start_ns, range.start_ns);
        else if (overlaps (range, finder->scope) && get_length (range) >= MIN_EVENT_DELAY_MS * RS_NS_PER_MS)
          {
            stall = &add_place (finder)->stall;
            stall->range = range;
            stall->is_jank = TRUE;
            later = &stall->range;
          }
      }
}

/* A wait with none of the program's own code in its stack is the recorder library waiting for the collector
 * to say what to trace. */
static gboolean
is_in_runtime_alone (const RsProfile *profile, RsStackIndex stack)
{
  while (stack != RS_NONE && rs_profile_is_runtime_func (profile, rs_profile_get_stack_func (profile, stack)))
    stack = profile->stacks.prefix[stack];
  return stack == RS_NONE;
}

static gboolean
is_idling (const RsProfile *profile, const Place *place)
{
  const RsThread *thread = profile->threads[place->stall.thread];
  const RsSampleTable *samples = &thread->samples;
  gboolean is_main = thread->flags & RS_THREAD_MAIN;

  switch (place->stall.wait.kind)
    {
    case RS_WAIT_IDLE: /* A main thread that waits on a condition waits for its own workers. */
      if (is_in_runtime_alone (profile, place->stall.wait.waiter.stack))
        return TRUE;
      G_GNUC_FALLTHROUGH;
    case RS_WAIT_SLEEP:
      return !is_main
             || (place->count >= PACING_COUNT
                 && (double) get_length (place->stall.range)
                        < PACING_SPREAD * place->total_ns / place->count);
    case RS_WAIT_IO:
    case RS_WAIT_OTHER: /* A helper that is still listening when the program ends. */
      return !is_main && samples->time_ns[samples->rows.length - 1] < place->stall.range.end_ns;
    case RS_WAIT_STOPPED: /* All threads stop together, so only the main thread's stop is listed. */
      return !is_main;
    default:
      return FALSE;
    }
}

static gboolean
delegates (const RsProfile *profile, const RsStall *stall)
{
  const RsSampleTable *samples = &profile->threads[stall->thread]->samples;
  guint32 last = samples->rows.length - 1;

  return stall->wait.kind >= RS_WAIT_JOIN && stall->wait.holding.stack != RS_NONE
         && stall->wait.holding.state <= RS_STATE_RUNNABLE && last != RS_NONE
         && (double) get_length (stall->range)
                > DELEGATING_SHARE
                      * (double) (samples->time_ns[last] + samples->wall_ns[last] - samples->time_ns[0]);
}

/* Fills in what the thread waited for, and returns whether that held it up. */
static gboolean
explain (const RsProfile *profile, Place *place)
{
  RsStall *stall = &place->stall;

  if (stall->is_jank)
    return TRUE;
  if (stall->marker != RS_NONE)
    {
      rs_marker_get_wait (profile, (RsMarkerRef){ stall->thread, stall->marker }, &stall->wait);
      stall->delegates = delegates (profile, stall);
      return TRUE;
    }
  stall->wait.kind = rs_activity_get_wait_kind (profile, stall->wait.waiter);
  return !is_idling (profile, place);
}

static int
compare_places (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (get_length ((*(Place *const *) b)->stall.range),
                     get_length ((*(Place *const *) a)->stall.range));
}

GArray *
rs_stalls_find (const RsProfile *profile, const RsScope *scope, guint max_stalls)
{
  RsSchemaIndex schema = rs_profile_find_schema (profile, RS_WAIT_TYPE);
  g_autoptr (GArray) places = g_array_new (FALSE, FALSE, sizeof (Place));
  Finder finder = { profile, scope->range, .places = places,
                    .place_of_path =
                        rs_sparse_alloc (profile->stacks.rows.length + 1, sizeof *finder.place_of_path) };
  g_autoptr (GPtrArray) order = NULL;
  GArray *stalls = g_array_new (FALSE, FALSE, sizeof (RsStall));

  for (guint32 i = 0; i < scope->n_threads; i++)
    {
      const RsThread *thread = profile->threads[scope->threads[i]];

      finder.thread = scope->threads[i];
      if (schema != RS_NONE)
        add_markers (&finder, &thread->markers, schema);
      /* Other files mark idle time as blocked, and do not say why. */
      if (profile->meta.flags & RS_PROFILE_RECORDED)
        add_blocked_samples (&finder, &thread->samples);
      if (thread->flags & RS_THREAD_HAS_EVENT_DELAY)
        add_jank (&finder, &thread->samples);
    }
  rs_sparse_free (finder.place_of_path);
  order = g_ptr_array_sized_new (places->len);
  for (guint i = 0; i < places->len; i++)
    if (get_length (g_array_index (places, Place, i).stall.range) >= MIN_WAIT_NS)
      g_ptr_array_add (order, &g_array_index (places, Place, i));
  g_ptr_array_sort (order, compare_places);
  for (guint i = 0; i < order->len && stalls->len < max_stalls; i++)
    {
      Place *place = order->pdata[i];

      if (explain (profile, place))
        g_array_append_val (stalls, place->stall);
    }
  return stalls;
}
