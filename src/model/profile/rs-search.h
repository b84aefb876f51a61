/* The search language, for functions, markers, calls and waits. Commas separate terms, and case is ignored:
 *
 *   paint            in any of the usual places; a number also finds equal fields
 *   url:example.org  in one place, or in a field by its key or label; = does the same
 *   stack:flush      in the name of any function on an event's stack
 *   duration>5ms     a comparison (<, <=, >, >=), or :>, of the duration or of a numeric field
 *   -name:GC         the opposite of a term
 *
 * A match needs one of the plain terms, if there are any, and every comparison and negation. What names no
 * place is text, so "mozilla::dom", "vector<int>" and URLs need no quoting.
 *
 * A search remembers what it learns of the profile's strings, so use it from one thread. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef enum
{
  RS_PLACE_NAME = 1 << 0,
  RS_PLACE_CATEGORY = 1 << 1,
  RS_PLACE_TYPE = 1 << 2,
  RS_PLACE_THREAD = 1 << 3,
  RS_PLACE_DURATION = 1 << 4,
  RS_PLACE_FILE = 1 << 5,
  RS_PLACE_LIBRARY = 1 << 6,
  RS_PLACE_KEYED_FIELDS = 1 << 7,
  RS_PLACE_ALL_FIELDS = 1 << 8,
  RS_PLACE_STACK = 1 << 9,
} RsPlaces;

#define RS_FUNC_PLACES (RS_PLACE_NAME | RS_PLACE_FILE | RS_PLACE_LIBRARY)
#define RS_USUAL_EVENT_PLACES (RS_PLACE_NAME | RS_PLACE_CATEGORY | RS_PLACE_TYPE | RS_PLACE_ALL_FIELDS)
#define RS_EVENT_PLACES                                                                                      \
  (RS_USUAL_EVENT_PLACES | RS_PLACE_THREAD | RS_PLACE_DURATION | RS_PLACE_KEYED_FIELDS | RS_PLACE_STACK)

typedef struct
{
  RsPlaces named; /* Those that a term may name. */
  RsPlaces usual; /* Where a term that names none is sought. */
  /* If not NULL, gives a string as it is shown, which is searched too. */
  const char *(*translate) (const RsProfile *profile, RsStringIndex string);
} RsSearchDomain;

typedef enum
{
  RS_RELATION_LESS = 1 << 0,
  RS_RELATION_EQUAL = 1 << 1,
  RS_RELATION_GREATER = 1 << 2,
} RsRelations;

typedef enum
{
  RS_TEXT_UNTRIED,
  RS_TEXT_ABSENT,
  RS_TEXT_PRESENT,
} RsTextVerdict;

typedef struct
{
  const RsProfile *profile;
  const RsSearchDomain *domain;
  RsPlaces places;
  gboolean negated;
  gboolean compares;
  GArray *keys; /* RsStringIndex, for RS_PLACE_KEYED_FIELDS. */
  char *text;   /* Case-folded. */
  gboolean is_ascii;
  guint8 *verdicts;       /* RsTextVerdict, per string of the profile. */
  guint8 *stack_verdicts; /* The same per stack, for RS_PLACE_STACK. */
  RsRelations relations;
  double number; /* NAN if the text is none. */
  gboolean is_integer;
  gint64 integer; /* A double does not hold every id or address. */
  int truth;      /* For "true" and "false"; else -1. */
} RsSearchTerm;

typedef struct
{
  GArray *terms; /* RsSearchTerm */
  gboolean has_alternatives;
} RsSearch;

/* NULL if @text, which may be NULL, holds no term. @domain must outlive the search. */
RsSearch *rs_search_new (const RsProfile *profile, const RsSearchDomain *domain, const char *text);
void rs_search_free (RsSearch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSearch, rs_search_free)

typedef gboolean (*RsTermTest) (const RsSearchTerm *term, gconstpointer subject);

/* Joins what @test says of each term. */
gboolean rs_search_matches (const RsSearch *self, RsTermTest test, gconstpointer subject);

/* ---- One term, apart from its negation ---- */

gboolean rs_search_term_is_in_text (const RsSearchTerm *term, const char *text);
gboolean rs_search_term_is_in_address (const RsSearchTerm *term, guint64 address);
RsTextVerdict rs_search_term_judge (const RsSearchTerm *term, RsStringIndex string);
/* @stack may be RS_NONE. */
gboolean rs_search_term_is_in_stack (const RsSearchTerm *term, RsStackIndex stack);
/* An RsTermTest for an RsFunc. */
gboolean rs_search_term_matches_func (const RsSearchTerm *term, gconstpointer func);

static inline gboolean
rs_search_term_is_in_string (const RsSearchTerm *term, RsStringIndex string)
{
  if (G_UNLIKELY (term->verdicts[string] == RS_TEXT_UNTRIED))
    term->verdicts[string] = rs_search_term_judge (term, string);
  return term->verdicts[string] == RS_TEXT_PRESENT;
}

#define RS_RELATE(a, b)                                                                                      \
  (((a) < (b)) * RS_RELATION_LESS | ((a) == (b)) * RS_RELATION_EQUAL | ((a) > (b)) * RS_RELATION_GREATER)

static inline gboolean
rs_search_term_matches_number (const RsSearchTerm *term, double number)
{
  return (term->relations & RS_RELATE (number, term->number)) != 0;
}

static inline gboolean
rs_search_term_has_key (const RsSearchTerm *term, RsStringIndex key)
{
  for (guint i = 0; i < term->keys->len; i++)
    if (g_array_index (term->keys, RsStringIndex, i) == key)
      return TRUE;
  return FALSE;
}

static inline gboolean
rs_search_term_matches_field (const RsSearchTerm *term, const RsFieldTable *fields, guint32 field)
{
  RsValueKind kind = fields->kind[field];

  if (term->places & RS_PLACE_KEYED_FIELDS && !rs_search_term_has_key (term, fields->key[field]))
    return FALSE;
  if (rs_value_kind_has_string (kind))
    return rs_search_term_is_in_string (term, fields->value[field].string);
  if (kind == RS_VALUE_BOOL)
    return (fields->value[field].integer != 0) == term->truth;
  if (kind == RS_VALUE_NULL)
    return g_str_equal (term->text, "null");
  if (kind == RS_VALUE_ADDRESS && !term->compares)
    return term->is_integer && rs_search_term_is_in_address (term, fields->value[field].integer);
  if ((kind == RS_VALUE_INTEGER || kind == RS_VALUE_ADDRESS) && term->is_integer)
    return (term->relations & RS_RELATE (fields->value[field].integer, term->integer)) != 0;
  return rs_search_term_matches_number (term, rs_field_get_number (fields, field));
}

static inline gboolean
rs_search_term_matches_fields (const RsSearchTerm *term, const RsFieldTable *fields, guint32 first,
                               guint32 n_fields)
{
  gboolean found = FALSE;

  for (guint32 field = first; field < first + n_fields; field++)
    found |= rs_search_term_matches_field (term, fields, field);
  return found;
}

G_END_DECLS
