/* The profile while it is being recorded: its rows, its clock, and their way into the output. Times in the
 * collector are CLOCK_MONOTONIC until they go into the builder. */
#pragma once

#include "code/rs-code-heat.h"
#include "collector/output/rs-output.h"
#include "collector/output/rs-row-reuse.h"
#include "symbols/rs-symbolizer.h"

G_BEGIN_DECLS

typedef struct
{
  RsBuilder *builder;
  RsRowReuse *rows;
  RsSymbolizer *symbolizer;
  RsCodeHeat *heat;       /* Of the samples that were flushed. */
  uid_t user;             /* Whose program it is. */
  RsOutput *output;       /* NULL once it is closed. */
  gint64 origin_ns;       /* The profile's time zero. */
  gint64 paused_since_ns; /* Or RS_NO_TIME. */
  gboolean is_recording;  /* The output has begun, and the last flush is yet to come. */
} RsLiveProfile;

/* Opens the output. */
RsLiveProfile *rs_live_profile_new (const RsRecordOptions *options, GError **error);
void rs_live_profile_free (RsLiveProfile *self);

/* Makes this instant time zero. */
void rs_live_profile_start_clock (RsLiveProfile *self);

static inline gint64
rs_live_profile_time (const RsLiveProfile *self, gint64 monotonic_ns)
{
  return monotonic_ns - self->origin_ns;
}

static inline RsRange
rs_live_profile_range (const RsLiveProfile *self, gint64 start_ns, gint64 end_ns)
{
  return (RsRange){ start_ns - self->origin_ns, end_ns - self->origin_ns };
}

static inline gboolean
rs_live_profile_is_paused (const RsLiveProfile *self)
{
  return self->paused_since_ns != RS_NO_TIME;
}

/* A label such as "[unsampled]" below @prefix, which may be RS_NONE. */
RsStackIndex rs_live_profile_intern_label (RsLiveProfile *self, RsStackIndex prefix, const char *label);
/* @stack under the label "[estimated]". */
RsStackIndex rs_live_profile_mark_estimated (RsLiveProfile *self, RsStackIndex stack);
RsStringIndex rs_live_profile_intern_id (RsLiveProfile *self, pid_t id);

/* Hands the builder's events to the output. It waits for debug data that is still being read. */
void rs_live_profile_flush (RsLiveProfile *self);
/* The same, unless it would have to wait. */
gboolean rs_live_profile_try_flush (RsLiveProfile *self);
/* The same before a save, with the names that JIT compilers have written since. */
void rs_live_profile_flush_for_saving (RsLiveProfile *self);

G_END_DECLS
