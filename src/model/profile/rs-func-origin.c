#include "model/profile/rs-func-origin.h"

#include <string.h>

static gboolean
has_any_prefix (const char *text, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (g_str_has_prefix (text, *prefixes))
      return TRUE;
  return FALSE;
}

gboolean
rs_profile_is_runtime_func (const RsProfile *profile, RsFuncIndex func)
{
  static const char *const libs[] = { "libc.so",    "libc-",     "libpthread", "ld-",      "libm.so",
                                      "libgcc_s",   "libstdc++", "libc++",     "libglib-", "libringside",
                                      "linux-vdso", "[vdso]",    "[kernel",    NULL };
  /* These are inlined or linked into the program. */
  static const char *const names[] = { "std::",
                                       "<std::",
                                       "core::",
                                       "<core::",
                                       "alloc::",
                                       "<alloc::",
                                       "__",
                                       "pthread_",
                                       "_start",
                                       "(root)",
                                       "void std::",
                                       "runtime.",
                                       "sync.",
                                       "uv_",
                                       "Thread._bootstrap",
                                       "WaitEventSetWait",
                                       "WaitLatch",
                                       "parking_lot",
                                       "crossbeam",
                                       "[",
                                       NULL };
  static const char *const files[] = { "/rustc/", "library/std/", "library/core/", "/usr/include/c++/",
                                       NULL };
  RsLibIndex lib = profile->funcs.lib[func];

  return has_any_prefix (rs_profile_get_string (profile, profile->funcs.file[func]), files)
         || (profile->funcs.flags[func] & RS_FUNC_INTERPRETER)
         || has_any_prefix (rs_profile_get_func_name (profile, func), names)
         || (lib != RS_NONE
             && has_any_prefix (rs_profile_get_string (profile, profile->libs.name[lib]), libs));
}

static gboolean
is_installed (const char *path)
{
  static const char *const prefixes[] = { "node:", "<frozen ", NULL };
  static const char *const folders[] = { "/lib/python", "/site-packages/", "/node_modules/", "/lib/ruby/",
                                         "/gems/",      "/share/perl",     "/vendor/" };

  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    if (strstr (path, folders[i]) != NULL)
      return TRUE;
  return has_any_prefix (path, prefixes);
}

gboolean
rs_profile_is_own_func (const RsProfile *profile, RsFuncIndex func)
{
  RsLibIndex lib = profile->funcs.lib[func];

  if (rs_profile_is_runtime_func (profile, func))
    return FALSE;
  if (profile->funcs.flags[func] & RS_FUNC_JS)
    return !is_installed (rs_profile_get_string (profile, profile->funcs.file[func]));
  return lib == RS_NONE || strstr (rs_profile_get_string (profile, profile->libs.name[lib]), ".so") == NULL;
}
