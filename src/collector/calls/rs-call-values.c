#include "collector/calls/rs-call-values.h"

#include <math.h>

G_STATIC_ASSERT ((int) RS_MAX_ARGUMENTS <= (int) RS_MAX_CALL_FIELDS);

#define ELLIPSIS "…"
#define MIN_GUESSED_TEXT 3

typedef struct
{
  RsSlice bytes;
  RingsideEncoding encoding;
  gboolean is_cut;
} Text;

static Text
read_text (RsCursor *cursor)
{
  guint flags = rs_cursor_read (cursor, 1);

  return (Text){ rs_cursor_take (cursor, rs_cursor_read (cursor, 2)), flags & ~RS_TEXT_CUT,
                 (flags & RS_TEXT_CUT) != 0 };
}

static void
append_utf16 (GString *out, RsSlice bytes)
{
  RsCursor cursor = rs_cursor_at (bytes, 0);

  while (rs_cursor_has_more (&cursor))
    {
      gunichar unit = rs_cursor_read (&cursor, 2);
      RsCursor after = cursor;
      gunichar next = rs_cursor_read (&after, 2);

      if (unit >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10)
        {
          unit = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
          cursor = after;
        }
      g_string_append_unichar (out, g_unichar_validate (unit) ? unit : 0xfffd);
    }
}

/* The size of UTF-8 without a last character that was cut in two. */
static gsize
measure_whole_characters (Text text)
{
  const char *start = (const char *) text.bytes.data, *end = start + text.bytes.size;
  const char *last = text.is_cut && text.bytes.size > 0 ? g_utf8_find_prev_char (start, end) : NULL;

  return (last != NULL && g_utf8_next_char (last) > end ? last : end) - start;
}

static void
append_text (GString *out, Text text)
{
  if (text.encoding == RINGSIDE_UTF16)
    append_utf16 (out, text.bytes);
  else if (text.encoding == RINGSIDE_LATIN1)
    for (gsize i = 0; i < text.bytes.size; i++)
      g_string_append_unichar (out, text.bytes.data[i]);
  else
    g_string_append_len (out, (const char *) text.bytes.data, measure_whole_characters (text));
  if (text.is_cut)
    g_string_append (out, ELLIPSIS);
}

static void
set_string (RsBuilder *builder, RsCallField *field, const GString *text)
{
  field->kind = RS_VALUE_STRING;
  field->value.string = rs_builder_intern_string (builder, text->str, text->len);
}

/* Files cannot hold the numbers that are none. */
static void
set_real (RsBuilder *builder, RsCallField *field, double real)
{
  field->kind = isfinite (real) ? RS_VALUE_REAL : RS_VALUE_STRING;
  if (isfinite (real))
    field->value.real = real;
  else
    field->value.string = rs_builder_intern_string (builder,
                                                    isnan (real) ? "NaN"
                                                    : real > 0   ? "Infinity"
                                                                 : "-Infinity",
                                                    -1);
}

static double
word_to_double (guint64 word)
{
  double real;

  memcpy (&real, &word, sizeof real);
  return real;
}

/* ---- Native values ---- */

static gboolean
looks_like_text (Text text, gsize min_size)
{
  gsize size = measure_whole_characters (text);

  for (gsize i = 0; i < size; i++)
    if (g_ascii_iscntrl (text.bytes.data[i]) && !g_ascii_isspace (text.bytes.data[i]))
      return FALSE;
  return size >= min_size && g_utf8_validate_len ((const char *) text.bytes.data, size, NULL);
}

/* 0.1f is shown as 0.1, not as the double that it equals. */
static double
widen_float (guint32 bits)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  float real;

  memcpy (&real, &bits, sizeof real);
  g_ascii_formatd (digits, sizeof digits, "%.7g", real);
  return (float) g_ascii_strtod (digits, NULL) == real ? g_ascii_strtod (digits, NULL) : real;
}

static inline RsStringIndex
intern_name (RsBuilder *builder, RsRecentNames *recent, const char *name)
{
  guint64 slot =
      GPOINTER_TO_SIZE (name) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> (64 - RS_RECENT_NAME_BITS);

  if (recent->names[slot] != name)
    {
      recent->names[slot] = name;
      recent->strings[slot] = rs_builder_intern_string (builder, name, -1);
    }
  return recent->strings[slot];
}

G_ALWAYS_INLINE static inline void
decode_word (RsBuilder *builder, RsRecentNames *recent, const RsValueSpec *spec, guint64 word,
             RsCallField *field)
{
  guint unused_bits = 64 - 8 * spec->size;
  guint64 bits = word << unused_bits >> unused_bits;
  const char *enumerator =
      spec->enumerators != NULL ? g_hash_table_lookup (spec->enumerators, GSIZE_TO_POINTER (bits)) : NULL;

  field->kind = RS_VALUE_STRING;
  if (enumerator != NULL)
    field->value.string = intern_name (builder, recent, enumerator);
  else if (spec->type == RS_TYPE_FLOAT)
    set_real (builder, field, spec->size == sizeof (float) ? widen_float (bits) : word_to_double (bits));
  else if (spec->type == RS_TYPE_BOOL)
    *field = (RsCallField){ field->key, RS_VALUE_BOOL, { bits != 0 } };
  else if (spec->type == RS_TYPE_UNKNOWN && bits >> 16 == G_MAXUINT16) /* A small, negative int. */
    *field = (RsCallField){ field->key, RS_VALUE_INTEGER, { (gint32) bits } };
  else if (spec->type == RS_TYPE_SIGNED)
    *field = (RsCallField){ field->key, RS_VALUE_INTEGER, { (gint64) (word << unused_bits) >> unused_bits } };
  else if (spec->type == RS_TYPE_UNSIGNED && bits > G_MAXINT64)
    field->value.string = rs_builder_intern_printf (builder, "%" G_GUINT64_FORMAT, bits);
  else if (spec->type == RS_TYPE_UNSIGNED
           || (spec->type == RS_TYPE_UNKNOWN && bits + ((guint64) 1 << 32) < (guint64) 2 << 32))
    *field = (RsCallField){ field->key, RS_VALUE_INTEGER, { bits } };
  else if (bits == 0)
    field->kind = RS_VALUE_NULL;
  else
    *field = (RsCallField){ field->key, RS_VALUE_ADDRESS, { bits } };
}

void
rs_decode_native_words (RsBuilder *builder, RsRecentNames *recent, const volatile guint64 *words,
                        const RsValueSpec *specs, guint n_words, RsCallField *out_fields)
{
  for (guint i = 0; i < n_words; i++)
    {
      out_fields[i] = (RsCallField){ intern_name (builder, recent, specs[i].name) };
      decode_word (builder, recent, &specs[i], words[i], &out_fields[i]);
    }
}

guint
rs_decode_native_values (RsBuilder *builder, RsRecentNames *recent, RsSlice bytes, const RsValueSpec *specs,
                         guint n_specs, RsCallField *out_fields)
{
  RsCursor cursor = rs_cursor_at (bytes, 0);
  guint tag = rs_cursor_read (&cursor, 1), n_decoded = 0;

  while (n_decoded < n_specs && tag == RS_TAG_WORD)
    {
      const RsValueSpec *spec = &specs[n_decoded];
      RsCallField field = { intern_name (builder, recent, spec->name) };
      guint64 word = rs_cursor_read (&cursor, 8);
      gboolean has_text = (tag = rs_cursor_read (&cursor, 1)) == RS_TAG_STRING;
      Text text = has_text ? read_text (&cursor) : (Text){ 0 };

      if (has_text
          && (spec->type == RS_TYPE_STRING
              || looks_like_text (text, spec->type == RS_TYPE_BUFFER ? 1 : MIN_GUESSED_TEXT)))
        {
          g_autoptr (GString) string = g_string_new (NULL);

          append_text (string, text);
          set_string (builder, &field, string);
        }
      else
        decode_word (builder, recent, spec, word, &field);
      out_fields[n_decoded++] = field;
      if (has_text)
        tag = rs_cursor_read (&cursor, 1);
    }
  return n_decoded;
}

/* ---- Script values ---- */

static void append_value (GString *out, RsCursor *cursor, RsValueTag tag, guint depth);

/* [1, 2], Set {1, 2}, Map {"a": 1}, Point {x: 1}; and with items left out, [1, …99]. */
static void
append_collection (GString *out, RsCursor *cursor, RsValueTag tag, guint depth)
{
  Text class_name = read_text (cursor);
  guint64 length = rs_cursor_read (cursor, 8);
  guint n_items = rs_cursor_read (cursor, 1);

  cursor->failed |= n_items > length || (depth > 0 && n_items > 0);
  append_text (out, class_name);
  g_string_append (out, class_name.bytes.size > 0 ? " " : tag == RS_TAG_SET ? "Set " : "");
  g_string_append_c (out, tag == RS_TAG_ARRAY ? '[' : '{');
  for (guint i = 0; i < n_items && !cursor->failed; i++)
    {
      if (tag >= RS_TAG_MAP)
        {
          append_value (out, cursor, rs_cursor_read (cursor, 1), depth + 1);
          g_string_append (out, ": ");
        }
      append_value (out, cursor, rs_cursor_read (cursor, 1), depth + 1);
      g_string_append (out, i + 1 < length ? ", " : "");
    }
  if (n_items < length)
    g_string_append_printf (out, ELLIPSIS "%" G_GUINT64_FORMAT, length - n_items);
  g_string_append_c (out, tag == RS_TAG_ARRAY ? ']' : '}');
}

static void
append_value (GString *out, RsCursor *cursor, RsValueTag tag, guint depth)
{
  static const char *const words[] = { [RS_TAG_NULL] = "null", "undefined", "false", "true" };
  static const char *const wrappings[RS_TAG_ARRAY][2] = {
    [RS_TAG_STRING] = { "\"", "\"" },
    [RS_TAG_SYMBOL] = { "Symbol(", ")" },
    [RS_TAG_FUNCTION] = { "function ", "" },
  };
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (tag >= RS_TAG_NULL && tag <= RS_TAG_TRUE)
    g_string_append (out, words[tag]);
  else if (tag == RS_TAG_INTEGER)
    g_string_append_printf (out, "%" G_GINT64_FORMAT, (gint64) rs_cursor_read (cursor, 8));
  else if (tag == RS_TAG_DOUBLE)
    g_string_append (
        out, g_ascii_formatd (digits, sizeof digits, "%.15g", word_to_double (rs_cursor_read (cursor, 8))));
  else if (tag >= RS_TAG_STRING && tag < RS_TAG_ARRAY)
    {
      g_string_append (out, wrappings[tag][0] ?: "");
      append_text (out, read_text (cursor));
      g_string_append (out, wrappings[tag][1] ?: "");
    }
  else if (tag >= RS_TAG_ARRAY && tag <= RS_TAG_OBJECT)
    append_collection (out, cursor, tag, depth);
  else
    cursor->failed = TRUE;
}

static void
decode_script_value (RsBuilder *builder, RsCursor *cursor, GString *text, RsCallField *field)
{
  RsValueTag tag = rs_cursor_read (cursor, 1);

  if (tag == RS_TAG_NULL)
    field->kind = RS_VALUE_NULL;
  else if (tag == RS_TAG_FALSE || tag == RS_TAG_TRUE)
    *field = (RsCallField){ field->key, RS_VALUE_BOOL, { tag == RS_TAG_TRUE } };
  else if (tag == RS_TAG_INTEGER)
    *field = (RsCallField){ field->key, RS_VALUE_INTEGER, { rs_cursor_read (cursor, 8) } };
  else if (tag == RS_TAG_DOUBLE)
    set_real (builder, field, word_to_double (rs_cursor_read (cursor, 8)));
  else
    {
      if (tag == RS_TAG_STRING)
        append_text (text, read_text (cursor));
      else
        append_value (text, cursor, tag, 0);
      set_string (builder, field, text);
    }
}

guint
rs_decode_script_values (RsBuilder *builder, RsSlice bytes, RsCallField *out_fields)
{
  g_autoptr (GString) text = g_string_new (NULL);
  RsCursor cursor = rs_cursor_at (bytes, 0);
  guint n_decoded = 0;

  while (n_decoded < RS_MAX_CALL_FIELDS && rs_cursor_read (&cursor, 1) == RS_TAG_STRING)
    {
      RsCallField field = { 0 };

      append_text (g_string_truncate (text, 0), read_text (&cursor));
      field.key = rs_builder_intern_string (builder, text->str, text->len);
      decode_script_value (builder, &cursor, g_string_truncate (text, 0), &field);
      if (cursor.failed)
        break;
      out_fields[n_decoded++] = field;
    }
  return n_decoded;
}
