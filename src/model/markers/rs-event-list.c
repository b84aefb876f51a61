#include "model/markers/rs-event-list.h"

#include "model/markers/rs-marker-search.h"
#include "model/markers/rs-marker-set.h"
#include "model/profile/rs-marked-waits.h"
#include "model/stacks/rs-call-search.h"
#include "model/stacks/rs-wait-targets.h"

/* So that a small limit does not mean a sort for every few events. */
#define MIN_SURPLUS 256

typedef struct
{
  const RsCallPaths *paths;
  RsRange range;
  RsSearch *search, *call_search; /* Or NULL. */
  guint limit;
  GArray *events;
  gint64 too_short_ns; /* Enough events are known to be longer than this. */
  guint64 count;
} Listing;

static int
compare_events (gconstpointer a, gconstpointer b)
{
  const RsEvent *left = a, *right = b;
  int order = RS_COMPARE (rs_range_get_length (right->range), rs_range_get_length (left->range));

  return order != 0 ? order : RS_COMPARE (left->range.start_ns, right->range.start_ns);
}

static void
keep_longest (Listing *self)
{
  g_array_sort (self->events, compare_events);
  if (self->events->len <= self->limit)
    return;
  self->too_short_ns = rs_range_get_length (g_array_index (self->events, RsEvent, self->limit).range) - 1;
  g_array_set_size (self->events, self->limit);
}

/* Counts an event, and says whether it may be among the longest. */
static inline gboolean
count_event (Listing *self, RsRange range)
{
  self->count++;
  return rs_range_get_length (range) > self->too_short_ns;
}

static void
add_event (Listing *self, const RsEvent *event)
{
  g_array_append_vals (self->events, event, 1);
  if (self->events->len > 2 * (guint64) self->limit + MIN_SURPLUS)
    keep_longest (self);
}

static gboolean
is_dropped (const Listing *self, RsStackIndex stack)
{
  return stack != RS_NONE && self->paths->stack_path[stack] == RS_NONE;
}

/* The row of the wait that a marker repeats, or RS_NONE. */
static guint32
find_marked_wait (const RsThread *thread, guint32 marker, const RsSchemaIndex wait_types[2])
{
  const RsMarkerTable *markers = &thread->markers;
  RsSchemaIndex schema = markers->schema[marker];

  if (schema == RS_NONE || (schema != wait_types[0] && schema != wait_types[1]))
    return RS_NONE;
  return rs_waits_find (&thread->waits, markers->start_ns[marker]
                                            + (markers->end_ns[marker] - markers->start_ns[marker]) / 2);
}

static void
add_markers (Listing *self, const RsMarkerSet *set, RsThreadIndex index, const RsSchemaIndex wait_types[2])
{
  const RsThread *thread = set->profile->threads[index];
  const RsMarkerTable *markers = &thread->markers;
  RsMarkerIter iter = rs_marker_set_iterate (set, index);

  for (guint32 row; rs_marker_iter_next (&iter, &row);)
    {
      RsRange range = { markers->start_ns[row], markers->end_ns[row] };

      if (!is_dropped (self, markers->stack[row]) && count_event (self, range))
        add_event (self, &(RsEvent){ RS_EVENT_MARKER, index, range,
                                     rs_profile_get_string (set->profile, markers->name[row]),
                                     markers->stack[row], markers->schema[row], markers->first_field[row],
                                     markers->n_fields[row], find_marked_wait (thread, row, wait_types),
                                     markers->phase[row] == RS_MARKER_UNENDED
                                         || markers->phase[row] == RS_MARKER_UNSTARTED });
    }
}

static void
add_calls (Listing *self, RsThreadIndex index, guint32 depth)
{
  const RsProfile *profile = self->paths->profile;
  const RsSpanLevel *level = &profile->threads[index]->levels[depth];

  for (guint32 span = rs_span_level_find (level, self->range.start_ns);
       span < level->spans.rows.length && level->spans.start_ns[span] < self->range.end_ns; span++)
    {
      RsEvent event = { RS_EVENT_CALL,
                        index,
                        { level->spans.start_ns[span], rs_span_level_get_end (level, span) },
                        .stack = level->spans.stack[span],
                        .schema = RS_NONE,
                        .wait = RS_NONE };
      guint32 note;

      if (!rs_call_paths_shows_call (self->paths, event.stack)
          || (self->search != NULL
              && !rs_search_matches_call (self->call_search, profile, (RsSpanRef){ index, depth, span }))
          || !count_event (self, event.range))
        continue;
      event.name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, event.stack));
      note = rs_span_level_find_note (level, span);
      if (note != RS_NONE)
        {
          event.first_field = level->notes.first_field[note];
          event.n_fields = level->notes.n_fields[note];
          event.is_cut = level->notes.flags[note] != 0;
        }
      add_event (self, &event);
    }
}

static gboolean
term_matches_wait (const RsSearchTerm *term, gconstpointer subject)
{
  const RsEvent *event = subject;
  const RsThread *thread = term->profile->threads[event->thread];
  RsPlaces places = term->places;

  return (places & RS_PLACE_NAME && rs_search_term_is_in_text (term, event->name))
         || (places & RS_PLACE_TYPE && rs_search_term_is_in_text (term, RS_WAIT_TYPE))
         || (places & RS_PLACE_THREAD && rs_search_term_is_in_string (term, thread->name))
         || (places & RS_PLACE_ALL_FIELDS
             && rs_search_term_is_in_string (term, thread->waits.object[event->wait]))
         || (places & RS_PLACE_STACK && rs_search_term_is_in_stack (term, event->stack))
         || (places & RS_PLACE_DURATION
             && rs_search_term_matches_number (term, (double) rs_range_get_length (event->range)));
}

static void
add_unmarked_waits (Listing *self, RsThreadIndex index, const RsSchemaIndex wait_types[2])
{
  const RsProfile *profile = self->paths->profile;
  const RsThread *thread = profile->threads[index];
  const RsWaitTable *waits = &thread->waits;
  const guint8 *targets = rs_profile_get_wait_targets (profile, index);
  g_autofree guint8 *is_marked = g_new0 (guint8, waits->rows.length + 1);
  guint32 end, first = rs_waits_find_range (waits, self->range, &end);

  for (guint32 marker = 0; first < end && marker < thread->markers.rows.length; marker++)
    {
      guint32 row = find_marked_wait (thread, marker, wait_types);

      if (row != RS_NONE)
        is_marked[row] = TRUE;
    }
  for (guint32 row = first; row < end; row++)
    {
      RsEvent event = { RS_EVENT_WAIT,
                        index,
                        { waits->start_ns[row], waits->end_ns[row] },
                        rs_wait_target_get_name (targets[row]),
                        waits->stack[row],
                        RS_NONE,
                        .wait = row,
                        .is_cut = (waits->flags[row] & RS_WAIT_UNENDED) != 0 };

      if (!is_marked[row] && !is_dropped (self, event.stack)
          && (self->search == NULL || rs_search_matches (self->search, term_matches_wait, &event))
          && count_event (self, event.range))
        add_event (self, &event);
    }
}

GArray *
rs_event_list_new (const RsCallPaths *paths, const RsScope *scope, const char *search, guint limit,
                   guint64 *out_count)
{
  const RsProfile *profile = paths->profile;
  const RsSchemaIndex wait_types[2] = { rs_profile_find_schema (profile, RS_WAIT_TYPE),
                                        rs_profile_find_schema (profile, RS_LONG_WAIT_TYPE) };
  RsScope own = *scope;
  G_GNUC_UNUSED g_autofree RsThreadIndex *threads = rs_scope_drop_totals (&own, profile);
  g_autoptr (RsMarkerSet) markers = rs_marker_set_new (
      profile, &(RsMarkerFilter){ own.threads, own.n_threads, own.range, search, .searches_stacks = TRUE },
      NULL);
  g_autoptr (RsSearch) terms = rs_marker_search_new (profile, search, TRUE);
  /* A call has a function of its own, and a name should not find all that runs below it. */
  g_autoptr (RsSearch) call_terms = rs_marker_search_new (profile, search, FALSE);
  Listing self = { paths, own.range, terms, call_terms, limit, g_array_new (FALSE, FALSE, sizeof (RsEvent)),
                   -1 };

  for (guint32 i = 0; i < own.n_threads; i++)
    {
      add_markers (&self, markers, own.threads[i], wait_types);
      for (guint32 depth = 0; depth < profile->threads[own.threads[i]]->n_levels; depth++)
        add_calls (&self, own.threads[i], depth);
      add_unmarked_waits (&self, own.threads[i], wait_types);
    }
  keep_longest (&self);
  *out_count = self.count;
  return self.events;
}
