#include "model/stacks/rs-call-search.h"

#include <math.h>

typedef enum
{
  ORDER_LESS = 1 << 0,
  ORDER_EQUAL = 1 << 1,
  ORDER_GREATER = 1 << 2,
} Order;

typedef struct
{
  char *whole; /* The whole term, case-folded. It is searched for in every text, as "a=b" may just be part of
                  one. */
  char *key;   /* NULL for any. */
  char *text;
  Order orders;
  long double number; /* Or NAN. A long double holds every 64-bit integer exactly. */
  guint8 *strings;    /* Per string of the profile: StringFlags. */
} Term;

typedef enum
{
  STRING_SEEN = 1 << 0,
  STRING_HAS_WHOLE = 1 << 1,
  STRING_HAS_TEXT = 1 << 2,
  STRING_IS_KEY = 1 << 3,
} StringFlags;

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

static void
clear_term (gpointer data)
{
  Term *term = data;

  g_free (term->whole);
  g_free (term->key);
  g_free (term->text);
  g_free (term->strings);
}

static Term
parse_term (const RsProfile *profile, const char *text)
{
  Term term = { .whole = g_utf8_casefold (text, -1), .orders = ORDER_EQUAL };
  const char *value = strpbrk (term.whole, "<=>");
  gint64 integer;
  char *end;

  if (value == NULL)
    value = term.whole;
  else
    {
      if (value > term.whole)
        term.key = g_strstrip (g_strndup (term.whole, value - term.whole));
      term.orders = *value == '<' ? ORDER_LESS : *value == '>' ? ORDER_GREATER : ORDER_EQUAL;
      if (*++value == '=')
        {
          term.orders |= ORDER_EQUAL;
          value++;
        }
    }
  term.text = g_strstrip (g_strdup (value));

  integer = g_str_has_prefix (term.text, "0x") ? (gint64) g_ascii_strtoull (term.text, &end, 16)
                                               : g_ascii_strtoll (term.text, &end, 10);
  term.number = *end == '\0' ? (long double) integer : g_ascii_strtod (term.text, &end);
  if (*end != '\0' || end == term.text)
    term.number = NAN;
  term.strings = g_new0 (guint8, profile->strings.rows.length);
  return term;
}

static StringFlags
examine_string (const RsProfile *profile, const Term *term, RsStringIndex string)
{
  if (term->strings[string] == 0)
    {
      g_autofree char *text = g_utf8_casefold (rs_profile_get_string (profile, string), -1);

      term->strings[string] = STRING_SEEN | (strstr (text, term->whole) != NULL ? STRING_HAS_WHOLE : 0)
                              | (strstr (text, term->text) != NULL ? STRING_HAS_TEXT : 0)
                              | (term->key == NULL || g_str_equal (text, term->key) ? STRING_IS_KEY : 0);
    }
  return term->strings[string];
}

static gboolean
compare_number (const Term *term, long double number)
{
  return (number < term->number && (term->orders & ORDER_LESS))
         || (number == term->number && (term->orders & ORDER_EQUAL))
         || (number > term->number && (term->orders & ORDER_GREATER));
}

static gboolean
match_field (const RsProfile *profile, const Term *term, const RsFieldTable *fields, guint32 field)
{
  gboolean is_key = (examine_string (profile, term, fields->key[field]) & STRING_IS_KEY) != 0;
  gboolean wants_text = is_key && term->orders == ORDER_EQUAL;
  RsValue value = fields->value[field];

  switch (fields->kind[field])
    {
    case RS_VALUE_STRING:
    case RS_VALUE_JSON:
      return (examine_string (profile, term, value.string)
              & (wants_text ? STRING_HAS_TEXT : STRING_HAS_WHOLE))
             != 0;
    case RS_VALUE_INTEGER:
      return is_key && compare_number (term, value.integer);
    case RS_VALUE_REAL:
      return is_key && compare_number (term, value.real);
    case RS_VALUE_BOOL:
      return wants_text && g_str_equal (term->text, value.integer ? "true" : "false");
    default:
      return wants_text && g_str_equal (term->text, "null");
    }
}

static gboolean
match_note (const RsProfile *profile, GArray *terms, const RsThread *thread, const RsSpanNoteTable *notes,
            guint32 note)
{
  for (guint32 i = 0; i < notes->n_fields[note]; i++)
    for (guint term = 0; term < terms->len; term++)
      if (match_field (profile, &g_array_index (terms, Term, term), &thread->fields,
                       notes->first_field[note] + i))
        return TRUE;
  return FALSE;
}

static void
search_level (RsCallSearch *self, const RsCallPaths *paths, GArray *terms, RsRange range, Matches matches)
{
  const RsThread *thread = self->profile->threads[matches.thread];
  const RsSpanLevel *level = &thread->levels[matches.level];

  for (guint32 note = 0; note < level->notes.rows.length; note++)
    {
      guint32 span = level->notes.span[note];

      if (level->spans.start_ns[span] < range.start_ns || level->spans.start_ns[span] >= range.end_ns
          || !match_note (self->profile, terms, thread, &level->notes, note)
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
  return (left->level > right->level) - (left->level < right->level);
}

RsCallSearch *
rs_call_search_new (const RsCallPaths *paths, const RsScope *scope, const char *search)
{
  RsCallSearch *self = g_new0 (RsCallSearch, 1);
  g_autoptr (GArray) terms = g_array_new (FALSE, FALSE, sizeof (Term));
  g_auto (GStrv) words = g_strsplit (search, ",", -1);

  self->profile = rs_profile_ref (paths->profile);
  self->levels = g_array_new (FALSE, FALSE, sizeof (Matches));
  g_array_set_clear_func (terms, clear_term);
  for (char **word = words; *word != NULL; word++)
    if (*g_strstrip (*word) != '\0')
      {
        Term term = parse_term (self->profile, *word);

        g_array_append_val (terms, term);
      }

  for (guint32 i = 0; i < scope->n_threads && terms->len > 0; i++)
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
  return order != 0 ? order : (a.ref.span > b.ref.span) - (a.ref.span < b.ref.span);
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
