/* Decodes values as their types describe them. */
#include "formats/jfr/rs-jfr-private.h"

typedef enum
{
  STRING_NULL,
  STRING_EMPTY,
  STRING_CONSTANT,
  STRING_UTF8,
  STRING_UTF16,
  STRING_LATIN1,
} StringForm;

guint64
rs_jfr_read_fixed (RsJfr *self, RsJfrCursor *cursor, gsize size)
{
  guint64 number = 0;

  if ((gsize) (cursor->end - cursor->at) < size)
    return rs_jfr_fail (self, cursor);
  while (size-- > 0)
    number = number << 8 | *cursor->at++;
  return number;
}

static void
append_utf16 (RsJfr *self, RsJfrCursor *cursor, guint32 length)
{
  g_autofree gunichar2 *units = g_new (gunichar2, length + 1);
  g_autofree char *text = NULL;

  for (guint32 i = 0; i < length; i++)
    units[i] = rs_jfr_read_number (self, cursor);
  text = g_utf16_to_utf8 (units, length, NULL, NULL, NULL);
  g_string_append (self->text, text ?: "\ufffd");
}

static void
append_string (RsJfr *self, RsJfrCursor *cursor, StringForm form)
{
  guint32 length = form >= STRING_UTF8 ? rs_jfr_read_count (self, cursor) : 0;

  self->steps_left -= length / 8;
  if (form == STRING_UTF16)
    append_utf16 (self, cursor, length);
  else if (form == STRING_LATIN1)
    for (guint32 i = 0; i < length; i++)
      g_string_append_unichar (self->text, *cursor->at++);
  else
    {
      g_string_append_len (self->text, (const char *) cursor->at, length);
      cursor->at += length;
    }
}

guint32
rs_jfr_locate_string (RsJfr *self, guint32 offset)
{
  RsJfrCursor cursor = rs_jfr_cursor_at (self, offset);

  if (rs_jfr_read_fixed (self, &cursor, 1) != STRING_CONSTANT || self->string_type == NULL)
    return offset;
  return rs_id_map_get (&self->constants, self->string_type->index, rs_jfr_read_number (self, &cursor));
}

void
rs_jfr_read_string (RsJfr *self, RsJfrCursor *cursor)
{
  g_string_truncate (self->text, 0);
  append_string (self, cursor, rs_jfr_read_fixed (self, cursor, 1));
}

static void
skip_string (RsJfr *self, RsJfrCursor *cursor)
{
  StringForm form = rs_jfr_read_fixed (self, cursor, 1);

  if (form == STRING_CONSTANT)
    rs_jfr_read_number (self, cursor);
  else if (form == STRING_UTF16)
    for (guint32 n = rs_jfr_read_count (self, cursor); n > 0; n--, self->steps_left--)
      rs_jfr_read_number (self, cursor);
  else if (form == STRING_UTF8 || form == STRING_LATIN1)
    {
      guint32 length = rs_jfr_read_count (self, cursor);

      cursor->at += length;
    }
  else if (form > STRING_LATIN1)
    rs_jfr_fail (self, cursor);
}

static void skip_compound (RsJfr *self, RsJfrCursor *cursor, const RsJfrField *field, RsJfrKind kind,
                           guint depth);

G_ALWAYS_INLINE static inline RsJfrValue
read_value (RsJfr *self, RsJfrCursor *cursor, const RsJfrField *field, RsJfrKind kind, guint depth)
{
  RsJfrValue value = { cursor->at - self->start };
  guint32 bits;
  float real;

  switch (kind)
    {
    case RS_JFR_CONSTANT:
    case RS_JFR_CHAR:
    case RS_JFR_SHORT:
    case RS_JFR_INT:
    case RS_JFR_LONG:
      return (RsJfrValue){ (gint64) rs_jfr_read_number (self, cursor) };
    case RS_JFR_BOOLEAN:
    case RS_JFR_BYTE:
    case RS_JFR_DOUBLE:
      return (RsJfrValue){ (gint64) rs_jfr_read_fixed (self, cursor, kind == RS_JFR_DOUBLE ? 8 : 1) };
    case RS_JFR_FLOAT:
      bits = rs_jfr_read_fixed (self, cursor, sizeof bits);
      memcpy (&real, &bits, sizeof real);
      return (RsJfrValue){ .real = real };
    default:
      skip_compound (self, cursor, field, kind, depth + 1);
      return value;
    }
}

static void
skip_compound (RsJfr *self, RsJfrCursor *cursor, const RsJfrField *field, RsJfrKind kind, guint depth)
{
  const RsJfrType *type = field->type;

  self->steps_left -= 1 + (kind == RS_JFR_STRUCT ? type->n_fields : 0);
  if (depth > RS_JFR_MAX_DEPTH || self->steps_left < 0 || self->is_damaged)
    rs_jfr_fail (self, cursor);
  else if (kind == RS_JFR_STRING)
    skip_string (self, cursor);
  else if (kind == RS_JFR_ARRAY)
    for (guint32 n = rs_jfr_read_count (self, cursor); n > 0 && !self->is_damaged; n--, self->steps_left--)
      read_value (self, cursor, field, field->item_kind, depth);
  else
    for (guint i = 0; i < type->n_fields; i++)
      read_value (self, cursor, &type->fields[i], type->fields[i].kind, depth);
}

void
rs_jfr_read_record (RsJfr *self, RsJfrCursor *cursor, const RsJfrType *type, RsJfrRecord *out)
{
  out->type = type;
  self->steps_left -= 1 + type->n_fields;
  for (guint i = 0; i < type->n_fields; i++)
    out->values[i] = read_value (self, cursor, &type->fields[i], type->fields[i].kind, 0);
  out->values[type->n_fields].integer = 0;
}

void
rs_jfr_read_checkpoint (RsJfr *self, RsJfrCursor *cursor)
{
  for (guint i = 0; i < 3; i++) /* Its time and duration, and the way to the one before. */
    rs_jfr_read_number (self, cursor);
  rs_jfr_read_fixed (self, cursor, 1);
  for (guint32 n_pools = rs_jfr_read_count (self, cursor); n_pools > 0 && !self->is_damaged; n_pools--)
    {
      RsJfrField item = { .type = rs_jfr_find_type (self, rs_jfr_read_number (self, cursor)) };
      guint32 n_constants = item.type != NULL ? rs_jfr_read_count (self, cursor) : rs_jfr_fail (self, cursor);

      for (; n_constants > 0 && !self->is_damaged; n_constants--)
        {
          guint64 key = rs_jfr_read_number (self, cursor);

          rs_id_map_set (&self->constants, item.type->index, key, cursor->at - self->start);
          read_value (self, cursor, &item, item.type->kind, 0);
        }
    }
}

double
rs_jfr_get_number (const RsJfrRecord *record, guint index)
{
  const RsJfrField *field = index < record->type->n_fields ? &record->type->fields[index] : NULL;
  gint64 integer = record->values[index].integer;

  switch (field != NULL ? field->kind : RS_JFR_STRUCT)
    {
    case RS_JFR_BOOLEAN:
    case RS_JFR_CHAR:
    case RS_JFR_LONG:
      return (double) integer;
    case RS_JFR_BYTE:
      return field->is_unsigned ? (guint8) integer : (gint8) integer;
    case RS_JFR_SHORT:
      return field->is_unsigned ? (guint16) integer : (gint16) integer;
    case RS_JFR_INT:
      return field->is_unsigned ? (double) (guint32) integer : (gint32) integer;
    case RS_JFR_FLOAT:
    case RS_JFR_DOUBLE:
      return record->values[index].real;
    default:
      return 0;
    }
}

gboolean
rs_jfr_get_constant (RsJfr *self, const RsJfrRecord *record, guint index, RsJfrRecord *out)
{
  const RsJfrField *field = index < record->type->n_fields ? &record->type->fields[index] : NULL;
  guint32 offset = field != NULL && field->kind == RS_JFR_CONSTANT
                       ? rs_id_map_get (&self->constants, field->type->index, record->values[index].integer)
                       : RS_NONE;
  RsJfrCursor cursor;

  if (offset == RS_NONE)
    return FALSE;
  cursor = rs_jfr_cursor_at (self, offset);
  rs_jfr_read_record (self, &cursor, field->type, out);
  return TRUE;
}
