/* The buffer is little-endian and unaligned. A value is a byte, with the type in its low half and flags in
 * its high half, and then what the type needs. Only an argument itself lists its items; an object within does
 * not. */
#include "formats/gecko/rs-gecko-values.h"

#include <math.h>

#include "symbols/rs-cursor.h"

#define BUFFER_VERSION 2
#define MAX_ITEMS 16
#define MAX_SHAPE_TEXT 128
#define OUT_OF_LINE 15
#define ACCESSOR 15

enum
{
  TYPE_DOUBLE,
  TYPE_INTEGER,
  TYPE_BOOL,
  TYPE_UNDEFINED,
  TYPE_NULL,
  TYPE_HOLE,
  TYPE_STRING,
  TYPE_SYMBOL,
  TYPE_BIGINT = 9,
  TYPE_OBJECT = 12
};
enum
{
  KIND_OPAQUE,
  KIND_ARRAY,
  KIND_MAP,
  KIND_FUNCTION,
  KIND_BOXED,
  KIND_OBJECT,
  KIND_PROXY,
  KIND_EXTERNAL,
  KIND_ERROR
};
enum
{
  ENCODING_LATIN1,
  ENCODING_UTF16,
  ENCODING_UTF8
};

struct RsTracedValues
{
  guint8 *buffer;
  gsize size;
  GPtrArray *shapes; /* Each a GPtrArray of texts: the class, then the names of properties. */
  GString *text;
  RsCursor cursor;
};

RsTracedValues *
rs_traced_values_new (void)
{
  RsTracedValues *self = g_new0 (RsTracedValues, 1);

  self->shapes = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  self->text = g_string_new (NULL);
  return self;
}

void
rs_traced_values_free (RsTracedValues *self)
{
  g_free (self->buffer);
  g_ptr_array_unref (self->shapes);
  g_string_free (self->text, TRUE);
  g_free (self);
}

void
rs_traced_values_read_buffer (RsTracedValues *self, RsJson *json)
{
  RsText base64 = rs_json_read_null (json) ? (RsText){ "", 0 } : rs_json_read_string (json);

  self->buffer = g_realloc (self->buffer, base64.length / 4 * 3 + 3);
  self->size = g_base64_decode_step (base64.data, base64.length, self->buffer, &(int){ 0 }, &(guint){ 0 });
}

void
rs_traced_values_read_shapes (RsTracedValues *self, RsJson *json)
{
  if (rs_json_read_null (json) || !rs_json_enter_array (json))
    return;
  while (rs_json_next_element (json))
    {
      GPtrArray *shape = g_ptr_array_new_with_free_func (g_free);

      g_ptr_array_add (self->shapes, shape);
      if (!rs_json_read_null (json) && rs_json_enter_array (json))
        while (rs_json_next_element (json))
          {
            RsText name = rs_json_read_string (json);

            g_ptr_array_add (shape, g_strndup (name.data, MIN (name.length, MAX_SHAPE_TEXT)));
          }
    }
}

static guint64
take_number (RsTracedValues *self, gsize size)
{
  return rs_cursor_read (&self->cursor, size);
}

static void
put (RsTracedValues *self, const char *text)
{
  g_string_append (self->text, text);
}

static void
print_string (RsTracedValues *self)
{
  guint header = take_number (self, 2), length = header & 0x3fff, encoding = header >> 14;
  RsSlice taken = rs_cursor_take (&self->cursor, encoding == ENCODING_UTF16 ? length * 2 : length);
  const char *bytes = taken.size > 0 ? (const char *) taken.data : "";
  gsize size = taken.size;
  g_autofree char *text = NULL;

  if (encoding < ENCODING_UTF8)
    {
      gsize n_valid;
      const char *name = encoding == ENCODING_UTF16 ? "UTF-16LE" : "ISO-8859-1";

      /* A long string may be cut in the middle of a pair; asking how far it got allows that. */
      bytes = text = g_convert (bytes, size, "UTF-8", name, &n_valid, &size, NULL);
    }
  g_string_append_len (self->text, bytes ?: "\ufffd", bytes != NULL ? (gssize) size : -1);
}

static void
skip_string (RsTracedValues *self)
{
  gsize length = self->text->len;

  print_string (self);
  g_string_truncate (self->text, length);
}

static void
print_double (RsTracedValues *self, guint64 bits)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double value;

  memcpy (&value, &bits, sizeof value);
  if (!isfinite (value))
    put (self, isnan (value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
  else if (g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.15g", value), NULL) == value)
    put (self, text);
  else
    put (self, g_ascii_dtostr (text, sizeof text, value));
}

static const char *
get_shape_text (const RsTracedValues *self, guint32 shape, guint index)
{
  const GPtrArray *texts = shape < self->shapes->len ? self->shapes->pdata[shape] : NULL;

  return texts != NULL && index < texts->len ? texts->pdata[index] : "?";
}

static guint32
print_class (RsTracedValues *self)
{
  guint32 shape = take_number (self, 4);

  put (self, get_shape_text (self, shape, 0));
  return shape;
}

static void print_value (RsTracedValues *self, guint depth);

static void
print_property (RsTracedValues *self, const char *name)
{
  g_string_append_printf (self->text, "%s: ", name);
  if (rs_cursor_has_more (&self->cursor) && self->buffer[self->cursor.offset] == ACCESSOR)
    {
      gsize length = self->text->len;

      self->cursor.offset++;
      print_value (self, 1);
      print_value (self, 1);
      g_string_truncate (self->text, length);
      put (self, "<accessor>");
    }
  else
    print_value (self, 1);
}

/* @shape names the items of a KIND_OBJECT. */
static void
print_items (RsTracedValues *self, guint kind, guint32 shape, guint depth)
{
  guint32 length = take_number (self, 4), n_listed = depth == 0 ? MIN (length, MAX_ITEMS) : 0;

  if (kind != KIND_OBJECT)
    g_string_append_printf (self->text, "(%u)", length);
  put (self, kind == KIND_ARRAY ? " [" : " {");
  for (guint32 i = 0; i < n_listed; i++)
    {
      put (self, i > 0 ? ", " : "");
      if (kind == KIND_OBJECT)
        print_property (self, get_shape_text (self, shape, i + 1));
      else
        print_value (self, 1);
      if (kind == KIND_MAP)
        {
          put (self, " => ");
          print_value (self, 1);
        }
    }
  put (self, n_listed == length ? "" : n_listed > 0 ? ", …" : "…");
  put (self, kind == KIND_ARRAY ? "]" : "}");
}

static void
print_function (RsTracedValues *self)
{
  guint32 n_parameters;

  put (self, "function ");
  print_string (self);
  put (self, "(");
  n_parameters = take_number (self, 4);
  for (guint32 i = 0; i < MIN (n_parameters, MAX_ITEMS); i++)
    {
      put (self, i > 0 ? ", " : "");
      print_string (self);
    }
  put (self, n_parameters > MAX_ITEMS ? ", …)" : ")");
}

static void
print_error (RsTracedValues *self)
{
  rs_cursor_take (&self->cursor, 4);
  print_string (self);
  put (self, ": ");
  print_string (self);
  /* Its stack, file, line and column. */
  skip_string (self);
  skip_string (self);
  rs_cursor_take (&self->cursor, 8);
}

static void
print_object (RsTracedValues *self, guint flags, guint depth)
{
  guint kind = take_number (self, 1);

  if (kind == KIND_BOXED)
    {
      print_value (self, depth + 1);
      put (self, " as ");
      kind = KIND_OBJECT;
    }
  if (kind == KIND_FUNCTION)
    print_function (self);
  else if (kind == KIND_ERROR)
    print_error (self);
  else if (kind == KIND_ARRAY || kind == KIND_MAP || kind == KIND_OBJECT)
    print_items (self, kind, print_class (self), depth);
  else
    print_class (self);

  if (kind == KIND_OBJECT && flags & 1)
    {
      put (self, " + ");
      print_items (self, KIND_ARRAY, 0, depth);
    }
  /* The size counts itself. */
  if (kind == KIND_EXTERNAL)
    rs_cursor_take (&self->cursor, take_number (self, 4) - 4);
  self->cursor.failed |= kind > KIND_ERROR;
}

static void
print_wrapped (RsTracedValues *self, const char *before, gboolean has_string, const char *after)
{
  put (self, before);
  if (has_string)
    print_string (self);
  put (self, after);
}

static void
print_value (RsTracedValues *self, guint depth)
{
  guint header = take_number (self, 1), type = header & 15, flags = header >> 4;

  if (type == TYPE_DOUBLE)
    print_double (self, flags == OUT_OF_LINE ? take_number (self, 8) : 0);
  else if (type == TYPE_INTEGER)
    g_string_append_printf (self->text, "%d",
                            flags == OUT_OF_LINE ? (gint32) take_number (self, 4) : (int) flags - 1);
  else if (type == TYPE_BOOL)
    put (self, flags ? "true" : "false");
  else if (type <= TYPE_HOLE)
    put (self, type == TYPE_UNDEFINED ? "undefined" : type == TYPE_NULL ? "null" : "<empty>");
  else if (type == TYPE_STRING)
    print_wrapped (self, "\"", TRUE, "\"");
  else if (type == TYPE_SYMBOL)
    print_wrapped (self, "Symbol(", !(flags & 1), ")");
  else if (type == TYPE_BIGINT)
    print_wrapped (self, "", TRUE, "n");
  else if (type == TYPE_OBJECT && depth < 2)
    print_object (self, flags, depth);
  else
    self->cursor.failed = TRUE;
}

guint
rs_traced_values_print (RsTracedValues *self, guint64 offset, RsBuilder *builder,
                        RsStringIndex out_texts[RS_TRACED_MAX_ARGUMENTS])
{
  guint32 n_arguments;
  guint n_printed = 0;

  self->cursor = rs_cursor_at ((RsSlice){ self->buffer, self->size }, 0);
  if (take_number (self, 4) != BUFFER_VERSION)
    return 0;
  self->cursor = rs_cursor_at (self->cursor.slice, offset);
  n_arguments = take_number (self, 4);
  for (; n_printed < MIN (n_arguments, RS_TRACED_MAX_ARGUMENTS); n_printed++)
    {
      g_string_truncate (self->text, 0);
      print_value (self, 0);
      if (self->cursor.failed)
        break;
      out_texts[n_printed] = rs_builder_intern_string (builder, self->text->str, self->text->len);
    }
  return n_printed;
}
