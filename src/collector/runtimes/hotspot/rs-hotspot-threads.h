/* Reads the names of a JVM's threads from their java.lang.Thread objects. The kernel has only 15 bytes of
 * each.
 */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

typedef struct RsHotspotThreads RsHotspotThreads;

RsHotspotThreads *rs_hotspot_threads_new (const RsHotspotLayout *layout);
void rs_hotspot_threads_free (RsHotspotThreads *self);

/* NULL if @tid is no Java thread, or its name cannot be read now. */
char *rs_hotspot_threads_dup_name (RsHotspotThreads *self, pid_t tid);

G_END_DECLS
