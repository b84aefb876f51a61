#include "collector/rs-preload.h"

#include <fcntl.h>
#include <unistd.h>

#include "collector/host/rs-paths.h"
#include "recorder/protocol/rs-session.h"

/* LD_PRELOAD has no way to quote, so an awkward folder is named by a descriptor, which stays open for good.
 */
static char *
find_library (RsPart part, GError **error)
{
  g_autofree char *path = rs_find_part (part, error);
  g_autofree char *folder = NULL;

  if (path == NULL || (strpbrk (path, " :$") == NULL && strlen (path) < RS_MAX_LIBRARY_PATH))
    return g_steal_pointer (&path);
  folder = g_path_get_dirname (path);
  return g_strdup_printf ("/proc/%d/fd/%d%s", getpid (), open (folder, O_PATH | O_CLOEXEC),
                          strrchr (path, '/'));
}

gboolean
rs_preload_create_session (const RsRecordOptions *options, gint64 interval_ns, RsSession **out_session,
                           GError **error)
{
  g_autofree char *library = find_library (RS_PART_RECORDER, error);
  g_autofree char *glib = find_library (RS_PART_GLIB, NULL);
  g_autofree char *allocations = NULL;
  RsSession *session;

  if (library == NULL
      || (options->allocations && (allocations = find_library (RS_PART_ALLOCATIONS, error)) == NULL))
    return FALSE;
  *out_session = session = rs_session_create (library, interval_ns);
  if (session != NULL)
    {
      session->records_every_allocation = options->exact_allocations;
      session->flags |= options->events & 1U << RS_EVENT_PAGE_FAULTS ? RS_SESSION_FAULTS : 0;
      g_strlcpy (session->glib_path, glib ?: "", sizeof session->glib_path);
      g_strlcpy (session->allocations_path, allocations ?: "", sizeof session->allocations_path);
    }
  return TRUE;
}
