/* The string table. */
#include "model/profile/rs-builder-private.h"

#include <glib/gi18n.h>
#include <string.h>

static Key
load_string (const RsProfile *profile, guint32 row, const Key *like)
{
  return (
      Key){ .text = { rs_profile_get_string (profile, row), rs_profile_get_string_length (profile, row) } };
}

static guint32
hash_string (const Key *key)
{
  return rs_hash_bytes (key->text.text, key->text.length);
}

static gboolean
string_equal (gconstpointer key, guint32 row, gconstpointer profile)
{
  const Text *text = key;

  return rs_profile_get_string_length (profile, row) == text->length
         && memcmp (rs_profile_get_string (profile, row), text->text, text->length) == 0;
}

static RsStringIndex
refuse_string (RsBuilder *self, const char *cause)
{
  self->text_error = cause;
  return RS_EMPTY_STRING;
}

static RsStringIndex
add_string (RsBuilder *self, const char *text, gsize length)
{
  RsTextTable *table = &self->profile.text;
  gsize own_offset = (guintptr) text - (guintptr) table->byte;
  RsStringIndex row;

  if (length >= RS_MAX_ROWS - table->rows.length)
    return refuse_string (self, N_ ("The profile has more than 2 GB of distinct text"));
  if (!rs_table_try_reserve (&table->rows, &rs_text_layout, length + 1)
      || !rs_table_try_reserve (&self->profile.strings.rows, &rs_string_layout, 1))
    return refuse_string (self, N_ ("There is not enough memory for the profile’s text"));
  if (own_offset < table->rows.length) /* The text lies within the builder's own strings, which may have just
                                          been reallocated. */
    text = table->byte + own_offset;

  row = rs_table_append (&self->profile.strings.rows, &rs_string_layout);
  self->profile.strings.offset[row] = table->rows.length;
  memcpy (table->byte + table->rows.length, text, length);
  table->rows.length += length + 1;
  table->byte[table->rows.length - 1] = '\0';
  return row;
}

RsStringIndex
rs_builder_intern_string (RsBuilder *self, const char *text, gssize length)
{
  Text key;
  RsStringIndex row;

  if (text == NULL)
    return RS_EMPTY_STRING;
  key = (Text){ text, length < 0 ? strlen (text) : (gsize) length };
  row = find_row (self, INDEX_STRINGS, &self->profile.strings.rows,
                  (KeyType){ load_string, hash_string, string_equal }, (Key){ .text = key });
  if (row != RS_NONE)
    return row;
  if (!g_utf8_validate_len (text, key.length, NULL))
    {
      g_autofree char *valid = g_utf8_make_valid (text, key.length);

      return rs_builder_intern_string (self, valid, -1);
    }
  return add_string (self, text, key.length);
}

RsStringIndex
rs_builder_intern_printf (RsBuilder *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return rs_builder_intern_string (self, text, -1);
}
