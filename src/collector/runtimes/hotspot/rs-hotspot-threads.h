/* Reads a JVM's threads: their names, of which the kernel has only 15 bytes, and whom they wait for. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

typedef struct RsHotspotThreads RsHotspotThreads;

RsHotspotThreads *rs_hotspot_threads_new (const RsHotspotLayout *layout);
void rs_hotspot_threads_free (RsHotspotThreads *self);

/* NULL if @tid is no Java thread, or its name cannot be read now. */
char *rs_hotspot_threads_dup_name (RsHotspotThreads *self, pid_t tid);
/* FALSE unless @tid waits to enter a monitor. Its holder's id is the process's own, or 0. */
gboolean rs_hotspot_threads_awaits_monitor (RsHotspotThreads *self, pid_t tid, pid_t *out_holder);

G_END_DECLS
