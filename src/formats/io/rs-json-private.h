/* Shared by the files that implement rs-json.h and rs-json-writer.h. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

/* Fails at @at, where @what (translated, such as "a number") should have been. */
void rs_json_fail_expecting (RsJson *self, const char *at, const char *what);

/* Reports progress. FALSE if reading has failed or is cancelled. */
gboolean rs_json_poll (RsJson *self);

static inline gboolean
rs_json_is_digit (char byte)
{
  return (guchar) (byte - '0') < 10;
}

/* The next quote, backslash or control character; *end is a NUL. Eight bytes are tested at once; of the bits
 * that the subtractions set, the lowest is always a true find. */
static inline const char *
rs_json_find_special (const char *at, const char *end)
{
  const guint64 ones = G_GUINT64_CONSTANT (0x0101010101010101);

  for (; end - at >= 8; at += 8)
    {
      guint64 word, found;

      memcpy (&word, at, 8);
      word = GUINT64_FROM_LE (word);
      found = ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones) | (word - ones * ' ');
      found &= ~word & (ones * 0x80);
      if (found != 0)
        return at + __builtin_ctzll (found) / 8;
    }
  while (*at != '"' && *at != '\\' && (guchar) *at >= ' ')
    at++;
  return at;
}

G_END_DECLS
