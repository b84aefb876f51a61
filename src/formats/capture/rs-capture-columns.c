/* How the capture stores numbers. A column is split into planes of its lowest bytes, its next bytes and so
 * on: zstd then finds alike bytes together, and both directions are loops that the compiler vectorises. */
#include "formats/capture/rs-capture-private.h"

#include <string.h>

#define MAX_VARINT_SIZE 10

static guint
encode_varint (guint8 *bytes, guint64 value)
{
  guint length = 0;

  for (; value >= 0x80; value >>= 7)
    bytes[length++] = value | 0x80;
  bytes[length++] = value;
  return length;
}

void
rs_varint_append (GByteArray *out, guint64 value)
{
  guint8 bytes[MAX_VARINT_SIZE];

  g_byte_array_append (out, bytes, encode_varint (bytes, value));
}

gsize
rs_section_open (GByteArray *chunk, RsSection section)
{
  rs_varint_append (chunk, section);
  return chunk->len;
}

void
rs_section_close (GByteArray *chunk, gsize start)
{
  gsize size = chunk->len - start;
  guint8 bytes[MAX_VARINT_SIZE];
  guint length = encode_varint (bytes, size);

  g_byte_array_set_size (chunk, chunk->len + length);
  memmove (chunk->data + start + length, chunk->data + start, size);
  memcpy (chunk->data + start, bytes, length);
}

/* Plain values are stored plus 1, so that RS_NONE is a narrow 0; deltas are zigzag-coded. */
#define DEFINE_CODING(bits)                                                                                  \
  static guint64 encode_##bits (guint64 *restrict coded, const guint8 *restrict data, guint32 n_rows,        \
                                gboolean as_deltas)                                                          \
  {                                                                                                          \
    const guint##bits G_GNUC_MAY_ALIAS *cells = (gconstpointer) data;                                        \
                                                                                                             \
    if (!as_deltas)                                                                                          \
      for (guint32 i = 0; i < n_rows; i++)                                                                   \
        coded[i] = (guint##bits) (cells[i] + 1);                                                             \
    else                                                                                                     \
      for (guint32 i = 1; i < n_rows; i++)                                                                   \
        {                                                                                                    \
          guint##bits delta = cells[i] - cells[i - 1];                                                       \
                                                                                                             \
          coded[i] = (guint##bits) (delta << 1 ^ -(delta >> ((bits) -1)));                                   \
        }                                                                                                    \
    return as_deltas ? cells[0] : 0;                                                                         \
  }                                                                                                          \
                                                                                                             \
  static void decode_##bits (guint8 *restrict data, const guint64 *restrict coded, guint32 n_rows,           \
                             gboolean as_deltas, guint64 value)                                              \
  {                                                                                                          \
    guint##bits G_GNUC_MAY_ALIAS *cells = (gpointer) data;                                                   \
                                                                                                             \
    if (!as_deltas)                                                                                          \
      for (guint32 i = 0; i < n_rows; i++)                                                                   \
        cells[i] = coded[i] - 1;                                                                             \
    else                                                                                                     \
      for (guint32 i = 0; i < n_rows; i++)                                                                   \
        cells[i] = value += coded[i] >> 1 ^ -(coded[i] & 1);                                                 \
  }

DEFINE_CODING (8)
DEFINE_CODING (16)
DEFINE_CODING (32)
DEFINE_CODING (64)

static const struct
{
  guint64 (*encode) (guint64 *coded, const guint8 *cells, guint32 n_rows, gboolean as_deltas);
  void (*decode) (guint8 *cells, const guint64 *coded, guint32 n_rows, gboolean as_deltas, guint64 base);
} codings[] = {
  [1] = { encode_8, decode_8 },
  [2] = { encode_16, decode_16 },
  [4] = { encode_32, decode_32 },
  [8] = { encode_64, decode_64 },
};

static void
split_plane (guint8 *restrict plane, const guint64 *restrict coded, guint32 n_rows, guint shift)
{
  for (guint32 i = 0; i < n_rows; i++)
    plane[i] = coded[i] >> shift;
}

static void
join_planes (guint64 *restrict coded, const guint8 *restrict planes, guint32 n_rows, guint width)
{
  /* Nearly all columns are this narrow, and take one pass. */
  const guint8 *second = planes + n_rows;

  if (width == 0)
    memset (coded, 0, n_rows * sizeof *coded);
  else if (width == 1)
    for (guint32 i = 0; i < n_rows; i++)
      coded[i] = planes[i];
  else
    for (guint32 i = 0; i < n_rows; i++)
      coded[i] = (guint16) (planes[i] | second[i] << 8);
  for (guint plane = 2; plane < width; plane++)
    for (gsize i = 0; i < n_rows; i++)
      coded[i] |= (guint64) planes[(gsize) plane * n_rows + i] << plane * 8;
}

void
rs_column_pack (GByteArray *out, const guint8 *cells, guint size, guint32 n_rows, gboolean as_deltas,
                guint64 *scratch)
{
  guint64 base, used_bits = 0;
  guint width;
  gsize start;

  scratch[0] = 0;
  base = codings[size].encode (scratch, cells, n_rows, as_deltas);
  for (guint32 i = 0; i < n_rows; i++)
    used_bits |= scratch[i];
  width = used_bits == 0 ? 0 : (g_bit_storage (used_bits) + 7) / 8;

  rs_varint_append (out, width | (as_deltas ? RS_PACKED_DELTAS : 0));
  rs_varint_append (out, base);
  start = out->len;
  g_byte_array_set_size (out, start + width * n_rows);
  for (guint plane = 0; plane < width; plane++)
    split_plane (out->data + start + plane * n_rows, scratch, n_rows, plane * 8);
}

void
rs_column_unpack (guint8 *cells, guint size, guint32 n_rows, guint8 packing, guint64 base,
                  const guint8 *planes, guint64 *scratch)
{
  if (packing == RS_PACKED_DELTAS)
    {
      rs_column_fill (&(RsColumn){ .size = size, .fallback.bits = base }, cells, n_rows);
      return;
    }
  join_planes (scratch, planes, n_rows, packing & RS_PACKED_WIDTH_MASK);
  codings[size].decode (cells, scratch, n_rows, packing & RS_PACKED_DELTAS, base);
}
