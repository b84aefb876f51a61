#include "model/profile/rs-func-origin.h"

#include <string.h>

#include "model/profile/rs-placeholders.h"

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

/* Whether a source file or a library lies where a system or a package manager puts them. */
static gboolean
is_installed (const char *path)
{
  static const char *const prefixes[] = { "node:",       "<frozen ",    "<internal:", "/usr/include/",
                                          "/usr/lib",    "/lib/",       "/lib64/",    "/usr/local/go/",
                                          "/rust/deps/", "/nix/store/", NULL };
  static const char *const folders[] = {
    "/lib/python", "/site-packages/", "/node_modules/",    "/lib/ruby/", "/gems/",
    "/share/perl", "/vendor/",        "/.cargo/registry/", "/pkg/mod/",  "/include/c++/"
  };

  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    if (strstr (path, folders[i]) != NULL)
      return TRUE;
  return has_any_prefix (path, prefixes);
}

/* Any executable is, and a shared library that was built rather than installed. */
static gboolean
is_own_lib (const RsProfile *profile, RsLibIndex lib, gboolean has_source)
{
  const char *path = rs_profile_get_string (profile, profile->libs.path[lib]);

  return strstr (rs_profile_get_string (profile, profile->libs.name[lib]), ".so") == NULL
         || (*path == '/' && !is_installed (path) && (has_source || strstr (path, "/lib/") == NULL));
}

gboolean
rs_profile_is_own_func (const RsProfile *profile, RsFuncIndex func)
{
  static const char *const java_packages[] = { "java.",    "javax.",  "jdk.",   "sun.",
                                               "com.sun.", "kotlin.", "scala.", NULL };
  const char *name = rs_profile_get_func_name (profile, func);
  const char *file = rs_profile_get_string (profile, profile->funcs.file[func]);
  RsLibIndex lib = profile->funcs.lib[func];

  if (is_installed (file) || has_any_prefix (name, java_packages))
    return FALSE;
  /* In a script, a name like __init__ says nothing of whose it is. */
  if (profile->funcs.flags[func] & RS_FUNC_JS)
    return (*file != '\0' && *name == '_') || !rs_profile_is_runtime_func (profile, func);
  return !rs_profile_is_runtime_func (profile, func)
         && (lib == RS_NONE || is_own_lib (profile, lib, *file != '\0'));
}

static gpointer
derive_own_funcs (const RsProfile *profile, guint32 unused)
{
  static const char *const placeholders[] = { RS_UNSAMPLED_LABEL, RS_INCOMPLETE_LABEL, RS_ESTIMATED_LABEL,
                                              NULL };
  const RsFuncTable *funcs = &profile->funcs;
  g_autofree guint8 *is_interpreter = g_new0 (guint8, profile->libs.rows.length + 1);
  guint8 *own = g_new0 (guint8, funcs->rows.length + 1);
  gboolean scripts_have_files = FALSE;

  for (RsFuncIndex i = 0; i < funcs->rows.length; i++)
    {
      if (funcs->flags[i] & RS_FUNC_INTERPRETER && funcs->lib[i] != RS_NONE)
        is_interpreter[funcs->lib[i]] = TRUE;
      scripts_have_files |= funcs->flags[i] & RS_FUNC_JS && funcs->file[i] != RS_EMPTY_STRING;
    }
  for (RsFuncIndex i = 0; i < funcs->rows.length; i++)
    {
      const char *name = rs_profile_get_func_name (profile, i);
      gboolean is_built_in = funcs->flags[i] & RS_FUNC_JS
                                 ? scripts_have_files && funcs->file[i] == RS_EMPTY_STRING
                                 : funcs->lib[i] != RS_NONE && is_interpreter[funcs->lib[i]];

      own[i] = g_strv_contains (placeholders, name)
               || (!is_built_in && !(funcs->flags[i] & RS_FUNC_UNNAMED) && !g_str_has_suffix (name, "@plt")
                   && rs_profile_is_own_func (profile, i));
    }
  return own;
}

const guint8 *
rs_profile_get_own_funcs (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_own_funcs, 0, g_free);
}
