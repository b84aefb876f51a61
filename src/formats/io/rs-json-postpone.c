/* Finds the end of an array or object without checking what is in it, 64 bytes at a time. */
#include "formats/io/rs-json-private.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define BLOCK_SIZE 64

typedef struct
{
  gsize depth;
  gboolean in_string;
} Nesting;

/* A bit for each byte of the block that equals @byte once @ignored bits are set in it. */
static inline guint64
find_bytes (const char *block, char byte, char ignored)
{
  guint64 found = 0;

#ifdef __SSE2__
#pragma GCC unroll 4
  for (guint i = 0; i < BLOCK_SIZE; i += 16)
    {
      __m128i bytes = _mm_or_si128 (_mm_loadu_si128 ((const __m128i *) (block + i)), _mm_set1_epi8 (ignored));

      found |= (guint64) _mm_movemask_epi8 (_mm_cmpeq_epi8 (bytes, _mm_set1_epi8 (byte))) << i;
    }
#else
  for (guint i = 0; i < BLOCK_SIZE; i++)
    found |= (guint64) ((block[i] | ignored) == byte) << i;
#endif
  return found;
}

/* FALSE, with nothing changed, if the block has an escape or may hold the end. */
static inline gboolean
pass_block (Nesting *nesting, const char *block)
{
  guint64 quoted = find_bytes (block, '"', 0), brackets, closers;
  gsize depth = nesting->depth;

  if (find_bytes (block, '\\', 0) != 0)
    return FALSE;
    /* Each bit becomes the parity of the quotes up to it. */
#pragma GCC unroll 6
  for (guint shift = 1; shift < BLOCK_SIZE; shift *= 2)
    quoted ^= quoted << shift;
  quoted ^= -(guint64) nesting->in_string;

  /* '[' and '{' differ in one bit, so one comparison finds both. */
  closers = find_bytes (block, '}', 0x20);
  for (brackets = (find_bytes (block, '{', 0x20) | closers) & ~quoted; brackets != 0;
       brackets &= brackets - 1)
    if ((depth += closers & brackets & -brackets ? -1 : 1) == 0)
      return FALSE;
  *nesting = (Nesting){ depth, quoted >> 63 };
  return TRUE;
}

static const char *
pass_bytes (Nesting *nesting, const char *at, const char *stop)
{
  for (; at < stop && nesting->depth > 0; at++)
    if (*at == '"')
      nesting->in_string = !nesting->in_string;
    else if (nesting->in_string)
      at += *at == '\\' && at[1] != '\0';
    else
      nesting->depth += ((*at | 0x20) == '{') - ((*at | 0x20) == '}');
  return at;
}

const char *
rs_json_postpone (RsJson *self)
{
  RsJsonType type = rs_json_peek (self);
  const char *start = self->at, *at = start + 1;
  Nesting nesting = { type == RS_JSON_ARRAY || type == RS_JSON_OBJECT };

  if (nesting.depth == 0)
    return rs_json_skip (self).data;
  while (nesting.depth > 0 && at < self->end)
    {
      if (self->end - at >= BLOCK_SIZE && pass_block (&nesting, at))
        at += BLOCK_SIZE;
      else
        at = pass_bytes (&nesting, at, at + MIN (self->end - at, BLOCK_SIZE));
      self->at = at;
      if (G_UNLIKELY (at >= self->next_poll) && !rs_json_poll (self))
        return self->end;
    }
  if (nesting.depth == 0)
    return start;
  /* The value is not closed. Parsing it in full gives the right error. */
  rs_json_seek (self, start);
  return rs_json_skip (self).data;
}
