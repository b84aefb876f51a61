/* ringside-viewer, which the `ringside` command becomes in order to open a window. */
#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>

#include "app/rs-application.h"
#include "collector/host/rs-paths.h"

int
main (int argc, char **argv)
{
  g_autofree char *locales = rs_find_part (RS_PART_LOCALES, NULL);
  g_autoptr (RsApplication) application = NULL;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, locales);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  /* It is set, and a file may be loading by the time that GTK would set it again. */
  gtk_disable_setlocale ();
  g_set_prgname (RS_APP_ID);
  g_set_application_name (_ ("Ringside"));

  application = rs_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
