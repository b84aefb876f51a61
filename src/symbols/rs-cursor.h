/* Reads little-endian values from untrusted bytes. A read past the end gives zero and marks the cursor as
 * failed, so a parser checks once, after a whole record. */
#pragma once

#include <glib.h>
#include <string.h>

G_BEGIN_DECLS

typedef struct
{
  const guint8 *data;
  gsize size;
} RsSlice;

/* The part of @self from @offset on, of at most @size bytes. */
static inline RsSlice
rs_slice_cut (RsSlice self, guint64 offset, guint64 size)
{
  if (offset >= self.size)
    return (RsSlice){ NULL, 0 };
  return (RsSlice){ self.data + offset, MIN (size, self.size - offset) };
}

/* The string at @offset, or NULL unless it ends within the slice. */
static inline const char *
rs_slice_get_string (RsSlice self, guint64 offset)
{
  if (offset >= self.size || memchr (self.data + offset, 0, self.size - offset) == NULL)
    return NULL;
  return (const char *) self.data + offset;
}

static inline gboolean
rs_slice_has_prefix (RsSlice self, const void *prefix, gsize size)
{
  return self.size >= size && memcmp (self.data, prefix, size) == 0;
}

/* For a string literal of bytes. */
#define RS_SLICE_STARTS_WITH(slice, literal) rs_slice_has_prefix (slice, literal, sizeof (literal) - 1)

typedef struct
{
  RsSlice slice;
  gsize offset;
  gboolean failed;
} RsCursor;

static inline RsCursor
rs_cursor_at (RsSlice slice, guint64 offset)
{
  return (RsCursor){ slice, MIN (offset, slice.size), offset > slice.size };
}

static inline gboolean
rs_cursor_has_more (const RsCursor *self)
{
  return self->offset < self->slice.size;
}

static inline RsSlice
rs_cursor_take (RsCursor *self, guint64 size)
{
  RsSlice taken = rs_slice_cut (self->slice, self->offset, size);

  self->offset += taken.size;
  self->failed |= taken.size != size;
  return taken;
}

/* @size is at most 8. */
static inline guint64
rs_cursor_read (RsCursor *self, gsize size)
{
  RsSlice bytes = rs_cursor_take (self, size);
  guint64 value = 0;

  if (size > 0 && bytes.size == size)
    memcpy (&value, bytes.data, size);
  return GUINT64_FROM_LE (value);
}

/* The @size bytes at @offset, or 0 if they lie outside. */
static inline guint64
rs_slice_get_field (RsSlice slice, guint64 offset, gsize size)
{
  RsCursor cursor = rs_cursor_at (slice, offset);

  return rs_cursor_read (&cursor, size);
}

static inline guint64
rs_cursor_read_leb (RsCursor *self, gboolean is_signed)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64; shift += 7)
    {
      guint64 byte = rs_cursor_read (self, 1);

      value |= (byte & 0x7f) << shift;
      if (byte < 0x80)
        return is_signed && (byte & 0x40) && shift < 57 ? value | G_MAXUINT64 << (shift + 7) : value;
    }
  self->failed = TRUE;
  return 0;
}

static inline guint64
rs_cursor_read_uleb (RsCursor *self)
{
  return rs_cursor_read_leb (self, FALSE);
}

/* In two's complement, so that sums and products wrap. */
static inline guint64
rs_cursor_read_sleb (RsCursor *self)
{
  return rs_cursor_read_leb (self, TRUE);
}

static inline const char *
rs_cursor_read_string (RsCursor *self)
{
  const char *text = rs_slice_get_string (self->slice, self->offset);

  rs_cursor_take (self, text != NULL ? strlen (text) + 1 : G_MAXUINT64);
  return text != NULL ? text : "";
}

G_END_DECLS
