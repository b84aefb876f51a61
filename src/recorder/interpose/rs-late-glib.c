/* To preload the companion everywhere would bring GLib into every program, or mix up the copies of it that
 * some carry. So it is loaded when GLib makes its first main context, or before the first thread starts.
 * After that it is not, since the loader's lock and one of the caller's could be taken in either order. */
#include "recorder/core/rs-hooks.h"

#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>

#define BIND_IMPORTS "ringside_glib_bind_imports_"

static int
is_glib (struct dl_phdr_info *module, size_t size, void *unused)
{
  return rs_text_equal (rs_text_get_file_name (module->dlpi_name), "libglib-2.0.so.0");
}

void
rs_late_glib_check (void)
{
  static bool has_tried;
  int saved_errno = errno;
  void *companion;

  if (has_tried || rs_process.has_had_threads || rs_real_has_had_threads () || rs_process.session == NULL
      || rs_process.confined || rs_process.session->glib_path[0] == '\0'
      || !RS_REAL (dl_iterate_phdr) (is_glib, NULL))
    return;
  has_tried = true;
  /* The name is found if the companion was preloaded. */
  if (dlsym (RTLD_DEFAULT, BIND_IMPORTS) == NULL
      && (companion = dlopen (rs_process.session->glib_path, RTLD_NOW)) != NULL)
    ((void (*) (void)) dlsym (companion, BIND_IMPORTS)) ();
  dlerror ();
  errno = saved_errno;
}
