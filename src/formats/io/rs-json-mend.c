#include "formats/io/rs-json-mend.h"

#include "formats/io/rs-json-private.h"

typedef struct
{
  RsText text;
  const char *copied; /* What lies before it is in mended. */
  GString *mended;    /* NULL until the first flaw. */
} Mender;

/* Returns the text so far, for the caller to add what replaces the @length bytes at @at. */
static GString *
replace (Mender *self, const char *at, gsize length)
{
  if (self->mended == NULL)
    self->mended = g_string_sized_new (self->text.length + self->text.length / 16);
  g_string_append_len (self->mended, self->copied, at - self->copied);
  self->copied = at + length;
  return self->mended;
}

static gboolean
is_escape (const char *backslash)
{
  if (backslash[1] != 'u')
    return strchr ("\"\\/bfnrt", backslash[1]) != NULL;
  return g_ascii_isxdigit (backslash[2]) && g_ascii_isxdigit (backslash[3]) && g_ascii_isxdigit (backslash[4])
         && g_ascii_isxdigit (backslash[5]);
}

/* These return what follows. */
static const char *
mend_string (Mender *self, const char *at, const char *end)
{
  for (; at < end && (at = rs_json_find_special (at, end)) < end && *at != '"'; at++)
    if (*at == '\\' && is_escape (at))
      at++;
    else
      g_string_append_printf (replace (self, at, 1), "\\u%04x", *at);
  return at + 1;
}

static const char *
mend_word (Mender *self, const char *at)
{
  static const char *const words[] = { "infinity", "inf", "nan(ind)", "nan" };
  const char *word = at + (*at == '-' || *at == '+');

  for (gsize i = 0; i < G_N_ELEMENTS (words) && g_ascii_isalpha (*word); i++)
    if (g_ascii_strncasecmp (word, words[i], strlen (words[i])) == 0)
      {
        int length = (int) (word - at + strlen (words[i]));

        g_string_append_printf (replace (self, at, length), "\"%.*s\"", length, at);
        return at + length;
      }
  return at + 1;
}

GBytes *
rs_json_mend (RsText text)
{
  const char *end = text.data + text.length;
  Mender self = { text, text.data };

  for (const char *at = text.data; at < end;)
    if (*at == '"')
      at = mend_string (&self, at + 1, end);
    else if (*at == ',')
      {
        const char *next = at + 1;

        while (g_ascii_isspace (*next))
          next++;
        if (*next == ']' || *next == '}')
          g_string_append_c (replace (&self, at, 1), ' ');
        at = next;
      }
    else
      at = mend_word (&self, at);
  return self.mended != NULL ? g_string_free_to_bytes (replace (&self, end, 0)) : NULL;
}
