/* JSON's numbers. Each is scanned once into a decimal, from which integers and doubles follow exactly. */
#include "formats/io/rs-json-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* digits times ten to the exponent. */
typedef struct
{
  guint64 digits;
  int exponent;
  gboolean negative;
  gboolean plain;   /* Written without a fraction or an exponent. */
  gboolean inexact; /* Digits that did not fit were dropped. */
  const char *text;
} Decimal;

#define MAX_EXPONENT 100000

const guint64 rs_json_powers[] = {
  1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
  1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
};

/* The rare number of more than 19 digits. @end is where its digits and fraction end. */
static void
rescan_long (Decimal *decimal, const char *end)
{
  gboolean fraction = FALSE;

  decimal->digits = 0;
  decimal->exponent = 0;
  for (const char *at = decimal->text + decimal->negative; at < end; at++)
    {
      guint64 next;

      if (*at == '.')
        fraction = TRUE;
      else if (decimal->inexact || __builtin_mul_overflow (decimal->digits, 10, &next)
               || __builtin_add_overflow (next, *at - '0', &next))
        {
          decimal->inexact = TRUE;
          decimal->exponent += !fraction && decimal->exponent < MAX_EXPONENT;
        }
      else
        {
          decimal->digits = next;
          decimal->exponent -= fraction && decimal->exponent > -MAX_EXPONENT;
        }
    }
}

static const char *
scan_exponent (const char *at, Decimal *decimal)
{
  int exponent = 0;

  for (; rs_json_is_digit (*at); at++)
    exponent = MIN (exponent * 10 + (*at - '0'), MAX_EXPONENT);
  decimal->exponent += exponent;
  return at;
}

static inline const char *
scan_digits (const char *at, const char *end, guint64 *digits)
{
  while (end - at >= 8)
    {
      guint64 value;
      guint n_digits = rs_json_take_digits (at, &value);

      *digits = *digits * rs_json_powers[n_digits] + value;
      at += n_digits;
      if (n_digits < 8)
        return at;
    }
  for (; rs_json_is_digit (*at); at++)
    *digits = *digits * 10 + (*at - '0');
  return at;
}

G_GNUC_NO_INLINE static gboolean
fail_at (RsJson *self, const char *at)
{
  rs_json_fail_expecting (self, at, _ ("a number"));
  return FALSE;
}

G_ALWAYS_INLINE static inline gboolean
scan (RsJson *self, Decimal *decimal)
{
  gboolean negative = rs_json_peek_char (self) == '-';
  const char *first = self->at + negative, *at;

  *decimal = (Decimal){ .negative = negative, .plain = TRUE, .text = self->at };
  at = scan_digits (first, self->end, &decimal->digits);
  if (G_UNLIKELY (at == first || (*first == '0' && at - first > 1)))
    return fail_at (self, first);
  if (*at == '.')
    {
      const char *fraction = at + 1;

      if (G_UNLIKELY ((at = scan_digits (fraction, self->end, &decimal->digits)) == fraction))
        return fail_at (self, at);
      decimal->exponent = fraction - at;
      decimal->plain = FALSE;
    }
  if (G_UNLIKELY (at - first > 19))
    rescan_long (decimal, at);
  if (G_UNLIKELY ((*at | 0x20) == 'e'))
    {
      int sign = at[1] == '-' ? -1 : 1;

      at += 1 + (at[1] == '-' || at[1] == '+');
      if (!rs_json_is_digit (*at))
        return fail_at (self, at);
      decimal->exponent *= sign;
      at = scan_exponent (at, decimal);
      decimal->exponent *= sign;
      decimal->plain = FALSE;
    }
  self->at = at;
  return TRUE;
}

G_GNUC_NO_INLINE static int
fail_range (RsJson *self, const char *text)
{
  self->at = text;
  rs_json_fail (self, RS_FORMAT_ERROR_LIMIT, _ ("The number is too large"));
  return 0;
}

/* One division of integers gives more than 53 bits. A remainder sets the lowest, so that the conversion
 * rounds as if it had them all. */
static double
divide_exactly (guint64 digits, guint64 divisor)
{
  int shift = __builtin_clzll (digits) + 62 - __builtin_clzll (divisor);
  unsigned __int128 dividend = (unsigned __int128) digits << shift;
  guint64 quotient = dividend / divisor;

  quotient |= (unsigned __int128) quotient * divisor != dividend;
  return (double) (gint64) quotient / (double) ((guint64) 1 << (shift / 2))
         / (double) ((guint64) 1 << (shift - shift / 2));
}

static inline double
to_double (RsJson *self, const Decimal *decimal)
{
  double value;

  if (G_UNLIKELY (decimal->inexact || decimal->exponent > 0 || decimal->exponent < -RS_JSON_MAX_POWER))
    {
      value = g_ascii_strtod (decimal->text, NULL);
      return isfinite (value) ? value : fail_range (self, decimal->text);
    }
  if (decimal->exponent == 0)
    value = decimal->digits;
  else if (decimal->digits >> 53 == 0)
    value = (double) (gint64) decimal->digits / (double) rs_json_powers[-decimal->exponent];
  else
    value = divide_exactly (decimal->digits, rs_json_powers[-decimal->exponent]);
  return decimal->negative ? -value : value;
}

static inline gboolean
to_magnitude (const Decimal *decimal, int decimals, guint64 *out_magnitude)
{
  int exponent = decimal->exponent + decimals;
  guint64 unit;

  *out_magnitude = 0;
  if (exponent > RS_JSON_MAX_POWER || exponent < -RS_JSON_MAX_POWER)
    return exponent < 0 || decimal->digits == 0;
  unit = rs_json_powers[ABS (exponent)];
  if (exponent >= 0)
    return !__builtin_mul_overflow (decimal->digits, unit, out_magnitude);
  *out_magnitude = decimal->digits / unit + (decimal->digits % unit >= unit / 2);
  return TRUE;
}

double
rs_json_read_double (RsJson *self)
{
  Decimal decimal;

  return scan (self, &decimal) ? to_double (self, &decimal) : 0;
}

gint64
rs_json_read_scaled_slowly (RsJson *self, int decimals)
{
  Decimal decimal;
  guint64 magnitude;

  if (!scan (self, &decimal))
    return 0;
  if (!to_magnitude (&decimal, decimals, &magnitude) || magnitude > RS_MAX_TIME)
    return fail_range (self, decimal.text);
  return decimal.negative ? -(gint64) magnitude : (gint64) magnitude;
}

gint64
rs_json_read_int_slowly (RsJson *self)
{
  Decimal decimal;
  guint64 magnitude;

  if (!scan (self, &decimal))
    return 0;
  /* As a writer that has only doubles prints the largest 64-bit number. */
  if (G_UNLIKELY (decimal.exponent > 0) && to_double (self, &decimal) == 0x1p64)
    return (gint64) G_MAXUINT64;
  if (!to_magnitude (&decimal, 0, &magnitude) || (decimal.negative && magnitude > (guint64) G_MAXINT64 + 1))
    return fail_range (self, decimal.text);
  return (gint64) (decimal.negative ? -magnitude : magnitude);
}

RsValueKind
rs_json_read_number (RsJson *self, RsValue *out_value)
{
  Decimal decimal;

  if (!scan (self, &decimal))
    out_value->integer = 0;
  else if (decimal.plain && !decimal.inexact && decimal.digits <= (guint64) G_MAXINT64 + decimal.negative)
    out_value->integer = (gint64) (decimal.negative ? -decimal.digits : decimal.digits);
  else
    {
      out_value->real = to_double (self, &decimal);
      return RS_VALUE_REAL;
    }
  return RS_VALUE_INTEGER;
}
