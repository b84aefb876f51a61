/* The perf events that --event can name. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  RS_EVENT_PAGE_FAULTS,
  RS_EVENT_MINOR_FAULTS,
  RS_EVENT_MAJOR_FAULTS,
  RS_EVENT_CYCLES,
  RS_EVENT_INSTRUCTIONS,
  RS_EVENT_CACHE_MISSES,
  RS_EVENT_BRANCH_MISSES,
  RS_N_EVENT_KINDS,
} RsEventKind;

/* perf's names for them, which are also those of their weights; and then NULL. */
extern const char *const rs_event_names[];

static inline gboolean
rs_event_needs_counter (RsEventKind kind)
{
  return kind >= RS_EVENT_CYCLES;
}

/* Whether the kernel knows of counters in the processor. Most virtual machines have none. */
gboolean rs_machine_has_counters (void);

G_END_DECLS
