/* The structure and the strings of JSON. The NUL after the text stops every scan, so few check bounds. */
#include "formats/io/rs-json-private.h"

#include <glib/gi18n-lib.h>

const guint8 rs_json_types[256] = {
  ['n'] = RS_JSON_NULL,   ['t'] = RS_JSON_BOOL,  ['f'] = RS_JSON_BOOL,   ['-'] = RS_JSON_NUMBER,
  ['"'] = RS_JSON_STRING, ['['] = RS_JSON_ARRAY, ['{'] = RS_JSON_OBJECT, ['0' ... '9'] = RS_JSON_NUMBER,
};

void
rs_json_init (RsJson *self, const char *text, gsize size)
{
  *self = (RsJson){ .at = text, .start = text, .end = text + size, .next_poll = text + size };
}

void
rs_json_init_input (RsJson *self, RsInput *input)
{
  rs_json_init (self, input->data, input->size);
  self->input = input;
  self->next_poll = self->start;
}

void
rs_json_clear (RsJson *self)
{
  g_clear_error (&self->error);
  if (self->key_buffer != NULL)
    g_string_free (g_steal_pointer (&self->key_buffer), TRUE);
  if (self->string_buffer != NULL)
    g_string_free (g_steal_pointer (&self->string_buffer), TRUE);
}

void
rs_json_fail (RsJson *self, RsFormatError code, const char *format, ...)
{
  g_autofree char *message = NULL;
  const char *line_start = self->start;
  const char *newline;
  gsize line = 1;
  va_list arguments;

  if (rs_json_failed (self))
    return;
  for (; (newline = memchr (line_start, '\n', self->at - line_start)) != NULL; line++)
    line_start = newline + 1;
  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_set_error (&self->error, RS_FORMAT_ERROR, code, _ ("Line %zu, column %zu: %s"), line,
               (gsize) (self->at - line_start) + 1, message);
  self->at = self->end;
}

/* A word that the end of the text cuts short is truncation, not a value of the wrong type. */
static gboolean
is_cut_short (const RsJson *self, const char *at)
{
  gsize left = self->end - at;

  return left < 5 && strlen (at) == left
         && (g_str_has_prefix ("nul", at) || g_str_has_prefix ("tru", at) || g_str_has_prefix ("fals", at));
}

void
rs_json_fail_expecting (RsJson *self, const char *at, const char *what)
{
  if (rs_json_failed (self))
    return;
  self->at = at;
  if (is_cut_short (self, at))
    rs_json_fail (self, RS_FORMAT_ERROR_TRUNCATED,
                  _ ("The JSON is truncated: it ends where %s should follow"), what);
  else if (g_ascii_isgraph (*at))
    rs_json_fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("Expected %s, but found “%c”"), what, *at);
  else
    rs_json_fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("Expected %s, but found the byte 0x%02x"), what,
                  (guchar) *at);
}

gboolean
rs_json_check (const RsJson *self, GError **error)
{
  if (rs_json_failed (self))
    g_propagate_error (error, g_error_copy (self->error));
  return !rs_json_failed (self);
}

gboolean
rs_json_finish (RsJson *self, GError **error)
{
  rs_json_skip_space (self);
  if (self->at != self->end)
    rs_json_fail_expecting (self, self->at, _ ("the end of the file"));
  return rs_json_check (self, error);
}

static inline const char *
pass_space (const char *at)
{
  while ((guchar) *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
    at++;
  return at;
}

char
rs_json_skip_space (RsJson *self)
{
  self->at = pass_space (self->at);
  return *self->at;
}

gboolean
rs_json_poll (RsJson *self)
{
  RsInput *input = self->input;
  gsize offset = self->at - self->start;

  if (input == NULL || rs_json_failed (self))
    return !rs_json_failed (self);
  if (!rs_input_poll (input, offset, &self->error))
    {
      self->at = self->end;
      return FALSE;
    }
  self->end = self->start + input->size;
  self->next_poll =
      self->start + MIN (offset + RS_INPUT_POLL_BYTES, input->unpacking != NULL ? input->ready : input->size);
  return TRUE;
}

void
rs_json_discard (RsJson *self, const char *from)
{
  if (self->input != NULL && !rs_json_failed (self))
    rs_input_discard (self->input, from, self->at);
}

gboolean
rs_json_enter (RsJson *self, char bracket)
{
  if (G_UNLIKELY (rs_json_peek_char (self) != bracket))
    {
      rs_json_fail_expecting (self, self->at, bracket == '[' ? _ ("an array") : _ ("an object"));
      return FALSE;
    }
  if (G_UNLIKELY (self->at >= self->next_poll) && !rs_json_poll (self))
    return FALSE;
  self->at++;
  return self->first = TRUE;
}

gboolean
rs_json_next_slowly (RsJson *self, char closer)
{
  char next = rs_json_peek_char (self);
  gboolean first = self->first;

  self->first = FALSE;
  if (next == closer || (!first && next == ','))
    {
      self->at++;
      return next == ',';
    }
  if (first && self->at < self->end)
    return TRUE;
  rs_json_fail_expecting (self, self->at, closer == ']' ? _ ("“,” or “]”") : _ ("“,” or “}”"));
  return FALSE;
}

/* Returns how many of the four hex digits are there. */
static int
read_hex4 (const char *at, gunichar *out_unit)
{
  int n_digits = 0;

  for (*out_unit = 0; n_digits < 4 && g_ascii_isxdigit (at[n_digits]); n_digits++)
    *out_unit = *out_unit * 16 + g_ascii_xdigit_value (at[n_digits]);
  return n_digits;
}

/* @at is after the backslash. Returns what follows the escape, or NULL. */
static const char *
read_escape (RsJson *self, const char *at, gunichar *out_character)
{
  static const guchar simple[256] = { ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                      ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t' };
  gunichar low;
  int n_digits;

  if ((*out_character = simple[(guchar) *at]) != 0)
    return at + 1;
  n_digits = *at == 'u' ? read_hex4 (at + 1, out_character) : -1;
  if (n_digits < 4)
    {
      rs_json_fail_expecting (self, at + 1 + n_digits, _ ("the rest of an escape"));
      return NULL;
    }
  at += 5;
  if (*out_character >> 10 == 0x36 && at[0] == '\\' && at[1] == 'u' && read_hex4 (at + 2, &low) == 4
      && low >> 10 == 0x37)
    {
      *out_character = 0x10000 + ((*out_character & 0x3ff) << 10) + (low & 0x3ff);
      return at + 6;
    }
  if (*out_character >> 11 == 0x1b)
    *out_character = 0xfffd;
  return at;
}

/* Goes on from @at within a string, unescaping into @buffer if there is one. Returns what follows the closing
 * quote, or NULL. */
static const char *
finish_string (RsJson *self, const char *at, GString *buffer)
{
  while (at != NULL)
    {
      const char *special = rs_json_find_special (at, self->end);
      gunichar character;

      if (buffer != NULL)
        g_string_append_len (buffer, at, special - at);
      if (*special == '"')
        return special + 1;
      if (*special != '\\')
        {
          rs_json_fail_expecting (self, special, _ ("the end of a string"));
          return NULL;
        }
      at = read_escape (self, special + 1, &character);
      if (buffer != NULL)
        g_string_append_unichar (buffer, character);
    }
  return NULL;
}

static void
empty_buffer (GString **buffer)
{
  *buffer = *buffer != NULL ? g_string_truncate (*buffer, 0) : g_string_new (NULL);
}

static RsText
read_escaped (RsJson *self, GString **buffer)
{
  const char *after;

  empty_buffer (buffer);
  if ((after = finish_string (self, self->at + 1, *buffer)) == NULL)
    return (RsText){ "", 0 };
  self->at = after;
  return (RsText){ (*buffer)->str, (*buffer)->len };
}

static inline RsText
read_string (RsJson *self, GString **buffer)
{
  const char *text, *special;

  if (G_UNLIKELY (rs_json_peek_char (self) != '"'))
    {
      rs_json_fail_expecting (self, self->at, _ ("a string"));
      return (RsText){ "", 0 };
    }
  text = self->at + 1;
  special = rs_json_find_special (text, self->end);
  if (G_UNLIKELY (*special != '"'))
    return read_escaped (self, buffer);
  self->at = special + 1;
  return (RsText){ text, special - text };
}

RsText
rs_json_read_string (RsJson *self)
{
  return read_string (self, &self->string_buffer);
}

gboolean
rs_json_next_member (RsJson *self, RsText *out_key)
{
  if (!self->first && *self->at == ',')
    self->at++;
  else if (!rs_json_next_slowly (self, '}'))
    return FALSE;
  *out_key = read_string (self, &self->key_buffer);
  if (G_UNLIKELY (rs_json_peek_char (self) != ':'))
    {
      rs_json_fail_expecting (self, self->at, _ ("“:”"));
      return FALSE;
    }
  self->at++;
  return TRUE;
}

gboolean
rs_json_learn_lead (RsJson *self, RsText *out_key, RsJsonLead *out_lead)
{
  const char *start = self->at;
  gboolean first = self->first;

  if (!rs_json_next_member (self, out_key))
    return FALSE;
  out_lead->first = first;
  out_lead->length = (gsize) (self->at - start) <= sizeof out_lead->text ? self->at - start : 0;
  memcpy (out_lead->text, start, out_lead->length);
  return TRUE;
}

static inline gboolean
has_word (const RsJson *self, const char *at, const char *word)
{
  return (gsize) (self->end - at) >= strlen (word) && memcmp (at, word, strlen (word)) == 0;
}

gboolean
rs_json_read_bool (RsJson *self)
{
  gboolean value = rs_json_peek_char (self) == 't';

  if (value ? has_word (self, self->at, "true") : has_word (self, self->at, "false"))
    self->at += value ? 4 : 5;
  else
    rs_json_fail_expecting (self, self->at, _ ("true or false"));
  return value && !rs_json_failed (self);
}

static inline const char *
pass_digits (RsJson *self, const char *at)
{
  if (G_UNLIKELY (!rs_json_is_digit (*at)))
    {
      rs_json_fail_expecting (self, at, _ ("a digit"));
      return NULL;
    }
  while (rs_json_is_digit (*++at))
    ;
  return at;
}

static inline const char *
pass_number (RsJson *self, const char *at)
{
  at += *at == '-';
  at = *at == '0' ? at + 1 : pass_digits (self, at);
  if (at != NULL && *at == '.')
    at = pass_digits (self, at + 1);
  if (at != NULL && (*at | 0x20) == 'e')
    at = pass_digits (self, at + 1 + (at[1] == '+' || at[1] == '-'));
  return at;
}

/* These return what follows, or NULL after an error. */
static inline const char *
pass_scalar (RsJson *self, const char *at)
{
  if (rs_json_is_digit (*at) || *at == '-')
    return pass_number (self, at);
  if (*at == '"')
    {
      at = rs_json_find_special (at + 1, self->end);
      return *at == '"' ? at + 1 : finish_string (self, at, NULL);
    }
  if (has_word (self, at, "null") || has_word (self, at, "true"))
    return at + 4;
  if (has_word (self, at, "false"))
    return at + 5;
  rs_json_fail_expecting (self, at, _ ("a value"));
  return NULL;
}

static inline const char *
pass_key (RsJson *self, const char *at)
{
  at = pass_space (at);
  if (G_UNLIKELY (*at != '"'))
    rs_json_fail_expecting (self, at, _ ("a string"));
  else if ((at = pass_scalar (self, at)) != NULL)
    {
      at = pass_space (at);
      if (*at == ':')
        return at + 1;
      rs_json_fail_expecting (self, at, _ ("“:”"));
    }
  return NULL;
}

static const char *
pass_value (RsJson *self, const char *at)
{
  char closers[RS_JSON_MAX_DEPTH];
  guint depth = 0;

  while (at != NULL)
    {
      at = pass_space (at);
      if (*at == '[' || *at == '{')
        {
          self->at = at;
          if (G_UNLIKELY (depth == RS_JSON_MAX_DEPTH))
            rs_json_fail (self, RS_FORMAT_ERROR_LIMIT, _ ("The JSON is nested more than %d levels deep"),
                          RS_JSON_MAX_DEPTH);
          if (G_UNLIKELY (depth == RS_JSON_MAX_DEPTH || at >= self->next_poll) && !rs_json_poll (self))
            return NULL;
          closers[depth++] = *at == '[' ? ']' : '}';
          at = pass_space (at + 1);
          if (*at != closers[depth - 1])
            {
              at = closers[depth - 1] == '}' ? pass_key (self, at) : at;
              continue;
            }
        }
      else if ((at = pass_scalar (self, at)) == NULL)
        return NULL;

      for (; depth > 0 && *at != ',' && *(at = pass_space (at)) == closers[depth - 1]; depth--)
        at++;
      if (depth == 0)
        return at;
      if (G_UNLIKELY (*at != ','))
        {
          rs_json_fail_expecting (self, at, closers[depth - 1] == ']' ? _ ("“,” or “]”") : _ ("“,” or “}”"));
          return NULL;
        }
      at = closers[depth - 1] == '}' ? pass_key (self, at + 1) : at + 1;
    }
  return NULL;
}

RsText
rs_json_skip (RsJson *self)
{
  const char *start = pass_space (self->at);
  const char *after = pass_value (self, start);

  if (after == NULL)
    return (RsText){ self->end, 0 };
  self->at = after;
  return (RsText){ start, after - start };
}

gboolean
rs_json_read_flag (RsJson *self)
{
  RsText value = rs_json_skip (self);

  return rs_text_is (value, "true") || rs_text_is (value, "1");
}

RsStringIndex
rs_json_read_interned (RsJson *self, RsBuilder *builder)
{
  RsJsonType type = rs_json_peek (self);
  RsText text;

  if (rs_json_read_null (self))
    return RS_EMPTY_STRING;
  text = type == RS_JSON_NUMBER || type == RS_JSON_BOOL ? rs_json_skip (self) : rs_json_read_string (self);
  /* Some tools write every number with a point. */
  if (type == RS_JSON_NUMBER && text.length > 2 && memcmp (text.data + text.length - 2, ".0", 2) == 0)
    text.length -= 2;
  return rs_builder_intern_string (builder, text.data, text.length);
}

RsText
rs_json_skip_compactly (RsJson *self)
{
  RsText json = rs_json_skip (self);
  const char *at = json.data, *end = json.data + json.length;

  if (memchr (at, ' ', json.length) == NULL && memchr (at, '\n', json.length) == NULL)
    return json;
  empty_buffer (&self->string_buffer);
  while (at < end)
    {
      const char *run = at;

      while (at < end && (guchar) *at > ' ')
        at = *at == '"' ? finish_string (self, at + 1, NULL) ?: end : at + 1;
      g_string_append_len (self->string_buffer, run, at - run);
      while (at < end && (guchar) *at <= ' ')
        at++;
    }
  return (RsText){ self->string_buffer->str, self->string_buffer->len };
}

RsValueKind
rs_json_read_value (RsJson *self, RsBuilder *builder, RsValue *out_value)
{
  RsText text;

  switch (rs_json_peek (self))
    {
    case RS_JSON_NUMBER:
      return rs_json_read_number (self, out_value);
    case RS_JSON_STRING:
      text = rs_json_read_string (self);
      out_value->string = rs_builder_intern_string (builder, text.data, text.length);
      return RS_VALUE_STRING;
    case RS_JSON_BOOL:
      out_value->integer = rs_json_read_bool (self);
      return RS_VALUE_BOOL;
    case RS_JSON_ARRAY:
    case RS_JSON_OBJECT:
      text = rs_json_skip_compactly (self);
      out_value->string = rs_builder_intern_string (builder, text.data, text.length);
      return rs_json_failed (self) ? RS_VALUE_NULL : RS_VALUE_JSON;
    default:
      rs_json_skip (self);
      out_value->integer = 0;
      return RS_VALUE_NULL;
    }
}
