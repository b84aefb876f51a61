#include "model/profile/rs-placeholders.h"

static gpointer
derive_use (const RsProfile *profile, guint32 placeholder)
{
  static const char *const labels[RS_N_PLACEHOLDERS] = { RS_UNSAMPLED_LABEL, RS_INCOMPLETE_LABEL,
                                                         RS_ESTIMATED_LABEL };
  const RsStackTable *stacks = &profile->stacks;
  RsStringIndex name = rs_profile_find_string (profile, labels[placeholder]);
  RsPlaceholderUse *use;
  RsFuncIndex func = 0;

  while (name != RS_NONE && func < profile->funcs.rows.length && profile->funcs.name[func] != name)
    func++;
  if (name == RS_NONE || func == profile->funcs.rows.length)
    return NULL;
  use = g_malloc (sizeof *use + stacks->rows.length);
  use->func = func;
  for (RsStackIndex stack = 0; stack < stacks->rows.length; stack++)
    use->stacks[stack] = profile->funcs.name[rs_profile_get_stack_func (profile, stack)] == name
                         || (stacks->prefix[stack] != RS_NONE && use->stacks[stacks->prefix[stack]]);
  return use;
}

const RsPlaceholderUse *
rs_profile_get_placeholder (const RsProfile *profile, RsPlaceholder placeholder)
{
  return rs_profile_derive (profile, derive_use, placeholder, g_free);
}
