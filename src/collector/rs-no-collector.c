/* Takes the place of the collector on a processor that has no recorder. None can be made, so nothing else is
 * called. */
#include <glib/gi18n.h>
#include <sys/utsname.h>

#include "collector/arch/rs-call-sites.h"
#include "collector/rs-collector.h"

RsCollector *
rs_collector_new (const RsRecordOptions *options, RsSayFunc say, GError **error)
{
  struct utsname system = { 0 };

  uname (&system);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
               _ ("Cannot record on this processor (%s): that needs x86-64 or ARM64. Profiles from other "
                  "machines open here, and --ssh records on one."),
               system.machine);
  return NULL;
}

void
rs_collector_free (RsCollector *self)
{
  g_assert_not_reached ();
}

gboolean
rs_collector_launch (RsCollector *self, const char *const *arguments, GError **error)
{
  g_assert_not_reached ();
}

gboolean
rs_collector_attach (RsCollector *self, pid_t pid, GError **error)
{
  g_assert_not_reached ();
}

gboolean
rs_collector_serve (RsCollector *self, pid_t pid, GError **error)
{
  g_assert_not_reached ();
}

gboolean
rs_collector_record (RsCollector *self, GError **error)
{
  g_assert_not_reached ();
}

const RsProfile *
rs_collector_get_profile (RsCollector *self)
{
  g_assert_not_reached ();
}

int
rs_collector_wait (RsCollector *self)
{
  g_assert_not_reached ();
}

RsInstrumentation
rs_find_instrumentation (RsModule *module)
{
  return 0;
}
