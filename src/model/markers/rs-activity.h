/* What a thread was doing, and where, in the user's terms. */
#pragma once

#include "model/stacks/rs-wait-targets.h"

G_BEGIN_DECLS

/* An RsWaitTarget, for a thread that waited for that, or one of these. */
typedef guint RsDoing;

enum
{
  RS_DOING_WORK = RS_N_WAIT_TARGETS,
  RS_DOING_RUNNABLE, /* After a wake-up. Preempted work is still work, or a busy machine would hide it. */
  RS_DOING_STOPPED,
  RS_DOING_TIMEOUT, /* In a poll or on a condition, until its time ran out. */
  RS_DOING_IO,      /* Of a sample, which does not say on what. */
  RS_N_DOINGS,
};

RsDoing rs_state_get_doing (RsState state);
RsDoing rs_wait_get_doing (RsWaitTarget target, RsWake wake);
/* "computing", "asleep", "waiting for a socket" and so on, translated. @stack may be RS_NONE. */
char *rs_doing_dup_text (const RsProfile *profile, RsDoing doing, RsStackIndex stack);

typedef struct
{
  RsStackIndex stack; /* As deep as most of its samples agree; RS_NONE if it has none there. */
  RsDoing doing;
} RsActivity;

typedef struct
{
  RsThreadIndex thread;
  gint64 time_ns;
} RsProbe;

/* A long time is judged by this many probes, evenly spread. */
#define RS_N_PROBES 64

/* What most of @probes find. */
RsActivity rs_activity_find (const RsProfile *profile, const RsProbe *probes, guint n_probes);
RsActivity rs_activity_find_in_range (const RsProfile *profile, RsThreadIndex thread, RsRange range);
/* "asleep in load › read_file". It must have a stack. */
char *rs_activity_dup_text (const RsProfile *profile, RsActivity activity);

/* Whether @func says something to the user: it has a name, and is no runtime's. */
gboolean rs_profile_is_telling_func (const RsProfile *profile, RsFuncIndex func);
/* Where the program was: the innermost @n_funcs such functions of @stack, as "load › read_file". If all are a
 * library's, the program's own function that called them comes first. NULL if there is none. */
char *rs_profile_dup_callers (const RsProfile *profile, RsStackIndex stack, guint n_funcs);
/* The same, but never NULL. */
char *rs_profile_dup_place (const RsProfile *profile, RsStackIndex stack, guint n_funcs);

G_END_DECLS
