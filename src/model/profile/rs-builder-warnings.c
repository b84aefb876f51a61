/* Warnings, which a profile holds in English. */
#include "model/profile/rs-builder-private.h"

#include <glib/gi18n.h>

void
rs_builder_add_warning_text (RsBuilder *self, const char *english)
{
  RsWarningTable *table = &self->profile.warnings;
  RsStringIndex text = rs_builder_intern_string (self, english, -1);

  if (find_name (self, INDEX_WARNINGS, &table->rows, table->text, text) == RS_NONE)
    {
      guint32 row = rs_table_append (&table->rows, &rs_warning_layout);

      table->text[row] = text;
    }
}

G_GNUC_PRINTF (2, 0)
G_GNUC_PRINTF (3, 0)
static void
add_in_both_languages (RsBuilder *self, const char *english_format, const char *translated_format,
                       va_list arguments)
{
  g_autofree char *english = NULL;
  g_autofree char *translated = NULL;
  locale_t users;
  va_list copy;

  va_copy (copy, arguments);
  translated = g_strdup_vprintf (translated_format, copy);
  va_end (copy);
  users = rs_i18n_enter_english ();
  english = g_strdup_vprintf (english_format, arguments);
  rs_i18n_leave_english (users);
  rs_i18n_remember (english, translated);
  rs_builder_add_warning_text (self, english);
}

void
rs_builder_add_warning (RsBuilder *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  add_in_both_languages (self, format, _ (format), arguments);
  va_end (arguments);
}

void
rs_builder_add_plural_warning (RsBuilder *self, const char *singular, const char *plural, gulong count, ...)
{
  va_list arguments;

  va_start (arguments, count);
  add_in_both_languages (self, count == 1 ? singular : plural, ngettext (singular, plural, count), arguments);
  va_end (arguments);
}
