/* Detects aliasing from a thread's waits: its bursts of work have the period of the kernel's tick or a
 * multiple of it, so the timer always finds it at the same points of its work, or never. Arithmetic alone;
 * all times are on the thread's CPU clock. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define RS_WAIT_ALIASING_PHASES 24

typedef struct
{
  gint64 tick_ns;
  gint64 biased_until_ns;

  gint64 wait_cpu_ns; /* When it last blocked, */
  gint64 burst_ns;    /* and how long it had run before that. */
  gint64 hit_cpu_ns;
  guint waits_since_hit;
  gboolean ever_hit;

  gint64 window_cpu_ns;
  guint window_hits;
  guint window_waits;

  gint64 phases_ns[RS_WAIT_ALIASING_PHASES]; /* How far into a burst the first tick came, in a circle. */
  guint n_phases;
} RsWaitAliasing;

void rs_wait_aliasing_init (RsWaitAliasing *self, gint64 tick_ns, gint64 cpu_ns);
void rs_wait_aliasing_note_wait (RsWaitAliasing *self, gint64 cpu_ns);
void rs_wait_aliasing_note_hit (RsWaitAliasing *self, gint64 cpu_ns);
/* For a bias that was found in another way. */
void rs_wait_aliasing_note_bias (RsWaitAliasing *self, gint64 cpu_ns);
/* Whether the ticks have long fallen between its bursts. */
gboolean rs_wait_aliasing_misses_ticks (const RsWaitAliasing *self, gint64 cpu_ns);

static inline gboolean
rs_wait_aliasing_is_biased (const RsWaitAliasing *self, gint64 cpu_ns)
{
  return cpu_ns < self->biased_until_ns;
}

G_END_DECLS
