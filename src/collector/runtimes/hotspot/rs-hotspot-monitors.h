/* Tells the waits for Java monitors, as `synchronized` takes them, from a JVM's other waits. A thread sleeps
 * on a condition of its own for all of them, so the address says nothing. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

/* The label of a wait for a monitor, or for the compiler as with -Xbatch; else NULL. @jvm is libjvm.so, which
 * must have its symbols. */
const char *rs_hotspot_name_wait (const RsWalk *walk, RsModule *jvm);

/* The monitor that the JavaThread @thread now waits to enter, or 0. */
guint64 rs_hotspot_find_awaited_monitor (const RsHotspotLayout *layout, const RsUnwindInput *input,
                                         guint64 thread);
/* Whether the JavaThread @thread now owns it. */
gboolean rs_hotspot_owns_monitor (const RsHotspotLayout *layout, const RsUnwindInput *input, guint64 thread,
                                  guint64 monitor);

G_END_DECLS
