#include "model/markers/rs-marker-search.h"

#include "model/markers/rs-recorded-names.h"

RsSearch *
rs_marker_search_new (const RsProfile *profile, const char *text, gboolean searches_stacks)
{
  /* The window shows Ringside's own names in the user's language. */
  static const RsSearchDomain domain = { RS_EVENT_PLACES, RS_USUAL_EVENT_PLACES, rs_profile_translate_name };
  static const RsSearchDomain with_stacks = { RS_EVENT_PLACES, RS_USUAL_EVENT_PLACES | RS_PLACE_STACK,
                                              rs_profile_translate_name };

  return rs_search_new (profile, searches_stacks ? &with_stacks : &domain, text);
}

/* Sets bit i of `found` where @condition holds for the marker `row`, for each bit of `candidates` not yet
 * found. Place by place and without branches, since which markers match is unpredictable. */
#define FIND_WHERE(condition)                                                                                \
  for (guint64 rest = candidates & ~found; rest != 0; rest &= rest - 1)                                      \
    {                                                                                                        \
      guint32 bit = __builtin_ctzll (rest), row = first_row + bit;                                           \
                                                                                                             \
      found |= (guint64) (condition) << bit;                                                                 \
    }

static guint64
match_term (const RsSearchTerm *term, const RsThread *thread, guint32 first_row, guint64 candidates)
{
  const RsProfile *profile = term->profile;
  const RsMarkerTable *markers = &thread->markers;
  guint64 found = 0;

  if (term->places & RS_PLACE_THREAD)
    found = rs_search_term_is_in_string (term, thread->name) ? candidates : 0;
  if (term->places & RS_PLACE_DURATION)
    FIND_WHERE (
        rs_search_term_matches_number (term, (double) (markers->end_ns[row] - markers->start_ns[row])))
  if (term->places & RS_PLACE_NAME)
    FIND_WHERE (rs_search_term_is_in_string (term, markers->name[row]))
  if (term->places & RS_PLACE_CATEGORY)
    FIND_WHERE (rs_search_term_is_in_string (term, profile->categories.name[markers->category[row]]))
  if (term->places & RS_PLACE_TYPE)
    FIND_WHERE (markers->schema[row] != RS_NONE
                && rs_search_term_is_in_string (term, profile->schemas.name[markers->schema[row]]))
  if (term->places & (RS_PLACE_KEYED_FIELDS | RS_PLACE_ALL_FIELDS))
    FIND_WHERE (rs_search_term_matches_fields (term, &thread->fields, markers->first_field[row],
                                               markers->n_fields[row]))
  if (term->places & RS_PLACE_STACK)
    FIND_WHERE (rs_search_term_is_in_stack (term, markers->stack[row]))
  return found;
}

guint64
rs_marker_search_match (const RsSearch *self, RsThreadIndex thread, guint32 first_row, guint64 candidates)
{
  guint64 alternatives = 0;

  for (guint i = 0; i < self->terms->len; i++)
    {
      const RsSearchTerm *term = &g_array_index (self->terms, RsSearchTerm, i);
      guint64 found = match_term (term, term->profile->threads[thread], first_row, candidates);

      if (term->negated)
        candidates &= ~found;
      else if (term->compares)
        candidates = found;
      else
        alternatives |= found;
    }
  return self->has_alternatives ? candidates & alternatives : candidates;
}
