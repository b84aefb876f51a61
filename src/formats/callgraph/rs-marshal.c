#include "formats/callgraph/rs-marshal.h"

#include <math.h>

/* In a type: the value takes the next number, by which references name it. */
#define IS_MARKED 0x80
/* A long integer has digits of 15 bits. */
#define MAX_LONG_DIGITS 6
#define MAX_DEPTH 200

void
rs_marshal_init (RsMarshal *self, const char *data, gsize size)
{
  *self = (RsMarshal){ rs_cursor_at ((RsSlice){ (const guint8 *) data, size }, 0),
                       g_array_new (FALSE, FALSE, sizeof (gsize)) };
  /* Later versions have a shorter form for small tuples. */
  self->is_python_2 = RS_SLICE_STARTS_WITH (self->cursor.slice, "{(");
}

void
rs_marshal_clear (RsMarshal *self)
{
  g_array_unref (self->marked);
}

static void
require (RsMarshal *self, gboolean condition)
{
  self->is_malformed |= !condition && !self->cursor.failed;
}

guint32
rs_marshal_peek_number (const RsMarshal *self, gboolean *out_is_reference)
{
  RsCursor cursor = self->cursor;
  guint8 type = rs_cursor_read (&cursor, 1);
  guint32 number = rs_cursor_read (&cursor, 4);

  *out_is_reference = type == 'r' && number < self->marked->len;
  if (*out_is_reference)
    return number;
  return type & IS_MARKED && self->cursor.offset >= self->frontier ? self->marked->len : RS_NONE;
}

void
rs_marshal_skip_reference (RsMarshal *self)
{
  rs_cursor_take (&self->cursor, 1 + sizeof (guint32));
}

RsMarshalValue
rs_marshal_begin (RsMarshal *self)
{
  gsize offset = self->cursor.offset, resume = 0;
  guint8 type = rs_marshal_failed (self) ? 0 : rs_cursor_read (&self->cursor, 1);

  if (type == 'r')
    {
      guint32 number = rs_cursor_read (&self->cursor, 4);

      require (self, number < self->marked->len);
      if (rs_marshal_failed (self))
        return (RsMarshalValue){ 0 };
      resume = self->cursor.offset;
      offset = self->cursor.offset = g_array_index (self->marked, gsize, number);
      type = rs_cursor_read (&self->cursor, 1);
    }
  else if (type & IS_MARKED && offset >= self->frontier)
    {
      g_array_append_val (self->marked, offset);
      self->frontier = offset + 1;
    }
  return (RsMarshalValue){ (char) (type & ~IS_MARKED), offset, resume };
}

void
rs_marshal_end (RsMarshal *self, RsMarshalValue value)
{
  if (value.resume != 0)
    self->cursor.offset = value.resume;
}

gboolean
rs_marshal_is_tuple (RsMarshalValue value)
{
  return value.type == ')' || value.type == '(';
}

void
rs_marshal_enter_tuple (RsMarshal *self, RsMarshalValue value, guint n_items)
{
  require (self, rs_marshal_is_tuple (value)
                     && rs_cursor_read (&self->cursor, value.type == ')' ? 1 : 4) == n_items);
}

void
rs_marshal_enter_dict (RsMarshal *self, RsMarshalValue value)
{
  require (self, value.type == '{');
}

gboolean
rs_marshal_next_entry (RsMarshal *self)
{
  if (rs_marshal_failed (self) || rs_cursor_read (&self->cursor, 1) == '0' || self->cursor.failed)
    return FALSE;
  self->cursor.offset--;
  return TRUE;
}

static double
read_long (RsMarshal *self)
{
  gint64 length = (gint32) rs_cursor_read (&self->cursor, 4);
  double number = 0;

  require (self, ABS (length) <= MAX_LONG_DIGITS);
  for (int i = 0; i < ABS (length) && !rs_marshal_failed (self); i++)
    number += ldexp ((double) rs_cursor_read (&self->cursor, 2), 15 * i);
  return length < 0 ? -number : number;
}

double
rs_marshal_get_number (RsMarshal *self, RsMarshalValue value)
{
  double number = 0;

  if (value.type == 'i')
    number = (gint32) rs_cursor_read (&self->cursor, 4);
  else if (value.type == 'g')
    number = ((RsCellBits){ .bits = rs_cursor_read (&self->cursor, 8) }).real;
  else if (value.type == 'I')
    number = (double) (gint64) rs_cursor_read (&self->cursor, 8);
  else if (value.type == 'l')
    number = read_long (self);
  else
    require (self, FALSE);
  require (self, fabs (number) < 0x1p63);
  return rs_marshal_failed (self) ? 0 : number;
}

static double
read_any_number (RsMarshal *self)
{
  RsMarshalValue value = rs_marshal_begin (self);
  double number = rs_marshal_get_number (self, value);

  rs_marshal_end (self, value);
  return number;
}

/* Most of a file is small integers and floats that nothing refers to. */
double
rs_marshal_read_number (RsMarshal *self)
{
  const guint8 *at = self->cursor.slice.data + self->cursor.offset;
  RsSlice bytes = { at + 1, sizeof (double) };
  double real;

  if (rs_marshal_failed (self) || self->cursor.slice.size - self->cursor.offset <= bytes.size)
    return read_any_number (self);
  if (*at == 'i')
    {
      self->cursor.offset += 1 + sizeof (gint32);
      return (gint32) rs_slice_get_field (bytes, 0, sizeof (gint32));
    }
  real = ((RsCellBits){ .bits = rs_slice_get_field (bytes, 0, sizeof real) }).real;
  if (*at != 'g' || !(fabs (real) < 0x1p63))
    return read_any_number (self);
  self->cursor.offset += 1 + sizeof real;
  return real;
}

static void skip_value (RsMarshal *self, guint depth);

static void
skip_values (RsMarshal *self, guint32 n_values, guint depth)
{
  for (; n_values > 0 && !rs_marshal_failed (self); n_values--)
    skip_value (self, depth + 1);
}

/* Python 3.11 took one number away before the bytecode, and added a table at the end. */
static void
skip_code (RsMarshal *self, guint depth)
{
  gboolean is_new;

  rs_cursor_take (&self->cursor, 5 * sizeof (gint32));
  is_new = strchr ("sr", (int) rs_cursor_read (&(RsCursor){ self->cursor.slice, self->cursor.offset }, 1)
                             & ~IS_MARKED)
           != NULL;
  rs_cursor_take (&self->cursor, is_new ? 0 : sizeof (gint32));
  skip_values (self, 8, depth);
  rs_cursor_take (&self->cursor, sizeof (gint32));
  skip_values (self, is_new ? 2 : 1, depth);
}

/* Any constant that code may hold. */
static void
skip_value (RsMarshal *self, guint depth)
{
  RsMarshalValue value = rs_marshal_begin (self);
  RsCursor *cursor = &self->cursor;

  require (self, depth < MAX_DEPTH && value.type != '\0');
  if (rs_marshal_failed (self) || value.resume != 0 || strchr ("NFTS.", value.type) != NULL)
    rs_marshal_end (self, value);
  else if (strchr ("igy", value.type) != NULL)
    rs_cursor_take (cursor, value.type == 'i' ? 4 : value.type == 'g' ? 8 : 16);
  else if (value.type == 'l')
    rs_cursor_take (cursor, 2 * llabs ((gint32) rs_cursor_read (cursor, 4)));
  else if (strchr ("zZaAust", value.type) != NULL)
    rs_cursor_take (cursor, rs_cursor_read (cursor, value.type == 'z' || value.type == 'Z' ? 1 : 4));
  else if (strchr (")(>:", value.type) != NULL)
    skip_values (self, value.type == ':' ? 3 : rs_cursor_read (cursor, value.type == ')' ? 1 : 4), depth);
  else if (value.type == 'c')
    skip_code (self, depth);
  else
    require (self, FALSE);
}

/* Python 2 refers to an interned text by a numbering of its own. */
static RsMarshalValue
follow_old_reference (RsMarshal *self, RsMarshalValue value)
{
  guint32 number = rs_cursor_read (&self->cursor, 4);

  require (self, number < self->marked->len);
  if (rs_marshal_failed (self))
    return value;
  value = (RsMarshalValue){ 't', g_array_index (self->marked, gsize, number), self->cursor.offset };
  self->cursor.offset = value.offset + 1;
  return value;
}

RsText
rs_marshal_read_text (RsMarshal *self)
{
  RsMarshalValue value = rs_marshal_begin (self);
  gboolean is_short = value.type == 'z' || value.type == 'Z';
  RsSlice bytes;

  if (value.type == 'c')
    {
      if (value.resume == 0)
        skip_code (self, 0);
      rs_marshal_end (self, value);
      return (RsText){ "<code>", strlen ("<code>") };
    }
  if (value.type == 'R')
    value = follow_old_reference (self, value);
  else if (value.type == 't' && self->is_python_2 && value.offset >= self->frontier)
    {
      g_array_append_val (self->marked, value.offset);
      self->frontier = value.offset + 1;
    }
  require (self, is_short || (value.type != '\0' && strchr ("aAust", value.type) != NULL));
  bytes = rs_cursor_take (&self->cursor, rs_cursor_read (&self->cursor, is_short ? 1 : 4));
  rs_marshal_end (self, value);
  return rs_marshal_failed (self) || bytes.size == 0 ? (RsText){ "", 0 }
                                                     : (RsText){ (const char *) bytes.data, bytes.size };
}
