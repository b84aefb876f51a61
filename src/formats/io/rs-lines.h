/* Taking text apart, for the formats that have a record a line. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

static inline RsText
rs_text_between (const char *start, const char *end)
{
  return (RsText){ start, end - start };
}

static inline const char *
rs_text_end (RsText text)
{
  return text.data + text.length;
}

static inline gboolean
rs_is_blank (char c)
{
  return c == ' ' || c == '\t' || c == '\r';
}

static inline RsText
rs_text_trim_end (RsText text)
{
  while (text.length > 0 && rs_is_blank (text.data[text.length - 1]))
    text.length--;
  return text;
}

static inline RsText
rs_text_trim (RsText text)
{
  while (text.length > 0 && rs_is_blank (*text.data))
    text = (RsText){ text.data + 1, text.length - 1 };
  return rs_text_trim_end (text);
}

static inline gboolean
rs_text_has_prefix (RsText text, const char *prefix)
{
  return text.length >= strlen (prefix) && memcmp (text.data, prefix, strlen (prefix)) == 0;
}

static inline gboolean
rs_text_has_suffix (RsText text, const char *suffix)
{
  gsize length = strlen (suffix);

  return text.length >= length && memcmp (rs_text_end (text) - length, suffix, length) == 0;
}

static inline gboolean
rs_text_equal (RsText a, RsText b)
{
  return a.length == b.length && (a.length == 0 || memcmp (a.data, b.data, a.length) == 0);
}

/* Removes the last word from @text and returns it. It is empty if there is none. */
static inline RsText
rs_text_take_last_word (RsText *text)
{
  RsText rest = rs_text_trim_end (*text);
  const char *end = rs_text_end (rest);

  while (rest.length > 0 && !rs_is_blank (rest.data[rest.length - 1]))
    rest.length--;
  *text = rest;
  return rs_text_between (rs_text_end (rest), end);
}

/* Likewise the first. */
static inline RsText
rs_text_take_word (RsText *text)
{
  const char *end = rs_text_end (*text);
  const char *start = text->data;
  const char *at;

  while (start < end && rs_is_blank (*start))
    start++;
  for (at = start; at < end && !rs_is_blank (*at);)
    at++;
  *text = rs_text_between (at, end);
  return rs_text_between (start, at);
}

/* Removes the first line from @text. The line has no white space at its end, so none of CRLF is left. */
static inline gboolean
rs_text_take_line (RsText *text, RsText *out_line)
{
  const char *end = rs_text_end (*text);
  const char *newline;

  if (text->length == 0)
    return FALSE;
  newline = memchr (text->data, '\n', text->length);
  *out_line = rs_text_trim_end (rs_text_between (text->data, newline != NULL ? newline : end));
  *text = rs_text_between (newline != NULL ? newline + 1 : end, end);
  return TRUE;
}

/* Not so for binary data, nor for lines that end in CR alone, which would pass for one line. */
static inline gboolean
rs_text_is_one_line (RsText line)
{
  return memchr (line.data, '\0', line.length) == NULL && memchr (line.data, '\r', line.length) == NULL;
}

/* rs_input_poll (), as often as it asks to be called. @next_poll starts at 0. */
static inline gboolean
rs_input_poll_at (RsInput *input, const char *at, gsize *next_poll, GError **error)
{
  gsize offset = at - input->data;

  if (G_LIKELY (offset < *next_poll))
    return TRUE;
  *next_poll = offset + RS_INPUT_POLL_BYTES;
  return rs_input_poll (input, offset, error);
}

G_END_DECLS
