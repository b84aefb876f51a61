/* The members of one trace event. */
#include "formats/chrome/rs-chrome-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"

/* Joining compares every key with every other, so it only drops repeats from payloads of a usual size. */
#define MAX_COMPARED_FIELDS 64
/* A time that is NaN or infinite. */
#define NO_NUMBER (RS_NO_TIME + 1)

/* Hermes, for one, puts its numbers in quotes. Others do so to keep nanoseconds that a double would lose. */
static gint64
read_quoted_time (RsJson *json)
{
  RsText text = rs_text_trim (rs_json_read_string (json));
  g_autofree char *digits = g_strndup (text.data, text.length);
  g_auto (RsJson) number;
  gint64 time_ns;
  double value;
  char *end;

  rs_json_init (&number, digits, strlen (digits));
  time_ns = rs_json_read_scaled (&number, 3);
  if (rs_json_finish (&number, NULL))
    return time_ns;
  /* Such as "007" or ".5", which are no numbers in JSON. */
  value = g_ascii_strtod (digits, &end);
  if (end == digits || *end != '\0' || (isfinite (value) && fabs (value) > (double) RS_MAX_TIME / 1001))
    rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("Expected a number in range"));
  else if (isfinite (value))
    return llround (value * RS_NS_PER_US);
  return NO_NUMBER;
}

static gint64
read_time (RsJson *json)
{
  switch (rs_json_peek (json))
    {
    case RS_JSON_STRING:
      return read_quoted_time (json);
    case RS_JSON_NULL:
      rs_json_skip (json);
      return RS_NO_TIME;
    default:
      return rs_json_read_scaled (json, 3);
    }
}

static double
read_weight (RsJson *json)
{
  gboolean is_quoted = rs_json_peek (json) == RS_JSON_STRING;
  RsText text = is_quoted ? rs_json_read_string (json) : rs_json_skip (json);
  g_autofree char *digits = g_strndup (text.data, text.length);
  char *end;
  double weight = g_ascii_strtod (digits, &end);

  if (end > digits && *end == '\0' && isfinite (weight))
    return CLAMP (weight, -RS_MAX_IMPORTED_WEIGHT, RS_MAX_IMPORTED_WEIGHT);
  rs_json_fail (json, RS_FORMAT_ERROR_CORRUPT, _ ("Expected a number in range"));
  return 0;
}

static RsStringIndex
read_id (RsChrome *self, RsChromeIds *recent, guint which)
{
  RsJson *json = &self->json;
  RsText *text = &recent->text[which];
  const char *start;

  /* The remembered text includes the byte after its value, so a longer value with the same prefix cannot
   * match. */
  rs_json_peek_char (json);
  start = json->at;
  if (text->length > 0 && (gsize) (json->end - start) >= text->length
      && memcmp (start, text->data, text->length) == 0)
    rs_json_seek (json, start + text->length - 1);
  else
    {
      recent->string[which] = rs_json_read_interned (json, self->builder);
      *text = rs_text_between (start, json->at < json->end ? json->at + 1 : start);
    }
  return recent->string[which];
}

static void
read_id2 (RsChrome *self, RsChromeEvent *event)
{
  RsText key;

  rs_json_enter_object (&self->json);
  while (rs_json_next_member (&self->json, &key))
    {
      event->id_is_local = rs_text_is (key, "local");
      event->id_is_global = rs_text_is (key, "global");
      event->id = rs_json_read_interned (&self->json, self->builder);
    }
}

static void
parse_rare_member (RsChrome *self, RsText key, RsChromeEvent *event)
{
  RsJson *json = &self->json;

  if (rs_json_read_null (json))
    return;
  if (rs_text_is (key, "id"))
    event->id = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "id2"))
    read_id2 (self, event);
  else if (rs_text_is (key, "scope"))
    event->id_scope = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "bind_id"))
    event->bind_id = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "flow_in"))
    event->flows_in = rs_json_read_flag (json);
  else if (rs_text_is (key, "flow_out"))
    event->flows_out = rs_json_read_flag (json);
  else if (rs_text_is (key, "sf"))
    event->stack_frame = rs_json_read_interned (json, self->builder);
  else if (rs_text_is (key, "weight"))
    event->weight = read_weight (json);
  else
    rs_json_skip (json);
}

void
rs_chrome_parse_event (RsChrome *self, RsChromeIds *recent, RsChromeEvent *out, RsStringIndex out_ids[2])
{
  RsJson *json = &self->json;
  RsText key, text;

  *out = (RsChromeEvent){ .time_ns = RS_NO_TIME, .duration_ns = RS_NO_TIME, .weight = 1 };
  out_ids[0] = out_ids[1] = RS_EMPTY_STRING;
  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "ts"))
      out->time_ns = read_time (json);
    else if (rs_text_is (key, "ph"))
      {
        text = rs_json_read_string (json);
        out->phase = text.length > 0 ? *text.data : '\0';
      }
    else if (rs_text_is (key, "pid"))
      out_ids[0] = read_id (self, recent, 0);
    else if (rs_text_is (key, "tid"))
      out_ids[1] = read_id (self, recent, 1);
    else if (rs_text_is (key, "name"))
      out->name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "cat"))
      out->category_name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "dur"))
      out->duration_ns = read_time (json);
    else if (rs_text_is (key, "args"))
      {
        text = rs_json_skip (json);
        out->args = text.length > 2 && *text.data == '{' ? text.data : NULL;
      }
    else
      parse_rare_member (self, key, out);
  if (out->time_ns == NO_NUMBER || out->duration_ns == NO_NUMBER)
    out->time_ns = RS_NO_TIME;
}

RsChromeArgs
rs_chrome_read_args (RsChrome *self, const RsChromeEvent *event)
{
  RsJson *json = &self->json;
  RsThread *thread = event->track->thread;
  guint32 first = thread->fields.rows.length;
  const char *after = json->at;
  RsText key;

  if (event->args == NULL)
    return (RsChromeArgs){ 0, 0 };
  rs_json_seek (json, event->args);
  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    {
      RsStringIndex name = rs_builder_intern_string (self->builder, key.data, key.length);
      RsValue value = { 0 };
      RsValueKind kind = rs_json_read_value (json, self->builder, &value);

      rs_thread_add_field (thread, name, kind, value);
    }
  rs_json_seek (json, after);
  if (thread->fields.rows.length == first)
    return (RsChromeArgs){ 0, 0 };
  return (RsChromeArgs){ first, thread->fields.rows.length - first };
}

static gboolean
has_key (const RsFieldTable *fields, RsChromeArgs args, RsStringIndex key)
{
  for (guint32 i = 0; i < MIN (args.length, MAX_COMPARED_FIELDS); i++)
    if (fields->key[args.first + i] == key)
      return TRUE;
  return FALSE;
}

static void
copy_field (RsThread *thread, const RsFieldTable *fields, guint32 row)
{
  rs_thread_add_field (thread, fields->key[row], fields->kind[row], fields->value[row]);
}

RsChromeArgs
rs_chrome_join_args (RsThread *thread, RsChromeArgs first, const RsThread *second_thread, RsChromeArgs second)
{
  guint32 start = thread->fields.rows.length;

  if (second.length == 0)
    return first;
  if (first.length == 0 && second_thread == thread)
    return second;
  for (guint32 i = first.first; i < first.first + first.length; i++)
    if (!has_key (&second_thread->fields, second, thread->fields.key[i]))
      copy_field (thread, &thread->fields, i);
  for (guint32 i = second.first; i < second.first + second.length; i++)
    copy_field (thread, &second_thread->fields, i);
  return (RsChromeArgs){ start, thread->fields.rows.length - start };
}
