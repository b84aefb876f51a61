#include "model/stacks/rs-call-search.h"

/* The matches of one level, in order. */
typedef struct
{
  RsThreadIndex thread;
  guint32 level;
  GArray *spans; /* guint32 */
} Matches;

struct RsCallSearch
{
  RsProfile *profile;
  GArray *levels; /* Matches, ordered by thread and level; none is empty. */
  guint64 count;
};

typedef struct
{
  const RsThread *thread;
  const RsSpanLevel *level;
  guint32 span;
  guint32 note; /* Or RS_NONE. */
} Call;

static gboolean
term_matches_call (const RsSearchTerm *term, gconstpointer subject)
{
  const Call *call = subject;
  const RsProfile *profile = term->profile;
  const RsSpanNoteTable *notes = &call->level->notes;
  RsStackIndex stack = call->level->spans.stack[call->span];
  RsPlaces places = term->places;

  if (places & (RS_PLACE_KEYED_FIELDS | RS_PLACE_ALL_FIELDS) && call->note != RS_NONE
      && rs_search_term_matches_fields (term, &call->thread->fields, notes->first_field[call->note],
                                        notes->n_fields[call->note]))
    return TRUE;
  if (places & RS_PLACE_DURATION)
    return rs_search_term_matches_number (term,
                                          (double) rs_span_level_get_duration (call->level, call->span));
  if (places & RS_PLACE_STACK)
    return rs_search_term_is_in_stack (term, stack);
  if (places & RS_PLACE_THREAD)
    return rs_search_term_is_in_string (term, call->thread->name);
  if (places == RS_PLACE_CATEGORY)
    return rs_search_term_is_in_string (
        term, profile->categories.name[rs_profile_get_stack_categories (profile)[stack]]);
  return places & RS_PLACE_NAME
         && rs_search_term_is_in_string (term,
                                         profile->funcs.name[rs_profile_get_stack_func (profile, stack)]);
}

gboolean
rs_search_matches_call (const RsSearch *search, const RsProfile *profile, RsSpanRef ref)
{
  const RsThread *thread = profile->threads[ref.thread];
  const RsSpanLevel *level = &thread->levels[ref.level];

  return rs_search_matches (search, term_matches_call,
                            &(Call){ thread, level, ref.span, rs_span_level_find_note (level, ref.span) });
}

/* Whether every match must have values, so that only the few calls with some need a look. */
static gboolean
needs_values (const RsSearch *search)
{
  gboolean has_other_alternative = FALSE;

  for (guint i = 0; i < search->terms->len; i++)
    {
      const RsSearchTerm *term = &g_array_index (search->terms, RsSearchTerm, i);
      gboolean is_of_values = !(term->places & ~(RS_PLACE_KEYED_FIELDS | RS_PLACE_ALL_FIELDS));

      if (!term->negated && term->compares && is_of_values)
        return TRUE;
      has_other_alternative |= !term->negated && !term->compares && !is_of_values;
    }
  return search->has_alternatives && !has_other_alternative;
}

static void
search_level (RsCallSearch *self, const RsCallPaths *paths, const RsSearch *search, RsRange range,
              Matches matches)
{
  const RsThread *thread = self->profile->threads[matches.thread];
  const RsSpanLevel *level = &thread->levels[matches.level];
  const RsSpanNoteTable *notes = &level->notes;
  gboolean goes_by_notes = needs_values (search);
  guint32 length = goes_by_notes ? notes->rows.length : level->spans.rows.length;

  for (guint32 i = 0, note = 0; i < length; i++)
    {
      guint32 span = goes_by_notes ? notes->span[i] : i;
      Call call = { thread, level, span, RS_NONE };

      for (; note < notes->rows.length && notes->span[note] == span; note++)
        call.note = note;
      if (level->spans.start_ns[span] < range.start_ns || level->spans.start_ns[span] >= range.end_ns
          || !rs_search_matches (search, term_matches_call, &call)
          || !rs_call_paths_shows_call (paths, level->spans.stack[span]))
        continue;
      if (matches.spans == NULL)
        {
          matches.spans = g_array_new (FALSE, FALSE, sizeof (guint32));
          g_array_append_val (self->levels, matches);
        }
      g_array_append_val (matches.spans, span);
      self->count++;
    }
}

static int
compare_levels (gconstpointer a, gconstpointer b)
{
  const Matches *left = a, *right = b;

  if (left->thread != right->thread)
    return left->thread < right->thread ? -1 : 1;
  return RS_COMPARE (left->level, right->level);
}

RsCallSearch *
rs_call_search_new (const RsCallPaths *paths, const RsScope *scope, const char *search)
{
  static const RsSearchDomain domain = { RS_EVENT_PLACES, RS_PLACE_ALL_FIELDS };
  RsCallSearch *self = g_new0 (RsCallSearch, 1);
  g_autoptr (RsSearch) terms = rs_search_new (paths->profile, &domain, search);

  self->profile = rs_profile_ref (paths->profile);
  self->levels = g_array_new (FALSE, FALSE, sizeof (Matches));
  for (guint32 i = 0; i < scope->n_threads && terms != NULL; i++)
    for (guint32 level = 0; level < self->profile->threads[scope->threads[i]]->n_levels; level++)
      search_level (self, paths, terms, scope->range, (Matches){ scope->threads[i], level, NULL });
  g_array_sort (self->levels, compare_levels);
  return self;
}

void
rs_call_search_free (RsCallSearch *self)
{
  for (guint i = 0; i < self->levels->len; i++)
    g_array_unref (g_array_index (self->levels, Matches, i).spans);
  g_array_unref (self->levels);
  rs_profile_unref (self->profile);
  g_free (self);
}

guint64
rs_call_search_get_count (const RsCallSearch *self)
{
  return self->count;
}

/* Calls are ordered by these, in turn. */
typedef struct
{
  gint64 start_ns;
  RsSpanRef ref;
} Place;

static Place
get_place (const RsCallSearch *self, RsSpanRef ref)
{
  return (Place){ self->profile->threads[ref.thread]->levels[ref.level].spans.start_ns[ref.span], ref };
}

static Place
get_match (const RsCallSearch *self, const Matches *matches, guint32 index)
{
  return get_place (
      self, (RsSpanRef){ matches->thread, matches->level, g_array_index (matches->spans, guint32, index) });
}

static int
compare_places (Place a, Place b)
{
  int order =
      compare_levels (&(Matches){ a.ref.thread, a.ref.level }, &(Matches){ b.ref.thread, b.ref.level });

  if (a.start_ns != b.start_ns)
    return a.start_ns < b.start_ns ? -1 : 1;
  return order != 0 ? order : RS_COMPARE (a.ref.span, b.ref.span);
}

/* How many of @matches come before @place; with @inclusive, also the one at it. */
static guint32
count_before (const RsCallSearch *self, const Matches *matches, Place place, gboolean inclusive)
{
  guint32 low = 0, high = matches->spans->len;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (compare_places (get_match (self, matches, middle), place) < inclusive)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gboolean
rs_call_search_has_match (const RsCallSearch *self, RsThreadIndex thread, guint32 level, RsRange range)
{
  const Matches *matches;
  guint32 first;
  guint index;

  if (!g_array_binary_search (self->levels, &(Matches){ thread, level }, compare_levels, &index))
    return FALSE;
  matches = &g_array_index (self->levels, Matches, index);
  first = count_before (self, matches, (Place){ range.start_ns }, FALSE);
  return first < matches->spans->len && get_match (self, matches, first).start_ns < range.end_ns;
}

gboolean
rs_call_search_step (const RsCallSearch *self, const RsSpanRef *from, int direction, RsSpanRef *out_match)
{
  Place origin = from != NULL ? get_place (self, *from) : (Place){ direction > 0 ? G_MININT64 : G_MAXINT64 };
  Place best = { 0 };
  gboolean found = FALSE;

  for (guint i = 0; i < self->levels->len; i++)
    {
      const Matches *matches = &g_array_index (self->levels, Matches, i);
      guint32 index = count_before (self, matches, origin, direction > 0) - (direction < 0);

      if (index < matches->spans->len
          && (!found || compare_places (get_match (self, matches, index), best) * direction < 0))
        {
          best = get_match (self, matches, index);
          found = TRUE;
        }
    }
  *out_match = best.ref;
  return found || (from != NULL && rs_call_search_step (self, NULL, direction, out_match));
}
