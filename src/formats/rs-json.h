/* A strict pull reader for JSON that is in memory. It builds nothing: the caller asks for what it expects.
 *
 *   if (rs_json_enter_object (json))
 *     while (rs_json_next_member (json, &key))
 *       if (rs_text_is (key, "ts"))
 *         time_ns = rs_json_read_scaled (json, 3);
 *       else
 *         rs_json_skip (json);
 *
 * The first error sticks: from then on every loop ends and every read gives zero or "". So check once with
 * rs_json_check (), and use rs_json_failed () before trusting an index. */
#pragma once

#include <string.h>

#include "formats/rs-input.h"

G_BEGIN_DECLS

/* The deepest nesting that rs_json_skip () takes. A caller that recurses keeps its own count. */
#define RS_JSON_MAX_DEPTH 4096

/* No NUL follows it, and it may be invalid UTF-8, which rs_builder_intern_string () mends. */
typedef struct
{
  const char *data;
  gsize length;
} RsText;

static inline gboolean
rs_text_is (RsText text, const char *word)
{
  return text.length == strlen (word) && memcmp (text.data, word, strlen (word)) == 0;
}

typedef enum
{
  RS_JSON_INVALID, /* No value starts here; or the end, or an error. */
  RS_JSON_NULL,
  RS_JSON_BOOL,
  RS_JSON_NUMBER,
  RS_JSON_STRING,
  RS_JSON_ARRAY,
  RS_JSON_OBJECT,
} RsJsonType;

typedef struct
{
  const char *at;
  const char *start;
  const char *end;
  gboolean first; /* Nothing of the array or object just entered has been read. */
  GError *error;

  RsInput *input;
  const char *next_poll;
  GString *key_buffer;
  GString *string_buffer;
} RsJson;

/* text[size] must be a NUL. */
void rs_json_init (RsJson *self, const char *text, gsize size);
/* This one also reports progress, and fails when loading is cancelled. */
void rs_json_init_input (RsJson *self, RsInput *input);
void rs_json_clear (RsJson *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsJson, rs_json_clear)

/* ---- Errors ---- */

/* Sets the error, unless there is one, and puts the line and column before the message. */
void rs_json_fail (RsJson *self, RsFormatError code, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* Copies the error out. Text that stops early gives RS_FORMAT_ERROR_TRUNCATED. */
gboolean rs_json_check (const RsJson *self, GError **error);
/* The same, after failing if anything but white space is left. */
gboolean rs_json_finish (RsJson *self, GError **error);

static inline gboolean
rs_json_failed (const RsJson *self)
{
  return self->error != NULL;
}

/* ---- Moving about ---- */

extern const guint8 rs_json_types[256];
char rs_json_skip_space (RsJson *self);
gboolean rs_json_enter (RsJson *self, char bracket);
gboolean rs_json_next_slowly (RsJson *self, char closer);

/* The next byte that is not white space; NUL at the end. It is at self->at afterwards. */
static inline char
rs_json_peek_char (RsJson *self)
{
  return G_LIKELY ((guchar) *self->at > ' ') ? *self->at : rs_json_skip_space (self);
}

static inline RsJsonType
rs_json_peek (RsJson *self)
{
  return rs_json_types[(guchar) rs_json_peek_char (self)];
}

/* Goes to a value whose place was noted (self->at, or rs_json_skip ().data), or back to just after one. */
static inline void
rs_json_seek (RsJson *self, const char *at)
{
  if (G_UNLIKELY (self->at - at > RS_INPUT_POLL_BYTES))
    self->next_poll = at;
  if (!rs_json_failed (self))
    self->at = at;
  self->first = FALSE;
}

static inline gboolean
rs_json_enter_array (RsJson *self)
{
  if (G_UNLIKELY (*self->at != '[' || self->at >= self->next_poll))
    return rs_json_enter (self, '[');
  self->at++;
  return self->first = TRUE;
}

static inline gboolean
rs_json_enter_object (RsJson *self)
{
  return rs_json_enter (self, '{');
}

/* TRUE if a value follows, which the caller must read or skip. FALSE leaves the array. */
static inline gboolean
rs_json_next_element (RsJson *self)
{
  char next = *self->at;

  if (next == ']')
    {
      self->at++;
      return self->first = FALSE;
    }
  if (!self->first && next == ',')
    {
      self->at++;
      return TRUE;
    }
  if (self->first && (guchar) next > ' ')
    {
      self->first = FALSE;
      return TRUE;
    }
  return rs_json_next_slowly (self, ']');
}

/* Likewise for an object. The key lasts until the next key is read. */
gboolean rs_json_next_member (RsJson *self, RsText *out_key);

/* Checks and passes any value, and returns its text. */
RsText rs_json_skip (RsJson *self);
/* The same without its white space. It lasts as a string value does. */
RsText rs_json_skip_compactly (RsJson *self);

/* ---- Values. One of another type is an error. ---- */

/* Passes a null, if that is next. */
static inline gboolean
rs_json_read_null (RsJson *self)
{
  if (rs_json_peek_char (self) != 'n' || self->end - self->at < 4 || memcmp (self->at, "null", 4) != 0)
    return FALSE;
  self->at += 4;
  return TRUE;
}

gboolean rs_json_read_bool (RsJson *self);
/* Unescaped; a lone surrogate becomes U+FFFD. It lasts until the next string value is read. */
RsText rs_json_read_string (RsJson *self);
/* Correctly rounded, and always finite. */
double rs_json_read_double (RsJson *self);
/* The number times ten to the @decimals, rounded, without passing through a double: 3 turns microseconds into
 * nanoseconds. A result beyond RS_MAX_TIME is an error. */
gint64 rs_json_read_scaled (RsJson *self, int decimals);
/* A fraction is rounded. 2^63 to 2^64 wrap, so cast an address to guint64; anything larger is an error. */
gint64 rs_json_read_int (RsJson *self);
/* RS_VALUE_INTEGER if it is written as one and fits, else RS_VALUE_REAL. */
RsValueKind rs_json_read_number (RsJson *self, RsValue *out_value);

/* ---- Straight into a profile ---- */

/* A string; the text of a number or a boolean, as for an id; RS_EMPTY_STRING for null. */
RsStringIndex rs_json_read_interned (RsJson *self, RsBuilder *builder);
/* Any value, as a field holds it. Arrays and objects lose their white space. */
RsValueKind rs_json_read_value (RsJson *self, RsBuilder *builder, RsValue *out_value);

G_END_DECLS
