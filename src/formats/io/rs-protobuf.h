/* A pull reader for Protocol Buffers, for formats that are too long to unpack whole.
 *
 *   for (RsProto field = rs_proto_enter (&parent); rs_proto_next (&field);)
 *     if (field.number == EVENT_NAME)
 *       name = rs_proto_text (&field);
 *
 * A field of another wire type than its reader expects is 0 or empty. Damage ends the loop, and sets the flag
 * that all the messages of one file share. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

typedef enum
{
  RS_WIRE_VARINT = 0,
  RS_WIRE_FIXED64 = 1,
  RS_WIRE_BYTES = 2,
  RS_WIRE_FIXED32 = 5,
} RsWireType;

/* A place in a message, and the field before it. */
typedef struct
{
  const guint8 *at, *end;
  gboolean *damaged;

  guint32 number;
  guint32 type; /* RsWireType */
  guint64 value;
  gsize length; /* Of its bytes, which end at the place. */
} RsProto;

static inline RsProto
rs_proto_open (RsText message, gboolean *damaged)
{
  const guint8 *start = (const guint8 *) message.data;

  return (RsProto){ start, message.length > 0 ? start + message.length : start, damaged };
}

static inline RsText
rs_proto_text (const RsProto *field)
{
  return (RsText){ (const char *) field->at - field->length, field->length };
}

static inline RsProto
rs_proto_enter (const RsProto *field)
{
  return rs_proto_open (rs_proto_text (field), field->damaged);
}

static inline double
rs_proto_double (guint64 bits)
{
  return ((RsCellBits){ .bits = bits }).real;
}

static inline gboolean
rs_proto_fail (RsProto *self)
{
  *self->damaged = TRUE;
  self->at = self->end;
  self->length = 0;
  return FALSE;
}

G_ALWAYS_INLINE static inline gboolean
rs_proto_read_varint (RsProto *self, guint64 *out_value)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64 && self->at < self->end; shift += 7)
    {
      guint64 byte = *self->at++;

      value |= (byte & 0x7f) << shift;
      if (byte < 0x80)
        {
          *out_value = value;
          return TRUE;
        }
    }
  return rs_proto_fail (self);
}

G_ALWAYS_INLINE static inline gboolean
rs_proto_read_value (RsProto *self, RsWireType type)
{
  gsize size = type == RS_WIRE_FIXED64 ? 8 : 4;

  if (type == RS_WIRE_VARINT)
    return rs_proto_read_varint (self, &self->value);
  if ((type != RS_WIRE_FIXED64 && type != RS_WIRE_FIXED32) || (gsize) (self->end - self->at) < size)
    return rs_proto_fail (self);
  self->value = 0;
  memcpy (&self->value, self->at, size);
  self->value = GUINT64_FROM_LE (self->value);
  self->at += size;
  return TRUE;
}

G_ALWAYS_INLINE static inline gboolean
rs_proto_next (RsProto *self)
{
  guint64 tag, length;

  if (self->at == self->end || !rs_proto_read_varint (self, &tag))
    return FALSE;
  self->number = tag >> 3;
  self->type = tag & 7;
  self->value = self->length = 0;
  if (self->type != RS_WIRE_BYTES)
    return rs_proto_read_value (self, self->type);
  if (!rs_proto_read_varint (self, &length) || length > (gsize) (self->end - self->at))
    return rs_proto_fail (self);
  self->length = length;
  self->at += length;
  return TRUE;
}

/* The last field of @message that has @number; if there is none, one that is 0 and empty, with number 0. */
static inline RsProto
rs_proto_find (RsProto message, guint32 number)
{
  RsProto found = { message.end, message.end, message.damaged };

  while (rs_proto_next (&message))
    if (message.number == number)
      found = message;
  return found;
}

/* Stores the numbers of a message's first fields at their places in @values. */
static inline void
rs_proto_read_numbers (RsProto field, guint64 *values, guint n_values)
{
  while (rs_proto_next (&field))
    if (field.number < n_values)
      values[field.number] = field.value;
}

/* Appends the numbers of a repeated field, which may be packed or not, to an array of guint64. */
static inline void
rs_proto_append_numbers (const RsProto *field, RsWireType type, GArray *numbers)
{
  if (field->type != RS_WIRE_BYTES)
    g_array_append_vals (numbers, &field->value, 1);
  for (RsProto packed = rs_proto_enter (field);
       packed.at < packed.end && rs_proto_read_value (&packed, type);)
    g_array_append_vals (numbers, &packed.value, 1);
}

G_END_DECLS
