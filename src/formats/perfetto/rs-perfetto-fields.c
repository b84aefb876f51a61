/* The arguments of events. What is nested becomes a field for each leaf, with a key like "data.sizes[2]". */
#include "formats/perfetto/rs-perfetto-private.h"

#include <math.h>

/* This also bounds the nesting, as each level makes the key longer. */
#define MAX_KEY_LENGTH 256

void
rs_perfetto_add_text_field (RsPerfetto *self, const char *key, RsStringIndex text)
{
  if (text != RS_EMPTY_STRING)
    rs_thread_add_field (&self->staging, rs_perfetto_intern (self, key), RS_VALUE_STRING,
                         (RsValue){ .string = text });
}

RsStringIndex
rs_perfetto_read_location (RsPerfetto *self, RsProto location)
{
  RsProto function = rs_proto_find (location, LOCATION_FUNCTION),
          file = rs_proto_find (location, LOCATION_FILE);
  guint32 line = rs_proto_find (location, LOCATION_LINE).value;
  g_autoptr (GString) text = g_string_new_len (rs_proto_text (&function).data, (gssize) function.length);

  g_string_append (text, function.length > 0 && file.length > 0 ? " (" : "");
  g_string_append_len (text, rs_proto_text (&file).data, (gssize) file.length);
  if (line > 0 && file.length > 0)
    g_string_append_printf (text, ":%u", line);
  g_string_append (text, function.length > 0 && file.length > 0 ? ")" : "");
  return rs_builder_intern_string (self->builder, text->str, (gssize) text->len);
}

/* RS_N_VALUE_KINDS if @field is not the argument's value. */
static RsValueKind
read_value (RsPerfetto *self, const RsPerfettoSequence *sequence, const RsProto *field, RsValue *out)
{
  out->integer = (gint64) field->value;
  switch (field->number)
    {
    case ARG_BOOL:
      out->integer = field->value != 0;
      return RS_VALUE_BOOL;
    case ARG_INTEGER:
      return RS_VALUE_INTEGER;
    case ARG_UNSIGNED:
      if (out->integer >= 0)
        return RS_VALUE_INTEGER;
      out->string = rs_builder_intern_printf (self->builder, "%" G_GUINT64_FORMAT, field->value);
      return RS_VALUE_STRING;
    case ARG_POINTER:
      out->string = rs_builder_intern_printf (self->builder, "0x%" G_GINT64_MODIFIER "x", field->value);
      return RS_VALUE_STRING;
    case ARG_REAL:
      if (isfinite (out->real))
        return RS_VALUE_REAL;
      out->integer = 0;
      return RS_VALUE_NULL;
    case ARG_TEXT:
    case ARG_JSON:
      out->string = rs_perfetto_intern_field (self, *field);
      return RS_VALUE_STRING;
    case ARG_TEXT_ID:
      out->string = rs_perfetto_get_string (&sequence->interned, INTERNED_ARG_TEXT, field->value);
      return RS_VALUE_STRING;
    default:
      return RS_N_VALUE_KINDS;
    }
}

static void
append_name (RsPerfetto *self, RsStringIndex name)
{
  const char *text = rs_perfetto_peek (self, name);

  g_string_append_len (self->text, text, (gssize) strnlen (text, MAX_KEY_LENGTH));
}

/* self->text is the key so far. */
static void
read_nested (RsPerfetto *self, const RsPerfettoSequence *sequence, RsProto arg)
{
  RsStringIndex name = RS_EMPTY_STRING;
  RsValueKind kind = RS_N_VALUE_KINDS;
  gboolean has_children = FALSE;
  RsValue value = { 0 };
  guint n_items = 0;
  gsize length;

  for (RsProto field = arg; rs_proto_next (&field);)
    if (field.number == ARG_NAME_ID)
      name = rs_perfetto_get_string (&sequence->interned, INTERNED_ARG_NAME, field.value);
    else if (field.number == ARG_NAME)
      name = rs_perfetto_intern_field (self, field);
    else if (field.number == ARG_MEMBER || field.number == ARG_ITEM)
      has_children = TRUE;
    else if (kind == RS_N_VALUE_KINDS)
      kind = read_value (self, sequence, &field, &value);
  if (has_children || self->text->len > 0)
    append_name (self, name);
  if (kind != RS_N_VALUE_KINDS)
    rs_thread_add_field (
        &self->staging, self->text->len > 0 ? rs_perfetto_intern (self, self->text->str) : name, kind, value);
  length = self->text->len;
  while (has_children && length < MAX_KEY_LENGTH && rs_proto_next (&arg))
    if (arg.number == ARG_MEMBER || arg.number == ARG_ITEM)
      {
        g_string_truncate (self->text, length);
        if (arg.number == ARG_MEMBER)
          g_string_append_c (self->text, '.');
        else
          g_string_append_printf (self->text, "[%u]", n_items++);
        read_nested (self, sequence, rs_proto_enter (&arg));
      }
}

void
rs_perfetto_read_arg (RsPerfetto *self, const RsPerfettoSequence *sequence, RsProto arg)
{
  g_string_truncate (self->text, 0);
  read_nested (self, sequence, arg);
}
