/* JSLB: a processed profile cut into slabs, each JSON or an array of numbers. The JSON slabs are put together
 * into one text; references to the others stay in it, and are followed as columns are read. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"

#define HEADER_SIZE 20
#define ENTRY_SIZE 12
#define MAX_NESTING 16
/* A slab may serve several columns, but a small file must not stand for a huge one. */
#define MAX_USES 8

typedef enum
{
  SLAB_I8,
  SLAB_U8,
  SLAB_I16,
  SLAB_U16,
  SLAB_I32,
  SLAB_U32,
  SLAB_F32,
  SLAB_F64,
  SLAB_I64,
  SLAB_U64,
  SLAB_JSON,
} SlabType;

static const guint8 item_sizes[] = { 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 1 };

struct RsSlabs
{
  const RsInput *file;
  guint32 n_slabs;
  gint64 bytes_left;
};

static guint64
load_le (const char *bytes, gsize size)
{
  guint64 value = 0;

  memcpy (&value, bytes, size);
  return GUINT64_FROM_LE (value);
}

RsValueKind
rs_slab_get (const RsSlab *self, guint32 index, RsValue *out_value)
{
  guint size = item_sizes[self->type], unused_bits = 64 - size * 8;
  guint64 bits = load_le (self->data + (gsize) index * size, size);
  union
  {
    guint32 bits;
    float real;
  } narrow = { bits };

  out_value->integer = (gint64) bits;
  if (self->type == SLAB_F32)
    out_value->real = narrow.real;
  else if (self->type == SLAB_I8 || self->type == SLAB_I16 || self->type == SLAB_I32)
    out_value->integer = (gint64) (bits << unused_bits) >> unused_bits;
  return self->type == SLAB_F32 || self->type == SLAB_F64 ? RS_VALUE_REAL : RS_VALUE_INTEGER;
}

static gboolean
find_slab (const RsSlabs *self, guint64 index, RsSlab *out_slab, GError **error)
{
  const char *entry;
  guint64 type, offset, size;

  if (index >= self->n_slabs)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("There is no slab %zu"),
                   (gsize) index);
      return FALSE;
    }
  entry = self->file->data + HEADER_SIZE + index * ENTRY_SIZE;
  type = load_le (entry, 4);
  offset = load_le (entry + 4, 4);
  size = load_le (entry + 8, 4);
  if (type > SLAB_JSON)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("Slab %zu has an unknown type"),
                 (gsize) index);
  else if (offset + size > self->file->size)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                 _ ("The file is truncated: slab %zu reaches past its end"), (gsize) index);
  else
    {
      *out_slab = (RsSlab){ self->file->data + offset, type, size / item_sizes[type] };
      return TRUE;
    }
  return FALSE;
}

static gboolean
use_slab (RsSlabs *self, const RsSlab *slab, guint depth, GError **error)
{
  self->bytes_left -= (gint64) slab->length * item_sizes[slab->type] + 1;
  if (self->bytes_left >= 0 && depth <= MAX_NESTING)
    return TRUE;
  g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                       _ ("The slabs refer to each other in a circle, or too many times"));
  return FALSE;
}

RsSlab
rs_slabs_follow (RsSlabs *self, RsJson *json)
{
  g_autoptr (GError) error = NULL;
  gint64 index = -1;
  RsSlab slab;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "$s"))
      index = rs_json_read_int (json);
    else
      rs_json_skip (json);
  if (find_slab (self, index, &slab, &error) && use_slab (self, &slab, 0, &error))
    return slab;
  rs_json_fail (json, error->code, "%s", error->message);
  return (RsSlab){ 0 };
}

static const char *
pass_token (const char *at, const char *end, const char *token)
{
  while (at != NULL && at < end && g_ascii_isspace (*at))
    at++;
  if (at == NULL || (gsize) (end - at) < strlen (token) || memcmp (at, token, strlen (token)) != 0)
    return NULL;
  return at + strlen (token);
}

/* What follows a reference that begins at @brace, or NULL. No string can hold one: its quotes would be
 * escaped. */
static const char *
pass_reference (const char *brace, const char *end, guint64 *out_index)
{
  const char *at = pass_token (pass_token (pass_token (brace + 1, end, "\"$s\""), end, ":"), end, "");

  for (*out_index = 0; at != NULL && at < end && g_ascii_isdigit (*at) && *out_index <= G_MAXUINT32; at++)
    *out_index = *out_index * 10 + (*at - '0');
  return pass_token (at, end, "}");
}

static gboolean
append_expanded (RsSlabs *self, GString *text, const RsSlab *slab, guint depth, GError **error)
{
  const char *copied = slab->data, *end = slab->data + slab->length;

  if (!use_slab (self, slab, depth, error))
    return FALSE;
  for (const char *at = copied; (at = memchr (at, '{', end - at)) != NULL; at++)
    {
      guint64 index;
      const char *after = pass_reference (at, end, &index);
      RsSlab inner;

      if (after != NULL && !find_slab (self, index, &inner, error))
        return FALSE;
      if (after == NULL || inner.type != SLAB_JSON)
        continue;
      g_string_append_len (text, copied, at - copied);
      copied = after;
      if (!append_expanded (self, text, &inner, depth + 1, error))
        return FALSE;
    }
  g_string_append_len (text, copied, end - copied);
  return TRUE;
}

gboolean
rs_jslb_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  RsSlabs slabs = { input, .bytes_left = (gint64) input->size * MAX_USES };
  RsInput expanded = { .options = input->options, .progress_from = input->progress_from };
  RsSlab root;

  if (input->size < HEADER_SIZE
      || (slabs.n_slabs = load_le (input->data + 12, 4)) > (input->size - HEADER_SIZE) / ENTRY_SIZE)
    {
      g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED,
                           _ ("The file is truncated: it ends within its list of slabs"));
      return FALSE;
    }
  if (load_le (input->data + 8, 4) != 1)
    {
      g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_VERSION, _ ("JSLB version %u is not known"),
                   (guint) load_le (input->data + 8, 4));
      return FALSE;
    }
  if (!find_slab (&slabs, load_le (input->data + 16, 4), &root, error)
      || !append_expanded (&slabs, text, &root, 0, error))
    return FALSE;
  expanded.data = text->str;
  expanded.size = text->len;
  return rs_gecko_read_with_slabs (&expanded, &slabs, builder, error);
}
