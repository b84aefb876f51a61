/* String helpers for code that runs before libc and any sanitizer are set up, or in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t
rs_text_length (const char *text)
{
  size_t length = 0;

  while (text[length] != '\0')
    length++;
  return length;
}

/* What follows @prefix in @text, or NULL if it begins otherwise. */
static inline const char *
rs_text_after (const char *text, const char *prefix)
{
  for (; *prefix != '\0'; text++, prefix++)
    if (*text != *prefix)
      return NULL;
  return text;
}

static inline bool
rs_text_equal (const char *a, const char *b)
{
  const char *rest = rs_text_after (a, b);

  return rest != NULL && *rest == '\0';
}

static inline const char *
rs_text_get_file_name (const char *path)
{
  const char *name = path;

  for (; *path != '\0'; path++)
    if (*path == '/')
      name = path + 1;
  return name;
}

/* The append functions terminate the text and return the address of the terminator. */
static inline char *
rs_text_append_bounded (char *to, const char *text, size_t max_length)
{
  for (size_t i = 0; i < max_length && text[i] != '\0'; i++)
    *to++ = text[i];
  *to = '\0';
  return to;
}

static inline char *
rs_text_append (char *to, const char *text)
{
  return rs_text_append_bounded (to, text, SIZE_MAX);
}

static inline char *
rs_text_append_number (char *to, uint64_t number)
{
  char digits[21];
  char *first = &digits[20];

  *first = '\0';
  do
    *--first = '0' + number % 10;
  while ((number /= 10) != 0);
  return rs_text_append (to, first);
}

/* Moves @text past the digits. */
static inline uint64_t
rs_text_parse_number (const char **text)
{
  uint64_t number = 0;

  for (; **text >= '0' && **text <= '9'; ++*text)
    number = number * 10 + (**text - '0');
  return number;
}

/* Appends at most @max_length bytes: a longer text is cut between characters and ends in an ellipsis. */
static inline char *
rs_text_append_label (char *to, const char *text, size_t max_length)
{
  char *end = rs_text_append_bounded (to, text, max_length);

  if (text[end - to] == '\0')
    return end;
  end -= sizeof "…" - 1;
  for (int i = 0; i < 3 && (*end & 0xc0) == 0x80; i++)
    end--;
  return rs_text_append (end, "…");
}
