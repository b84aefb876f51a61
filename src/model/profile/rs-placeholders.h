/* The labels that the collector puts in a stack which is not simply what a sample showed. They go by name, so
 * they mean the same after any conversion. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

#define RS_UNSAMPLED_LABEL "[unsampled]"
#define RS_INCOMPLETE_LABEL "[incomplete stack]"
/* The time is measured, but the stack is inferred. */
#define RS_ESTIMATED_LABEL "[estimated]"
/* The scope between ringside_thread_sleep () and ringside_thread_wake (). */
#define RS_ASLEEP_LABEL "Asleep"
/* Of a script's runtime. */
#define RS_GC_LABEL "[garbage collection]"
#define RS_JIT_LABEL "[JIT compilation]"
#define RS_PYTHON_CODE_LABEL "[Python code]"
#define RS_JAVASCRIPT_CODE_LABEL "[JavaScript code]"
#define RS_RUBY_CODE_LABEL "[Ruby code]"
#define RS_PHP_CODE_LABEL "[PHP code]"
#define RS_PERL_CODE_LABEL "[Perl code]"
#define RS_GVL_LABEL "[waiting for the GVL]"

typedef enum
{
  RS_PLACEHOLDER_UNSAMPLED,
  RS_PLACEHOLDER_INCOMPLETE,
  RS_PLACEHOLDER_ESTIMATED,
  RS_N_PLACEHOLDERS,
} RsPlaceholder;

typedef struct
{
  RsFuncIndex func; /* The first with that name. */
  guint8 stacks[];  /* Per stack: whether it has the label anywhere. Transforms do not change that. */
} RsPlaceholderUse;

/* Derived data; NULL if no function has the label. */
const RsPlaceholderUse *rs_profile_get_placeholder (const RsProfile *profile, RsPlaceholder placeholder);

/* A flag per stack, or NULL if none is estimated. */
static inline const guint8 *
rs_profile_get_estimated_stacks (const RsProfile *profile)
{
  const RsPlaceholderUse *use = rs_profile_get_placeholder (profile, RS_PLACEHOLDER_ESTIMATED);

  return use != NULL ? use->stacks : NULL;
}

G_END_DECLS
