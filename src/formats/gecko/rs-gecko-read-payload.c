/* The payloads of a Gecko profile's markers. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"

/* Of the row of a backtrace. */
#define ROW_BYTES "0123456789.,"
#define MAX_ROW_SIZE 48

void
rs_gecko_fail_fields (RsGeckoReader *self)
{
  rs_json_fail (self->json, RS_FORMAT_ERROR_LIMIT, _ ("A marker or its type has more than %d fields"),
                RS_GECKO_MAX_FIELDS);
}

static gint32
read_stack_index (RsJson *json)
{
  gint64 index = rs_json_read_null (json) ? -1 : rs_json_read_int (json);

  return CLAMP (index, -1, G_MAXINT32);
}

/* Enters an object and stops at the value of @wanted. leave_object () passes the rest. */
static gboolean
enter_member (RsJson *json, const char *wanted)
{
  RsText key;

  if (rs_json_peek (json) == RS_JSON_OBJECT && rs_json_enter_object (json))
    while (rs_json_next_member (json, &key))
      {
        if (rs_text_is (key, wanted))
          return TRUE;
        rs_json_skip (json);
      }
  return FALSE;
}

static void
leave_object (RsJson *json)
{
  RsText key;

  while (rs_json_next_member (json, &key))
    rs_json_skip (json);
}

/* A thread's backtraces are some 350 bytes each, and differ only in their one row. @start is where the one
 * that was just read begins. */
static void
learn_backtrace (RsGeckoReader *self, const char *start)
{
  static const char schema[] = "{\"schema\":{\"stack\":0,", data[] = "},\"data\":[[";
  const char *table = self->backtrace.place, *end = self->json->at, *row;

  g_string_truncate (self->backtrace_head, 0);
  if (rs_json_failed (self->json) || self->backtrace.length != 1
      || strncmp (table, schema, strlen (schema)) != 0 || (row = memchr (table, '}', end - table)) == NULL
      || strncmp (row, data, strlen (data)) != 0)
    return;
  row += strlen (data);
  g_string_append_len (self->backtrace_head, start, row - start);
  row += strspn (row, ROW_BYTES);
  g_string_append_len (g_string_truncate (self->backtrace_tail, 0), row, end - row);
  if (*row != ']')
    g_string_truncate (self->backtrace_head, 0);
}

static gboolean
follow_backtrace (RsGeckoReader *self, gint32 *out_stack)
{
  const GString *head = self->backtrace_head, *tail = self->backtrace_tail;
  RsJson *json = self->json;
  const char *row, *row_end;

  if (head->len == 0 || json->next_poll - json->at <= (gssize) (head->len + MAX_ROW_SIZE + tail->len)
      || memcmp (json->at, head->str, head->len) != 0)
    return FALSE;
  row = json->at + head->len;
  row_end = memchr (row, ']', MAX_ROW_SIZE);
  if (row_end == NULL || !g_ascii_isdigit (*row) || memcmp (row_end, tail->str, tail->len) != 0)
    return FALSE;
  rs_json_seek (json, row);
  *out_stack = read_stack_index (json);
  while (rs_json_next_element (json))
    rs_json_skip (json);
  if (json->at == row_end + 1)
    rs_json_seek (json, row_end + tail->len);
  return json->at == row_end + tail->len;
}

/* A miniature thread, whose first sample has the stack. */
static gboolean
read_backtrace (RsGeckoReader *self, gint32 *out_stack)
{
  static const RsCellColumn columns[] = { { "stack" }, { NULL } };
  const char *start = self->json->at;
  gint64 stack;

  if (follow_backtrace (self, out_stack))
    return TRUE;
  rs_json_seek (self->json, start);
  if (!enter_member (self->json, "samples") || rs_json_peek (self->json) != RS_JSON_OBJECT)
    return FALSE;
  rs_cell_table_read_rows (&self->backtrace, columns, &self->source);
  stack = rs_cell_get (&self->backtrace, 0, 0, -1);
  *out_stack = CLAMP (stack, -1, G_MAXINT32);
  leave_object (self->json);
  learn_backtrace (self, start);
  return TRUE;
}

static gboolean
read_cause (RsGeckoReader *self, gint32 *out_stack)
{
  if (!enter_member (self->json, "stack")
      || (rs_json_peek (self->json) != RS_JSON_NUMBER && rs_json_peek (self->json) != RS_JSON_NULL))
    return FALSE;
  *out_stack = read_stack_index (self->json);
  leave_object (self->json);
  return TRUE;
}

/* A `stack` or `cause` of another shape is an ordinary field: then nothing is read. */
static gboolean
try_stack (RsGeckoReader *self, gboolean is_cause, gint32 *out_stack)
{
  const char *place = self->json->at;

  if (is_cause ? read_cause (self, out_stack) : read_backtrace (self, out_stack))
    return TRUE;
  rs_json_seek (self->json, place);
  return FALSE;
}

/* Payloads repeat a few words. The builder's index of strings is too large to stay in the cache. */
static inline RsStringIndex
read_repeated_string (RsGeckoReader *self)
{
  RsText text = rs_json_read_string (self->json);
  const guchar *bytes = (const guchar *) text.data;
  RsStringIndex *recent;

  if (text.length == 0)
    return RS_EMPTY_STRING;
  recent = &self->recent_values[(text.length * 131 + bytes[0] * 37 + bytes[text.length / 2] * 7
                                 + bytes[text.length - 1])
                                % G_N_ELEMENTS (self->recent_values)];
  if (rs_profile_get_string_length (self->profile, *recent) != text.length
      || memcmp (rs_profile_get_string (self->profile, *recent), text.data, text.length) != 0)
    *recent = rs_builder_intern_string (self->builder, text.data, text.length);
  return *recent;
}

static void
read_field (RsGeckoReader *self, RsStringIndex key)
{
  RsValue value;
  RsValueKind kind = RS_VALUE_STRING;

  if (*self->json->at == '"')
    value.string = read_repeated_string (self);
  else
    kind = rs_json_read_value (self->json, self->builder, &value);
  rs_thread_add_field (&self->scratch, key, kind, value);
}

RsStringIndex
rs_gecko_intern_key (RsGeckoReader *self, RsText key)
{
  const gsize escape = strlen (RS_GECKO_KEY_ESCAPE);

  if (self->own && key.length >= escape && memcmp (key.data, RS_GECKO_KEY_ESCAPE, escape) == 0)
    key = (RsText){ key.data + escape, key.length - escape };
  return rs_builder_intern_string (self->builder, key.data, key.length);
}

/* NULL at the end of the payload. */
static inline const RsGeckoKey *
next_key (RsGeckoReader *self, RsStringIndex type, guint position)
{
  RsGeckoKey *key =
      &self->keys[(type * 0x9e3779b1u / (G_MAXUINT32 / RS_GECKO_N_KEYS) + position) % RS_GECKO_N_KEYS];
  RsText text;

  if (*self->json->at != '}' && rs_json_follow_lead (self->json, &key->lead))
    return key;
  if (!rs_json_learn_lead (self->json, &text, &key->lead))
    return NULL;
  key->key = rs_gecko_intern_key (self, text);
  key->role = rs_text_is (text, "type")                       ? RS_GECKO_KEY_TYPE
              : rs_text_is (text, "stack")                    ? RS_GECKO_KEY_STACK
              : self->processed && rs_text_is (text, "cause") ? RS_GECKO_KEY_CAUSE
                                                              : RS_GECKO_KEY_FIELD;
  return key;
}

gint64
rs_gecko_read_payload (gpointer reader)
{
  RsGeckoReader *self = reader;
  RsJson *json = self->json;
  RsGeckoPayload payload = { .first_field = self->scratch.fields.rows.length, .stack = -1 };
  const RsGeckoKey *key;

  if (rs_json_peek (json) != RS_JSON_OBJECT)
    {
      rs_json_skip (json);
      return RS_CELL_NULL;
    }
  rs_json_enter_object (json);
  for (guint position = 0; (key = next_key (self, payload.type, position)) != NULL; position++)
    if (key->role == RS_GECKO_KEY_TYPE && rs_json_peek (json) == RS_JSON_STRING)
      payload.type = read_repeated_string (self);
    else if (key->role <= RS_GECKO_KEY_TYPE
             || !try_stack (self, key->role == RS_GECKO_KEY_CAUSE, &payload.stack))
      {
        read_field (self, key->key);
        if (++payload.n_fields > RS_GECKO_MAX_FIELDS && !self->own)
          rs_gecko_fail_fields (self);
      }
  if (self->scratch.fields.rows.length > RS_MAX_ROWS)
    rs_gecko_fail_fields (self);
  g_array_append_val (self->payloads, payload);
  return self->payloads->len - 1;
}

static guint32
find_key (const RsFieldTable *fields, const RsGeckoPayload *payload, RsStringIndex key)
{
  for (guint32 field = payload->first_field; field < payload->first_field + payload->n_fields; field++)
    if (fields->key[field] == key)
      return field;
  return RS_NONE;
}

guint32
rs_gecko_find_field (const RsGeckoReader *self, const RsGeckoPayload *payload, RsGeckoWord key)
{
  return find_key (&self->scratch.fields, payload, self->words[key]);
}

static const RsGeckoSpecialField *
find_special (const GArray *specials, RsStringIndex key)
{
  for (guint i = 0; specials != NULL && i < specials->len; i++)
    if (g_array_index (specials, RsGeckoSpecialField, i).key == key)
      return &g_array_index (specials, RsGeckoSpecialField, i);
  return NULL;
}

static RsValueKind
convert_number (RsGeckoReader *self, const GArray *specials, RsStringIndex key, RsValueKind kind,
                RsValue *value)
{
  const RsGeckoSpecialField *special = find_special (specials, key);

  if (special != NULL && !special->is_time)
    {
      gint64 index = kind == RS_VALUE_INTEGER ? value->integer : (gint64) CLAMP (value->real, -1, RS_NONE);

      value->string = rs_gecko_get_string (self, &self->markers, index);
      return RS_VALUE_STRING;
    }
  if (self->scope.offset_ns == 0
      || (special == NULL && key != self->words[RS_WORD_START_TIME] && key != self->words[RS_WORD_END_TIME]))
    return kind;
  value->real = (kind == RS_VALUE_REAL ? value->real : (double) value->integer)
                + (double) self->scope.offset_ns / RS_NS_PER_MS;
  return RS_VALUE_REAL;
}

/* Newer files give a screenshot's size as one object. The model has the two fields of the versions written.
 */
static void
add_window_size (RsGeckoReader *self, RsThread *thread, RsStringIndex size)
{
  g_autofree char *text = g_strdup (rs_profile_get_string (self->profile, size));
  g_auto (RsJson) json;
  RsValue value;
  RsText key;

  rs_json_init (&json, text, strlen (text));
  rs_json_enter_object (&json);
  while (rs_json_next_member (&json, &key))
    if ((rs_text_is (key, "width") || rs_text_is (key, "height")) && rs_json_peek (&json) == RS_JSON_NUMBER)
      {
        RsValueKind kind = rs_json_read_number (&json, &value);

        rs_thread_add_field (
            thread,
            rs_builder_intern_string (self->builder, *key.data == 'w' ? "windowWidth" : "windowHeight", -1),
            kind, value);
      }
    else
      rs_json_skip (&json);
}

void
rs_gecko_add_fields (RsGeckoReader *self, RsThread *thread, const RsGeckoPayload *payload,
                     const RsGeckoPayload *newer)
{
  const RsFieldTable *fields = &self->scratch.fields;
  const GArray *specials;

  if (payload->n_fields == 0)
    return;
  specials = g_hash_table_lookup (self->special_fields, GUINT_TO_POINTER (payload->type));
  for (guint32 field = payload->first_field; field < payload->first_field + payload->n_fields; field++)
    {
      RsStringIndex key = fields->key[field];
      RsValueKind kind = fields->kind[field];
      RsValue value = fields->value[field];

      if (newer != NULL && find_key (fields, newer, key) != RS_NONE)
        continue;
      if (kind == RS_VALUE_INTEGER || kind == RS_VALUE_REAL)
        kind = convert_number (self, specials, key, kind, &value);
      if (G_UNLIKELY (key == self->words[RS_WORD_WINDOW_SIZE]) && kind == RS_VALUE_JSON
          && payload->type == self->words[RS_WORD_SCREENSHOT] && !self->own)
        add_window_size (self, thread, value.string);
      else
        rs_thread_add_field (thread, key, kind, value);
    }
}
