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

#include "formats/io/rs-input.h"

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

/* Says that nothing from @from up to here will be read again. */
void rs_json_discard (RsJson *self, const char *from);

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

/* The text that led up to a member's value once. Objects of one kind repeat it, byte for byte. */
typedef struct
{
  guint8 length; /* 0 if there is none. */
  guint8 first;
  char text[46];
} RsJsonLead;

/* As rs_json_next_member (), if the same key comes in the same way. If not, nothing is read. */
static inline gboolean
rs_json_follow_lead (RsJson *self, const RsJsonLead *lead)
{
  if (lead->length == 0 || lead->first != self->first || self->end - self->at < lead->length
      || memcmp (self->at, lead->text, lead->length) != 0)
    return FALSE;
  self->at += lead->length;
  self->first = FALSE;
  return TRUE;
}

/* rs_json_next_member (), which also notes the lead if there is a member. */
gboolean rs_json_learn_lead (RsJson *self, RsText *out_key, RsJsonLead *out_lead);

/* Checks and passes any value, and returns its text. */
RsText rs_json_skip (RsJson *self);
/* Passes a value several times faster, by counting brackets. Only for one that will be read later, which
 * checks it. Returns its place. */
const char *rs_json_postpone (RsJson *self);
/* rs_json_skip () without the white space. It lasts as a string value does. */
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
/* Passes a value of any type, and says whether it is true or 1. */
gboolean rs_json_read_flag (RsJson *self);
/* Unescaped; a lone surrogate becomes U+FFFD. It lasts until the next string value is read. */
RsText rs_json_read_string (RsJson *self);
/* Correctly rounded, and always finite. */
double rs_json_read_double (RsJson *self);

#define RS_JSON_MAX_POWER 19

/* Of ten. */
extern const guint64 rs_json_powers[RS_JSON_MAX_POWER + 1];
gint64 rs_json_read_scaled_slowly (RsJson *self, int decimals);
gint64 rs_json_read_int_slowly (RsJson *self);

/* Takes the digits among the eight bytes at @at, and returns how many they are. No branch depends on that, as
 * the lengths of a column's numbers cannot be predicted. */
static inline guint
rs_json_take_digits (const char *at, guint64 *out_value)
{
  const guint64 ones = G_GUINT64_CONSTANT (0x0101010101010101);
  guint64 word, others;
  guint n_digits;

  memcpy (&word, at, 8);
  word = GUINT64_FROM_LE (word) ^ ones * '0';
  others = ((word + ones * 0x76) | word) & ones * 0x80;
  n_digits = others != 0 ? __builtin_ctzll (others) / 8 : 8;
  word = word << (32 - n_digits * 4) << (32 - n_digits * 4);
  word = (word * 10 + (word >> 8)) & G_GUINT64_CONSTANT (0x00ff00ff00ff00ff);
  word = (word * 100 + (word >> 16)) & G_GUINT64_CONSTANT (0x0000ffff0000ffff);
  *out_value = (guint32) (word * 10000 + (word >> 32));
  return n_digits;
}

/* The length of a whole part of one to seven digits, with room to look past it; else 0. */
static inline guint
rs_json_take_short_whole (const RsJson *self, guint64 *out_value)
{
  guint n_digits = self->end - self->at >= 24 ? rs_json_take_digits (self->at, out_value) & 7 : 0;

  return ((*self->at == '0') & (n_digits > 1)) ? 0 : n_digits;
}

/* The number times ten to the @decimals, rounded, without passing through a double: 3 turns microseconds into
 * nanoseconds. A result beyond RS_MAX_TIME is an error. */
G_ALWAYS_INLINE static inline gint64
rs_json_read_scaled (RsJson *self, int decimals)
{
  guint64 whole = 0, fraction = 0;
  guint n_whole = rs_json_take_short_whole (self, &whole), n_decimals = 0;
  const char *at = self->at + n_whole;

  if (*at == '.' && n_whole > 0 && (n_decimals = rs_json_take_digits (at + 1, &fraction)) > 0)
    at += n_decimals + 1;
  if (n_whole == 0 || (guint) decimals > 7 || n_decimals > (guint) decimals || *at == '.'
      || (*at | 0x20) == 'e')
    return rs_json_read_scaled_slowly (self, decimals);
  self->at = at;
  return (gint64) (whole * rs_json_powers[decimals] + fraction * rs_json_powers[decimals - n_decimals]);
}

/* A fraction is rounded. 2^63 to 2^64 wrap, so cast an address to guint64; anything larger is an error. */
static inline gint64
rs_json_read_int (RsJson *self)
{
  guint64 value = 0;
  const char *at = self->at + rs_json_take_short_whole (self, &value);

  if (at == self->at || *at == '.' || (*at | 0x20) == 'e')
    return rs_json_read_int_slowly (self);
  self->at = at;
  return (gint64) value;
}

/* RS_VALUE_INTEGER if it is written as one and fits, else RS_VALUE_REAL. */
RsValueKind rs_json_read_number (RsJson *self, RsValue *out_value);

/* ---- Straight into a profile ---- */

/* A string; the text of a number or a boolean, as for an id; RS_EMPTY_STRING for null. */
RsStringIndex rs_json_read_interned (RsJson *self, RsBuilder *builder);
/* Any value, as a field holds it. Arrays and objects lose their white space. */
RsValueKind rs_json_read_value (RsJson *self, RsBuilder *builder, RsValue *out_value);

G_END_DECLS
