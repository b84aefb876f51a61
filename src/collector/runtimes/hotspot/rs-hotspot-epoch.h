/* A sample is read some time after it was taken, and by then the JVM may have put another method at one of
 * its addresses. The JVM frees methods and their code only after certain garbage collections, which it
 * counts. An epoch is a time in which that count stays the same: what was on a stack in it stays for all of
 * it. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-layout.h"

G_BEGIN_DECLS

#define RS_HOTSPOT_MAX_COUNTERS 4

/* It starts as all 0. */
typedef struct
{
  guint64 count;
  gint64 since_ns;  /* When the count was first seen, or 0 if it is 0. */
  gint64 polled_ns; /* When it was last seen. */
  RsHotspotField counters[RS_HOTSPOT_MAX_COUNTERS];
  guint n_counters;
} RsHotspotEpoch;

/* FALSE if the process cannot be read, as after its end. */
gboolean rs_hotspot_epoch_poll (RsHotspotEpoch *self, const RsHotspotLayout *layout,
                                const RsUnwindInput *input);

/* Whether what was last seen at @seen_ns may still be used for a sample at @time_ns, now that the process
 * cannot be read: only shortly afterwards, and if it had not been freeing anything. */
gboolean rs_hotspot_epoch_lingers (const RsHotspotEpoch *self, gint64 seen_ns, gint64 time_ns);

/* Whether what holds from @valid_from_ns on holds for the stack of @input. One that is read in place keeps
 * its methods alive. */
static inline gboolean
rs_hotspot_holds_for (gint64 valid_from_ns, const RsUnwindInput *input)
{
  return input->time_ns >= valid_from_ns || (input->read != NULL && input->n_areas == 0);
}

G_END_DECLS
