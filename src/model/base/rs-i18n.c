#include "model/base/rs-i18n.h"

#include <glib/gi18n.h>

/* This variable's address is the key of the GLib dataset that holds remembered translations. */
static const char sentences;

locale_t
rs_i18n_enter_english (void)
{
  return uselocale (newlocale (LC_ALL_MASK, "C", NULL));
}

void
rs_i18n_leave_english (locale_t previous)
{
  freelocale (uselocale (previous));
}

gboolean
rs_i18n_is_in_english (void)
{
  return uselocale ((locale_t) 0) != LC_GLOBAL_LOCALE;
}

void
rs_i18n_remember (const char *english, const char *translated)
{
  if (!g_str_equal (english, translated))
    g_dataset_set_data (&sentences, english, (gpointer) g_intern_string (translated));
}

const char *
rs_i18n_translate (const char *english)
{
  /* The empty string would give the catalogue's header. */
  if (*english == '\0' || rs_i18n_is_in_english ())
    return english;
  return g_dataset_get_data (&sentences, english) ?: _ (english);
}
