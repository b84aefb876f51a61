#include "recorder/calls/rs-call-stack.h"
#include "recorder/core/rs-hooks.h"
#include "recorder/core/rs-names.h"
#include "recorder/include/ringside-runtime.h"
#include "recorder/protocol/rs-text.h"

#define WANTS_VALUES (UINT32_C (1) << 31)
#define REPLACEMENT_CHARACTER 0xfffd

enum
{
  /* More than a name keeps, so that the names table sees that it must cut. */
  NAME_BUFFER_SIZE = RINGSIDE_MAX_LABEL_BYTES + 16,
};

_Static_assert(RINGSIDE_UTF8 == 0
                   && RS_TAG_OBJECT - RS_TAG_STRING == RINGSIDE_SUMMARY_OBJECT - RINGSIDE_SUMMARY_STRING,
               "tags follow the kinds");

static char patterns[RS_MAX_PLAN_PATTERNS];

void
rs_scripts_set_patterns (const char *from)
{
  rs_copy_unchecked (patterns, from, sizeof patterns - 2);
}

bool
ringside_traces_calls (void)
{
  return rs_max_call_depth != 0;
}

void
ringside_stop_tracing (const char *reason)
{
  rs_calls_stop (reason);
}

/* ---- Functions ---- */

static uint32_t
read_character (RingsideText text, size_t *position)
{
  const uint16_t *units = text.units;
  uint32_t unit =
      text.encoding == RINGSIDE_UTF16 ? units[(*position)++] : ((const uint8_t *) text.units)[(*position)++];

  if (unit >> 10 == 0xd800 >> 10 && *position < text.length && units[*position] >> 10 == 0xdc00 >> 10)
    return 0x10000 + ((unit & 0x3ff) << 10 | (units[(*position)++] & 0x3ff));
  return unit >> 11 == 0xd800 >> 11 ? REPLACEMENT_CHARACTER : unit;
}

static void
copy_as_utf8 (char to[NAME_BUFFER_SIZE], RingsideText text)
{
  const char *last = to + NAME_BUFFER_SIZE - sizeof (uint32_t) - 1;

  for (size_t position = 0; position < text.length && to < last;)
    {
      uint32_t character = read_character (text, &position);
      int n_more = text.encoding == RINGSIDE_UTF8
                       ? 0
                       : (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

      *to++ = n_more == 0 ? character : 0xff80 >> n_more | character >> 6 * n_more;
      while (n_more-- > 0)
        *to++ = 0x80 | (character >> 6 * n_more & 0x3f);
    }
  *to = '\0';
}

static bool
glob_matches (const char *pattern, const char *text)
{
  const char *after_star = NULL, *retry = NULL;

  while (*text != '\0')
    if (*pattern == '*')
      {
        after_star = ++pattern;
        retry = text;
      }
    else if (*pattern == *text || *pattern == '?')
      {
        for (text++; *pattern == '?' && (*text & 0xc0) == 0x80;)
          text++;
        pattern++;
      }
    else if (after_star != NULL)
      {
        pattern = after_star;
        text = ++retry;
      }
    else
      return false;
  while (*pattern == '*')
    pattern++;
  return *pattern == '\0';
}

/* Whether a pattern of @kind matches; @otherwise if there is none of that kind. */
static bool
any_matches (RsPatternKind kind, const char *text, bool otherwise)
{
  for (const char *pattern = patterns; *pattern != '\0'; pattern += rs_text_length (pattern) + 1)
    if (*pattern == (char) kind)
      {
        if (glob_matches (pattern + 1, text))
          return true;
        otherwise = false;
      }
  return otherwise;
}

static bool
is_wanted (const char *name, const char *url)
{
  const char *file = rs_text_get_file_name (url);

  return any_matches (RS_PATTERN_FUNCTION, name, true) && !any_matches (RS_PATTERN_NOT_FUNCTION, name, false)
         && any_matches (RS_PATTERN_LIBRARY, file, true)
         && !any_matches (RS_PATTERN_NOT_LIBRARY, file, false);
}

RingsideFunction
ringside_function (RingsideText name, RingsideText url, uint32_t line, uint32_t column, RingsideTier tier)
{
  char texts[RS_N_SCRIPT_TEXTS][NAME_BUFFER_SIZE];
  RingsideFunction function;

  if (!ringside_traces_calls ())
    return 0;
  copy_as_utf8 (texts[RS_SCRIPT_NAME], name);
  copy_as_utf8 (texts[RS_SCRIPT_URL], url);
  *rs_text_append_number (rs_text_append (rs_text_append_number (texts[RS_SCRIPT_PLACE], line), ":"),
                          column) = '\0';
  if (!is_wanted (texts[RS_SCRIPT_NAME], texts[RS_SCRIPT_URL]))
    return 0;

  function = rs_names_define (RS_NAME_SCRIPT, tier, (const char *[]){ texts[0], texts[1], texts[2] },
                              RS_N_SCRIPT_TEXTS);
  if (function == 0)
    rs_calls_stop ("no room for more names of functions");
  return function != 0 && any_matches (RS_PATTERN_VALUES, texts[RS_SCRIPT_NAME], false)
             ? function | WANTS_VALUES
             : function;
}

void
ringside_function_enter (RingsideFunction function)
{
  RsCallAccess access;
  uint32_t depth;

  if (function == 0 || !rs_calls_acquire (&access, (uintptr_t) __builtin_dwarf_cfa ()))
    return;
  /* The native stack says nothing of a script's, so the call lasts as long as the one around it. */
  depth = access.stack->depth;
  rs_calls_push (&access, (RsOpenCall){ depth > 0 ? access.stack->calls[depth - 1].position : UINTPTR_MAX,
                                        NULL, function & ~WANTS_VALUES });
  rs_calls_release (&access);
}

void
ringside_function_leave (RingsideFunction function)
{
  RsCallAccess access;

  if (function == 0 || !rs_calls_acquire (&access, (uintptr_t) __builtin_dwarf_cfa ()))
    return;
  rs_calls_pop_name (&access, function & ~WANTS_VALUES);
  rs_calls_release (&access);
}

/* ---- Values ---- */

static size_t
at_most (size_t count, size_t limit)
{
  return count < limit ? count : limit;
}

static void
add_text (RsValueWriter *writer, RsValueTag tag, RingsideText text)
{
  size_t length = at_most (text.length, RINGSIDE_MAX_TEXT);
  size_t size = text.encoding == RINGSIDE_UTF16 ? 2 * length : length;

  rs_values_add_number (writer, tag, 1);
  rs_values_add_number (writer, text.encoding | (length < text.length ? RS_TEXT_CUT : 0), 1);
  rs_values_add_number (writer, size, 2);
  rs_values_add (writer, text.units, size);
}

static void
add_host (RsValueWriter *writer, const RingsideSummary *value)
{
  char buffer[RINGSIDE_MAX_TEXT + 1];
  size_t length = sizeof buffer;

  if (writer->record != NULL)
    length = value->describe != NULL ? value->describe (value->host, buffer, sizeof buffer) : 0;
  add_text (writer, RS_TAG_HOST, (RingsideText){ buffer, length });
}

static void add_value (RsValueWriter *writer, const RingsideSummary *value, bool is_nested);

static void
add_collection (RsValueWriter *writer, RsValueTag tag, const RingsideSummary *value, bool is_nested)
{
  const RingsideShape *shape = tag != RS_TAG_OBJECT   ? NULL
                               : value->shape != NULL ? value->shape
                                                      : &(const RingsideShape){ 0 };
  uint64_t length = shape != NULL ? shape->n_keys : value->length;
  size_t n_items = is_nested ? 0 : at_most (at_most (value->n_items, length), RINGSIDE_MAX_ITEMS);
  const RingsideSummary *item = value->items;

  add_text (writer, tag, shape != NULL ? shape->class_name : value->text);
  rs_values_add_number (writer, length, 8);
  rs_values_add_number (writer, n_items, 1);
  for (size_t i = 0; i < n_items; i++)
    {
      if (shape != NULL)
        add_text (writer, RS_TAG_HOST, shape->keys[i]);
      else if (tag == RS_TAG_MAP)
        add_value (writer, item++, true);
      add_value (writer, item++, true);
    }
}

static void
add_value (RsValueWriter *writer, const RingsideSummary *value, bool is_nested)
{
  RsValueTag tag = RS_TAG_STRING + value->kind - RINGSIDE_SUMMARY_STRING;

  if (value->kind == RINGSIDE_SUMMARY_INTEGER || value->kind == RINGSIDE_SUMMARY_DOUBLE)
    {
      rs_values_add_number (writer, tag, 1);
      rs_values_add (writer, tag == RS_TAG_INTEGER ? (const void *) &value->integer : &value->real, 8);
    }
  else if (value->kind == RINGSIDE_SUMMARY_BOOL)
    rs_values_add_number (writer, value->integer ? RS_TAG_TRUE : RS_TAG_FALSE, 1);
  else if (value->kind < RINGSIDE_SUMMARY_STRING || value->kind > RINGSIDE_SUMMARY_OBJECT)
    rs_values_add_number (writer, value->kind == RINGSIDE_SUMMARY_NULL ? RS_TAG_NULL : RS_TAG_UNDEFINED, 1);
  else if (value->kind == RINGSIDE_SUMMARY_HOST)
    add_host (writer, value);
  else if (value->kind < RINGSIDE_SUMMARY_ARRAY)
    add_text (writer, tag, value->text);
  else
    add_collection (writer, tag, value, is_nested);
}

static void
add_arguments (RsValueWriter *writer, const RingsideArgument *values, size_t n_values)
{
  for (size_t i = 0; i < at_most (n_values, RINGSIDE_MAX_ARGUMENTS); i++)
    {
      add_text (writer, RS_TAG_STRING, values[i].name);
      add_value (writer, &values[i].value, false);
    }
}

bool
ringside_function_wants_values (RingsideFunction function)
{
  return function & WANTS_VALUES;
}

void
ringside_function_values (RingsideFunction function, const RingsideArgument *values, size_t n_values)
{
  RsValueWriter writer = { 0 };
  RsCallAccess access;
  uint32_t depth;

  if (!(function & WANTS_VALUES) || n_values == 0
      || !rs_calls_acquire (&access, (uintptr_t) __builtin_dwarf_cfa ()))
    return;
  depth = access.stack->depth;
  add_arguments (&writer, values, n_values);
  if (depth > 0 && access.stack->calls[depth - 1].name == (function & ~WANTS_VALUES)
      && rs_values_begin (&access, &writer, RS_VALUES_SCRIPT, writer.size))
    {
      add_arguments (&writer, values, n_values);
      rs_values_commit (&access, &writer);
    }
  rs_calls_release (&access);
}
