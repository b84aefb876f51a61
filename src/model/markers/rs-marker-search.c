#include "model/markers/rs-marker-search.h"

#include <math.h>
#include <string.h>

#include "model/markers/rs-recorded-names.h"

typedef enum
{
  PLACE_NAME = 1 << 0,
  PLACE_CATEGORY = 1 << 1,
  PLACE_TYPE = 1 << 2,
  PLACE_THREAD = 1 << 3,
  PLACE_DURATION = 1 << 4,
  PLACE_KEYED_FIELDS = 1 << 5,
  PLACE_ALL_FIELDS = 1 << 6,
} Places;

typedef enum
{
  LESS = 1 << 0,
  EQUAL = 1 << 1,
  GREATER = 1 << 2,
} Relations;

typedef enum
{
  UNTRIED,
  ABSENT,
  PRESENT,
} Verdict;

typedef struct
{
  const RsProfile *profile;
  Places places;
  gboolean negated;
  gboolean compares;
  GArray *keys; /* RsStringIndex, for PLACE_KEYED_FIELDS. */
  char *text;   /* Case-folded. */
  gboolean is_ascii;
  guint8 *verdicts; /* Per string of the profile: whether it holds the text. */
  Relations relations;
  double number; /* NAN if the text is none. */
  int truth;     /* For "true" and "false"; else -1. */
} Term;

struct RsMarkerSearch
{
  const RsProfile *profile;
  GArray *terms;
  gboolean has_alternatives;
};

/* ---- Parsing ---- */

static Places
find_builtin_place (const char *key)
{
  static const char *const names[] = { "name", "category", "type", "thread", "duration", NULL };

  if (g_ascii_strcasecmp (key, "cat") == 0)
    return PLACE_CATEGORY;
  for (guint i = 0; names[i] != NULL; i++)
    if (g_ascii_strcasecmp (key, names[i]) == 0)
      return 1 << i;
  return 0;
}

static gboolean
has_key (const GArray *keys, RsStringIndex key)
{
  for (guint i = 0; i < keys->len; i++)
    if (g_array_index (keys, RsStringIndex, i) == key)
      return TRUE;
  return FALSE;
}

static gpointer
derive_used_keys (const RsProfile *profile, guint32 unused)
{
  g_autofree guint8 *seen = g_malloc0 (profile->strings.rows.length);
  GArray *keys = g_array_new (FALSE, FALSE, sizeof (RsStringIndex));

  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      const RsFieldTable *fields = &profile->threads[i]->fields;

      for (guint32 field = 0; field < fields->rows.length; field++)
        if (!seen[fields->key[field]])
          {
            seen[fields->key[field]] = TRUE;
            g_array_append_val (keys, fields->key[field]);
          }
    }
  return keys;
}

static void
find_keys (Term *term, const char *name)
{
  const RsProfile *profile = term->profile;
  const RsSchemaFieldTable *described = &profile->schema_fields;
  const GArray *used = rs_profile_derive (profile, derive_used_keys, 0, (GDestroyNotify) g_array_unref);

  for (guint i = 0; i < used->len; i++)
    if (g_ascii_strcasecmp (rs_profile_get_string (profile, g_array_index (used, RsStringIndex, i)), name)
        == 0)
      g_array_append_val (term->keys, g_array_index (used, RsStringIndex, i));
  for (guint32 row = 0; row < described->rows.length; row++)
    if (g_ascii_strcasecmp (rs_profile_get_string (profile, described->label[row]), name) == 0
        && !has_key (term->keys, described->key[row]))
      g_array_append_val (term->keys, described->key[row]);
}

/* Returns what follows the place, or all of @text if it names none. */
static const char *
parse_place (Term *term, const char *text)
{
  const char *colon = strchr (text, ':');

  if (colon != NULL && colon > text && colon[1] != ':')
    {
      g_autofree char *name = g_strndup (text, colon - text);

      term->places = find_builtin_place (name);
      /* A Text marker's text is in a field called "name"; other places mean the marker's own. */
      if (term->places == 0 || term->places == PLACE_NAME)
        find_keys (term, name);
      if (term->keys->len > 0)
        term->places |= PLACE_KEYED_FIELDS;
      if (term->places != 0)
        return colon + 1 + strspn (colon + 1, " ");
    }
  term->places = PLACE_NAME | PLACE_CATEGORY | PLACE_TYPE | PLACE_ALL_FIELDS;
  return text;
}

/* A duration is in milliseconds unless it says otherwise, and comes out in nanoseconds. */
static double
parse_number (const char *text, gboolean is_duration)
{
  static const struct
  {
    const char *name;
    double ns;
  } units[] = { { "", 1e6 }, { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
  char *rest;
  double number = g_ascii_strtod (text, &rest);

  if (rest == text)
    return NAN;
  if (!is_duration)
    return *rest == '\0' ? number : NAN;
  for (guint i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_ascii_strcasecmp (rest + strspn (rest, " "), units[i].name) == 0)
      return round (number * units[i].ns);
  return NAN;
}

static void
parse_value (Term *term, const char *text)
{
  gboolean is_duration = term->places == PLACE_DURATION;

  term->text = g_utf8_casefold (text, -1);
  term->is_ascii = g_str_is_ascii (term->text);
  term->truth = g_str_equal (term->text, "true") ? 1 : g_str_equal (term->text, "false") ? 0 : -1;
  if ((*text == '<' || *text == '>') && !(term->places & PLACE_ALL_FIELDS))
    {
      term->relations = (*text == '<' ? LESS : GREATER) | (text[1] == '=' ? EQUAL : 0);
      term->number = parse_number (text + (text[1] == '=' ? 2 : 1), is_duration);
      term->compares = !isnan (term->number);
    }
  else
    {
      term->relations = EQUAL;
      term->number = parse_number (text, is_duration);
    }
}

static void
clear_term (gpointer data)
{
  Term *term = data;

  g_array_unref (term->keys);
  g_free (term->text);
  g_free (term->verdicts);
}

static void
add_term (RsMarkerSearch *self, const char *text)
{
  Term term = { .profile = self->profile, .negated = *text == '-' };

  term.keys = g_array_new (FALSE, FALSE, sizeof (RsStringIndex));
  parse_value (&term, parse_place (&term, text + term.negated));
  if (*term.text == '\0') /* Still being typed. */
    {
      clear_term (&term);
      return;
    }
  term.verdicts = g_malloc0 (self->profile->strings.rows.length);
  self->has_alternatives |= !term.negated && !term.compares;
  g_array_append_val (self->terms, term);
}

RsMarkerSearch *
rs_marker_search_new (const RsProfile *profile, const char *text)
{
  g_autoptr (RsMarkerSearch) self = g_new0 (RsMarkerSearch, 1);
  g_autofree char *valid = g_utf8_make_valid (text != NULL ? text : "", -1);
  g_auto (GStrv) terms = g_strsplit (valid, ",", -1);

  self->profile = profile;
  self->terms = g_array_new (FALSE, FALSE, sizeof (Term));
  g_array_set_clear_func (self->terms, clear_term);
  for (guint i = 0; terms[i] != NULL; i++)
    add_term (self, g_strstrip (terms[i]));
  return self->terms->len > 0 ? g_steal_pointer (&self) : NULL;
}

void
rs_marker_search_free (RsMarkerSearch *self)
{
  g_array_unref (self->terms);
  g_free (self);
}

/* ---- Matching ---- */

static gboolean
contains_text (const Term *term, const char *string)
{
  g_autofree char *folded = NULL;

  if (term->is_ascii)
    return strcasestr (string, term->text) != NULL;
  folded = g_utf8_casefold (string, -1);
  return strstr (folded, term->text) != NULL;
}

/* The window shows Ringside's own names in the user's language. */
static Verdict
judge_string (const Term *term, RsStringIndex string)
{
  const char *text = rs_profile_get_string (term->profile, string);
  const char *shown = rs_profile_translate_name (term->profile, string);

  return !term->compares && (contains_text (term, text) || (shown != text && contains_text (term, shown)))
             ? PRESENT
             : ABSENT;
}

static inline gboolean
string_matches (const Term *term, RsStringIndex string)
{
  if (G_UNLIKELY (term->verdicts[string] == UNTRIED))
    term->verdicts[string] = judge_string (term, string);
  return term->verdicts[string] == PRESENT;
}

static inline gboolean
number_matches (const Term *term, double number)
{
  return (term->relations
          & ((number < term->number) * LESS | (number == term->number) * EQUAL
             | (number > term->number) * GREATER))
         != 0;
}

static inline gboolean
field_matches (const Term *term, const RsFieldTable *fields, guint32 field)
{
  RsValueKind kind = fields->kind[field];
  gboolean keyed = term->places & PLACE_KEYED_FIELDS;

  if (keyed && !has_key (term->keys, fields->key[field]))
    return FALSE;
  if (kind == RS_VALUE_STRING || kind == RS_VALUE_JSON)
    return string_matches (term, fields->value[field].string);
  if (kind == RS_VALUE_BOOL)
    return keyed && (fields->value[field].integer != 0) == term->truth;
  return number_matches (term, rs_field_get_number (fields, field));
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

static inline gboolean
any_field_matches (const Term *term, const RsThread *thread, guint32 row)
{
  guint32 first = thread->markers.first_field[row];
  gboolean found = FALSE;

  for (guint32 field = first; field < first + thread->markers.n_fields[row]; field++)
    found |= field_matches (term, &thread->fields, field);
  return found;
}

static guint64
match_term (const Term *term, const RsThread *thread, guint32 first_row, guint64 candidates)
{
  const RsProfile *profile = term->profile;
  const RsMarkerTable *markers = &thread->markers;
  guint64 found = 0;

  if (term->places & PLACE_THREAD)
    return string_matches (term, thread->name) ? candidates : 0;
  if (term->places & PLACE_DURATION)
    FIND_WHERE (number_matches (term, (double) (markers->end_ns[row] - markers->start_ns[row])))
  if (term->places & PLACE_NAME)
    FIND_WHERE (string_matches (term, markers->name[row]))
  if (term->places & PLACE_CATEGORY)
    FIND_WHERE (string_matches (term, profile->categories.name[markers->category[row]]))
  if (term->places & PLACE_TYPE)
    FIND_WHERE (markers->schema[row] != RS_NONE
                && string_matches (term, profile->schemas.name[markers->schema[row]]))
  if (term->places & (PLACE_KEYED_FIELDS | PLACE_ALL_FIELDS))
    FIND_WHERE (any_field_matches (term, thread, row))
  return found;
}

guint64
rs_marker_search_match (RsMarkerSearch *self, RsThreadIndex thread, guint32 first_row, guint64 candidates)
{
  guint64 alternatives = 0;

  for (guint i = 0; i < self->terms->len; i++)
    {
      const Term *term = &g_array_index (self->terms, Term, i);
      guint64 found = match_term (term, self->profile->threads[thread], first_row, candidates);

      if (term->negated)
        candidates &= ~found;
      else if (term->compares)
        candidates = found;
      else
        alternatives |= found;
    }
  return self->has_alternatives ? candidates & alternatives : candidates;
}
