/* A buffered writer of JSON, and of plain text. It sets the commas; the caller keeps the nesting right.
 *
 * The first error sticks, and what follows is dropped. A long loop may ask rs_json_writer_failed () to stop
 * early; rs_json_writer_finish () reports it. */
#pragma once

#include <string.h>

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct
{
  char *at;
  char *end;
  gboolean needs_comma;
  GError *error;

  char *buffer;
  GOutputStream *stream;
  GCancellable *cancellable;
} RsJsonWriter;

void rs_json_writer_init (RsJsonWriter *self, GOutputStream *stream, GCancellable *cancellable);
/* Writes out what is buffered. The stream stays open. */
gboolean rs_json_writer_finish (RsJsonWriter *self, GError **error);
void rs_json_writer_clear (RsJsonWriter *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsJsonWriter, rs_json_writer_clear)

static inline gboolean
rs_json_writer_failed (const RsJsonWriter *self)
{
  return self->error != NULL;
}

/* ---- Text as it is, with no comma. A negative @length means up to a NUL. ---- */

void rs_json_writer_append (RsJsonWriter *self, const char *text, gssize length);
/* Floating-point conversions follow the locale: avoid them. */
void rs_json_writer_printf (RsJsonWriter *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* ---- JSON ---- */

/* @bracket is one of "[{", or of "]}". */
void rs_json_open (RsJsonWriter *self, char bracket);
void rs_json_close (RsJsonWriter *self, char bracket);
/* Returns @self, so that a member is one line: rs_json_write_int (rs_json_key (out, "pid"), pid). */
RsJsonWriter *rs_json_key (RsJsonWriter *self, const char *key);
RsJsonWriter *rs_json_interned_key (RsJsonWriter *self, const RsProfile *profile, RsStringIndex key);

void rs_json_write_null (RsJsonWriter *self);
void rs_json_write_bool (RsJsonWriter *self, gboolean value);
void rs_json_write_int (RsJsonWriter *self, gint64 value);
void rs_json_write_uint (RsJsonWriter *self, guint64 value);
/* It reads back as the same double. What is not finite becomes null. */
void rs_json_write_double (RsJsonWriter *self, double value);
/* Exactly @value divided by ten to the @decimals, which is at most 18: 6 turns nanoseconds into milliseconds.
 */
void rs_json_write_scaled (RsJsonWriter *self, gint64 value, int decimals);
/* @text must be valid UTF-8, as a profile's strings are. */
void rs_json_write_string (RsJsonWriter *self, const char *text);
/* A value that is JSON already. */
void rs_json_write_raw (RsJsonWriter *self, const char *json);

void rs_json_write_interned (RsJsonWriter *self, const RsProfile *profile, RsStringIndex string);
/* A pid or tid: a number if its text is one, else a string. */
void rs_json_write_id (RsJsonWriter *self, const RsProfile *profile, RsStringIndex id);
void rs_json_write_value (RsJsonWriter *self, const RsProfile *profile, RsValueKind kind, RsValue value);

G_END_DECLS
