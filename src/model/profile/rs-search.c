#include "model/profile/rs-search.h"

#include <math.h>
#include <string.h>

#include "model/base/rs-units.h"

static RsPlaces
find_builtin_place (const char *key)
{
  static const struct
  {
    const char *name;
    RsPlaces place;
  } places[] = { { "name", RS_PLACE_NAME },     { "category", RS_PLACE_CATEGORY },
                 { "cat", RS_PLACE_CATEGORY },  { "type", RS_PLACE_TYPE },
                 { "thread", RS_PLACE_THREAD }, { "duration", RS_PLACE_DURATION },
                 { "file", RS_PLACE_FILE },     { "library", RS_PLACE_LIBRARY },
                 { "lib", RS_PLACE_LIBRARY },   { "stack", RS_PLACE_STACK } };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    if (g_ascii_strcasecmp (key, places[i].name) == 0)
      return places[i].place;
  return 0;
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
find_keys (RsSearchTerm *term, const char *name)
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
        && !rs_search_term_has_key (term, described->key[row]))
      g_array_append_val (term->keys, described->key[row]);
}

/* A duration is in milliseconds unless it says otherwise, and comes out in nanoseconds. */
static double
parse_number (const char *text, gboolean is_duration)
{
  char *rest;
  double number = g_ascii_strtod (text, &rest);

  if (rest == text)
    return NAN;
  if (!is_duration)
    return *rest == '\0' ? number : NAN;
  return round (number * rs_parse_time_unit (rest, RS_NS_PER_MS));
}

static void
parse_value (RsSearchTerm *term, const char *text)
{
  guint64 address = 0;

  term->text = g_utf8_casefold (text, -1);
  term->is_ascii = g_str_is_ascii (term->text);
  term->truth = g_str_equal (term->text, "true") ? 1 : g_str_equal (term->text, "false") ? 0 : -1;
  term->relations = RS_RELATION_EQUAL;
  if ((*text == '<' || *text == '>') && !(term->places & RS_PLACE_ALL_FIELDS))
    {
      term->relations =
          (*text == '<' ? RS_RELATION_LESS : RS_RELATION_GREATER) | (text[1] == '=' ? RS_RELATION_EQUAL : 0);
      text += text[1] == '=' ? 2 : 1;
      text += strspn (text, " ");
    }
  term->number = parse_number (text, term->places & RS_PLACE_DURATION);
  term->compares = term->relations != RS_RELATION_EQUAL && !isnan (term->number);
  term->is_integer = g_str_has_prefix (text, "0x")
                     && g_ascii_string_to_unsigned (text + 2, 16, 0, G_MAXUINT64, &address, NULL);
  term->integer = (gint64) address;
  if (!term->is_integer)
    term->is_integer = g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &term->integer, NULL);
}

/* FALSE if what precedes @sign in @text names no place, or a comparison has no number. */
static gboolean
parse_placed_term (RsSearchTerm *term, const char *text, const char *sign)
{
  g_autofree char *name = g_strchomp (g_strndup (text, sign - text));
  gboolean is_comparison = *sign == '<' || *sign == '>';
  const char *value = is_comparison ? sign : sign + 1 + (sign[0] == '=' && sign[1] == '=');

  term->places = find_builtin_place (name) & term->domain->named;
  /* A Text marker's text is in a field called "name", and a call's argument may be called anything. */
  if (term->domain->named & RS_PLACE_KEYED_FIELDS
      && (term->places == 0 || term->places & (RS_PLACE_NAME | RS_PLACE_STACK) || *sign != ':'))
    find_keys (term, name);
  if (term->keys->len > 0)
    term->places |= RS_PLACE_KEYED_FIELDS;
  parse_value (term, value + strspn (value, " "));
  return term->places != 0 && (term->compares || !is_comparison);
}

static void
clear_term (gpointer data)
{
  RsSearchTerm *term = data;

  g_array_unref (term->keys);
  g_free (term->text);
  g_free (term->verdicts);
  g_free (term->stack_verdicts);
}

/* Adds @text as one that names a place before @sign, or as a plain one if that is NULL. Returns whether it is
 * such a term. */
static gboolean
add_term (RsSearch *self, RsSearchTerm term, const char *text, const char *sign)
{
  gboolean is_understood = TRUE;

  term.keys = g_array_new (FALSE, FALSE, sizeof (RsStringIndex));
  term.places = term.domain->usual;
  if (sign != NULL)
    is_understood = parse_placed_term (&term, text, sign);
  else
    parse_value (&term, text);
  if (!is_understood || *term.text == '\0') /* An empty one is still being typed. */
    {
      clear_term (&term);
      return is_understood;
    }
  term.verdicts = g_malloc0 (term.profile->strings.rows.length);
  if (term.places & RS_PLACE_STACK)
    term.stack_verdicts = g_malloc0 (term.profile->stacks.rows.length);
  self->has_alternatives |= !term.negated && !term.compares;
  g_array_append_val (self->terms, term);
  return TRUE;
}

RsSearch *
rs_search_new (const RsProfile *profile, const RsSearchDomain *domain, const char *text)
{
  g_autoptr (RsSearch) self = g_new0 (RsSearch, 1);
  g_autofree char *valid = g_utf8_make_valid (text != NULL ? text : "", -1);
  g_auto (GStrv) words = g_strsplit (valid, ",", -1);

  self->terms = g_array_new (FALSE, FALSE, sizeof (RsSearchTerm));
  g_array_set_clear_func (self->terms, clear_term);
  for (char **word = words; *word != NULL; word++)
    {
      RsSearchTerm term = { profile, domain, .negated = *g_strstrip (*word) == '-' };
      const char *body = *word + term.negated, *sign = strpbrk (body, ":=<>");
      gboolean is_placed = sign != NULL && sign > body && sign[1] != ':' && add_term (self, term, body, sign);

      /* "a=b" may also be a part of a URL or a query. */
      if (!is_placed || *sign == '=')
        add_term (self, term, body, NULL);
    }
  return self->terms->len > 0 ? g_steal_pointer (&self) : NULL;
}

void
rs_search_free (RsSearch *self)
{
  g_array_unref (self->terms);
  g_free (self);
}

gboolean
rs_search_matches (const RsSearch *self, RsTermTest test, gconstpointer subject)
{
  gboolean has_alternative = !self->has_alternatives;

  for (guint i = 0; i < self->terms->len; i++)
    {
      const RsSearchTerm *term = &g_array_index (self->terms, RsSearchTerm, i);
      gboolean found = test (term, subject);

      if (!term->negated && !term->compares)
        has_alternative |= found;
      else if (found == term->negated)
        return FALSE;
    }
  return has_alternative;
}

gboolean
rs_search_term_is_in_text (const RsSearchTerm *term, const char *text)
{
  g_autofree char *folded = NULL;

  if (term->compares)
    return FALSE;
  if (term->is_ascii)
    return strcasestr (text, term->text) != NULL;
  folded = g_utf8_casefold (text, -1);
  return strstr (folded, term->text) != NULL;
}

gboolean
rs_search_term_is_in_address (const RsSearchTerm *term, guint64 address)
{
  guint64 digits = term->integer;

  /* The term's digits must lead the address's. */
  while (address > digits)
    address >>= 4;
  return address == digits && g_str_has_prefix (term->text, "0x");
}

RsTextVerdict
rs_search_term_judge (const RsSearchTerm *term, RsStringIndex string)
{
  const char *text = rs_profile_get_string (term->profile, string);
  const char *shown =
      term->domain->translate != NULL ? term->domain->translate (term->profile, string) : text;

  return rs_search_term_is_in_text (term, text) || (shown != text && rs_search_term_is_in_text (term, shown))
             ? RS_TEXT_PRESENT
             : RS_TEXT_ABSENT;
}

static gboolean
is_in_last_func (const RsSearchTerm *term, RsStackIndex stack)
{
  const RsFuncTable *funcs = &term->profile->funcs;
  RsFuncIndex func = rs_profile_get_stack_func (term->profile, stack);

  return !(funcs->flags[func] & RS_FUNC_INTERPRETER) && rs_search_term_is_in_string (term, funcs->name[func]);
}

gboolean
rs_search_term_is_in_stack (const RsSearchTerm *term, RsStackIndex stack)
{
  const RsStackIndex *prefix = term->profile->stacks.prefix;
  guint8 *verdicts = term->stack_verdicts;
  RsStackIndex known = stack;
  gboolean found;

  while (known != RS_NONE && verdicts[known] == RS_TEXT_UNTRIED && !is_in_last_func (term, known))
    known = prefix[known];
  found = known != RS_NONE && verdicts[known] != RS_TEXT_ABSENT;
  for (; stack != known; stack = prefix[stack])
    verdicts[stack] = found ? RS_TEXT_PRESENT : RS_TEXT_ABSENT;
  return found;
}

gboolean
rs_search_term_matches_func (const RsSearchTerm *term, gconstpointer func)
{
  const RsFunc *self = func;

  return (term->places & RS_PLACE_NAME && rs_search_term_is_in_string (term, self->name))
         || (term->places & RS_PLACE_FILE && rs_search_term_is_in_string (term, self->file))
         || (term->places & RS_PLACE_LIBRARY && self->lib != RS_NONE
             && rs_search_term_is_in_string (term, term->profile->libs.name[self->lib]));
}
