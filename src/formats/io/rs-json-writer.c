#include "formats/io/rs-json-writer.h"

#include <math.h>

#include "formats/io/rs-json-private.h"

#define BUFFER_SIZE (256 * 1024)
/* A comma, a sign, twenty digits, a point and an exponent fit, as does an escape. */
#define SCALAR_SIZE 48

void
rs_json_writer_init (RsJsonWriter *self, GOutputStream *stream, GCancellable *cancellable)
{
  char *buffer = g_malloc (BUFFER_SIZE);

  *self = (RsJsonWriter){
    .at = buffer, .end = buffer + BUFFER_SIZE, .buffer = buffer, .stream = stream, .cancellable = cancellable
  };
}

static void
flush (RsJsonWriter *self)
{
  if (!rs_json_writer_failed (self)
      && !g_cancellable_set_error_if_cancelled (self->cancellable, &self->error))
    g_output_stream_write_all (self->stream, self->buffer, self->at - self->buffer, NULL, self->cancellable,
                               &self->error);
  self->at = self->buffer;
}

gboolean
rs_json_writer_finish (RsJsonWriter *self, GError **error)
{
  flush (self);
  if (rs_json_writer_failed (self))
    g_propagate_error (error, g_error_copy (self->error));
  return !rs_json_writer_failed (self);
}

void
rs_json_writer_clear (RsJsonWriter *self)
{
  g_clear_error (&self->error);
  g_clear_pointer (&self->buffer, g_free);
}

static inline char *
make_room (RsJsonWriter *self)
{
  if (G_UNLIKELY (self->end - self->at < SCALAR_SIZE))
    flush (self);
  return self->at;
}

/* Returns where the value goes; the caller sets self->at. */
static inline char *
begin_value (RsJsonWriter *self)
{
  char *at = make_room (self);

  *at = ',';
  at += self->needs_comma;
  self->needs_comma = TRUE;
  return at;
}

void
rs_json_writer_append (RsJsonWriter *self, const char *text, gssize length)
{
  gsize left = length < 0 ? strlen (text) : (gsize) length;

  for (gsize room; G_UNLIKELY (left > (room = self->end - self->at)); text += room, left -= room)
    {
      self->at = mempcpy (self->at, text, room);
      flush (self);
    }
  self->at = mempcpy (self->at, text, left);
}

void
rs_json_writer_printf (RsJsonWriter *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  rs_json_writer_append (self, text, -1);
}

void
rs_json_open (RsJsonWriter *self, char bracket)
{
  self->at = begin_value (self);
  *self->at++ = bracket;
  self->needs_comma = FALSE;
}

void
rs_json_close (RsJsonWriter *self, char bracket)
{
  *make_room (self) = bracket;
  self->at++;
  self->needs_comma = TRUE;
}

static inline RsJsonWriter *
end_key (RsJsonWriter *self)
{
  *make_room (self) = ':';
  self->at++;
  self->needs_comma = FALSE;
  return self;
}

RsJsonWriter *
rs_json_key (RsJsonWriter *self, const char *key)
{
  rs_json_write_string (self, key);
  return end_key (self);
}

RsJsonWriter *
rs_json_interned_key (RsJsonWriter *self, const RsProfile *profile, RsStringIndex key)
{
  rs_json_write_interned (self, profile, key);
  return end_key (self);
}

void
rs_json_write_null (RsJsonWriter *self)
{
  self->at = mempcpy (begin_value (self), "null", 4);
}

void
rs_json_write_bool (RsJsonWriter *self, gboolean value)
{
  self->at = stpcpy (begin_value (self), value ? "true" : "false");
}

static inline int
count_digits (guint64 value)
{
  int estimate = (64 - __builtin_clzll (value | 1)) * 1233 >> 12;

  return estimate + ((value | 1) >= rs_json_powers[estimate]);
}

/* Exactly @n_digits, with leading zeros. */
static inline char *
put_digits (char *at, guint64 value, int n_digits)
{
  static const char pairs[] =
      "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
      "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
      "8081828384858687888990919293949596979899";
  int left = n_digits;

  for (; left >= 2; left -= 2, value /= 100)
    memcpy (at + left - 2, pairs + value % 100 * 2, 2);
  if (left == 1)
    *at = '0' + value;
  return at + n_digits;
}

static inline char *
begin_signed (RsJsonWriter *self, gint64 value, guint64 *out_magnitude)
{
  char *at = begin_value (self);

  *out_magnitude = value < 0 ? -(guint64) value : (guint64) value;
  *at = '-';
  return at + (value < 0);
}

void
rs_json_write_uint (RsJsonWriter *self, guint64 value)
{
  self->at = put_digits (begin_value (self), value, count_digits (value));
}

void
rs_json_write_int (RsJsonWriter *self, gint64 value)
{
  guint64 magnitude;
  char *at = begin_signed (self, value, &magnitude);

  self->at = put_digits (at, magnitude, count_digits (magnitude));
}

void
rs_json_write_scaled (RsJsonWriter *self, gint64 value, int decimals)
{
  guint64 magnitude;
  char *at = begin_signed (self, value, &magnitude);
  guint64 whole = magnitude / rs_json_powers[decimals], fraction = magnitude % rs_json_powers[decimals];

  at = put_digits (at, whole, count_digits (whole));
  if (fraction != 0)
    {
      *at = '.';
      for (at = put_digits (at + 1, fraction, decimals); at[-1] == '0'; at--)
        ;
    }
  self->at = at;
}

/* Most doubles have a short decimal form, which needs no printf. Division by a power of ten rounds correctly,
 * so it shows what a reader will get. */
static gboolean
write_short_double (RsJsonWriter *self, double value)
{
  int decimals;
  gint64 scaled;

  if (fabs (value) >= 1e15)
    return FALSE;
  decimals = value == (double) (gint64) value ? 0 : 15 - count_digits (fabs (value));
  scaled = value * (double) rs_json_powers[decimals] + copysign (0.5, value);
  if ((double) scaled / (double) rs_json_powers[decimals] != value)
    return FALSE;
  rs_json_write_scaled (self, scaled, decimals);
  return TRUE;
}

/* Seventeen digits always read back, and for values of everyday size 128 bits hold them exactly. */
static gboolean
write_long_double (RsJsonWriter *self, double value)
{
  int exponent, decimals;
  unsigned __int128 product;
  gint64 scaled;

  if (fabs (value) < 0.01 || fabs (value) >= 1e15)
    return FALSE;
  decimals = fabs (value) < 1 ? 18 : 17 - count_digits (fabs (value));
  product =
      (unsigned __int128) (guint64) (frexp (fabs (value), &exponent) * 0x1p53) * rs_json_powers[decimals];
  scaled = ((product >> (52 - exponent)) + 1) >> 1;
  rs_json_write_scaled (self, value < 0 ? -scaled : scaled, decimals);
  return TRUE;
}

void
rs_json_write_double (RsJsonWriter *self, double value)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (value))
    rs_json_write_null (self);
  else if (!write_short_double (self, value) && !write_long_double (self, value))
    rs_json_write_raw (self, g_ascii_dtostr (text, sizeof text, value));
}

static void
write_escape (RsJsonWriter *self, guchar byte)
{
  static const char letters[] = { ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't' };
  char *at = make_room (self);

  *at++ = '\\';
  if (letters[byte] != 0)
    *at++ = letters[byte];
  else
    at += g_snprintf (at, 6, "u%04x", byte);
  self->at = at;
}

static void
write_text (RsJsonWriter *self, const char *text, gsize length)
{
  const char *end = text + length;

  self->at = begin_value (self);
  *self->at++ = '"';
  for (const char *special;; text = special + 1)
    {
      special = rs_json_find_special (text, end);
      rs_json_writer_append (self, text, special - text);
      if (special == end)
        break;
      write_escape (self, *special);
    }
  *make_room (self) = '"';
  self->at++;
}

void
rs_json_write_string (RsJsonWriter *self, const char *text)
{
  write_text (self, text, strlen (text));
}

void
rs_json_write_raw (RsJsonWriter *self, const char *json)
{
  self->at = begin_value (self);
  rs_json_writer_append (self, json, -1);
}

void
rs_json_write_interned (RsJsonWriter *self, const RsProfile *profile, RsStringIndex string)
{
  write_text (self, rs_profile_get_string (profile, string), rs_profile_get_string_length (profile, string));
}

void
rs_json_write_id (RsJsonWriter *self, const RsProfile *profile, RsStringIndex id)
{
  const char *text = rs_profile_get_string (profile, id);
  const char *digits = text + (text[0] == '-');
  gsize n_digits = strspn (digits, "0123456789");

  /* More digits would not survive a reader that has only doubles. */
  if (n_digits > 0 && n_digits <= 15 && digits[n_digits] == '\0' && (digits[0] != '0' || n_digits == 1))
    rs_json_write_raw (self, text);
  else
    rs_json_write_interned (self, profile, id);
}

void
rs_json_write_value (RsJsonWriter *self, const RsProfile *profile, RsValueKind kind, RsValue value)
{
  char address[sizeof "0x" + 16];

  switch (kind)
    {
    case RS_VALUE_BOOL:
      rs_json_write_bool (self, value.integer != 0);
      break;
    case RS_VALUE_INTEGER:
      rs_json_write_int (self, value.integer);
      break;
    case RS_VALUE_REAL:
      rs_json_write_double (self, value.real);
      break;
    case RS_VALUE_STRING:
      rs_json_write_interned (self, profile, value.string);
      break;
    case RS_VALUE_ADDRESS:
      g_snprintf (address, sizeof address, RS_ADDRESS_FORMAT, value.integer);
      rs_json_write_string (self, address);
      break;
    case RS_VALUE_JSON:
      rs_json_write_raw (self, rs_profile_get_string (profile, value.string));
      break;
    default:
      rs_json_write_null (self);
    }
}
