#include "symbols/rs-capstone.h"

#include <dlfcn.h>
#include <gio/gio.h>
#include <glib/gi18n.h>

/* Its structs change with the major version, so only that of the headers will do. */
#define LIBRARY "libcapstone.so." G_STRINGIFY (CS_API_MAJOR)

static gpointer
load (gpointer unused)
{
  static RsCapstone capstone;
  void *library = dlopen (LIBRARY, RTLD_LAZY);

  if (library == NULL)
    return NULL;
  capstone = (RsCapstone){
    .open = dlsym (library, "cs_open"),
    .close = dlsym (library, "cs_close"),
    .option = dlsym (library, "cs_option"),
    .malloc = dlsym (library, "cs_malloc"),
    .free = dlsym (library, "cs_free"),
    .disasm_iter = dlsym (library, "cs_disasm_iter"),
    .regs_access = dlsym (library, "cs_regs_access"),
  };
  return &capstone;
}

const RsCapstone *
rs_capstone_get (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const RsCapstone *capstone = g_once (&once, load, NULL);

  if (capstone == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("To see instructions, install %s (Capstone)"), LIBRARY);
  return capstone;
}
