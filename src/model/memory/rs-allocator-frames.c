#include "model/memory/rs-allocator-frames.h"

#include <string.h>

static gboolean
is_allocator_name (const char *name)
{
  static const char *const prefixes[] = {
    /* C++ */
    "operator new",
    "std::allocator<",
    "std::allocator_traits<",
    "std::__new_allocator<",
    "__gnu_cxx::new_allocator<",
    "std::__1::allocator<",
    "std::__1::allocator_traits<",
    "void* std::__1::__libcpp_operator_new",
    "std::__1::__libcpp_allocate",
    /* Rust */
    "__rust_alloc",
    "__rust_realloc",
    "__rdl_",
    "__rg_",
    "__rustc::__r",
    "alloc::alloc::",
    "<alloc::alloc::Global",
    "std::sys::alloc::",
    "std::sys::unix::alloc::",
    "std::sys::pal::unix::alloc::",
    /* C */
    "reallocarray",
    "__libc_reallocarray",
    "g_malloc",
    "g_realloc",
    "g_try_malloc",
    "g_try_realloc",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (name[0] == prefixes[i][0] && g_str_has_prefix (name, prefixes[i]))
      return TRUE;
  return name[0] == '<' && strstr (name, " as core::alloc::global::GlobalAlloc>::") != NULL;
}

static gpointer
derive (const RsProfile *profile, guint32 unused)
{
  g_autofree guint8 *is_allocator = g_new (guint8, profile->funcs.rows.length);
  RsStackIndex *callers = g_new (RsStackIndex, profile->stacks.rows.length);

  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    is_allocator[func] = !(profile->funcs.flags[func] & (RS_FUNC_JS | RS_FUNC_LABEL))
                         && is_allocator_name (rs_profile_get_func_name (profile, func));
  for (RsStackIndex stack = 0; stack < profile->stacks.rows.length; stack++)
    {
      RsStackIndex prefix = profile->stacks.prefix[stack];

      callers[stack] = prefix != RS_NONE && is_allocator[rs_profile_get_stack_func (profile, stack)]
                           ? callers[prefix]
                           : stack;
    }
  return callers;
}

const RsStackIndex *
rs_profile_get_allocating_callers (const RsProfile *profile)
{
  return profile->meta.flags & RS_PROFILE_RECORDED ? rs_profile_derive (profile, derive, 0, g_free) : NULL;
}
