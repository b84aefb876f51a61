/* Turns what programs write to their events rings into spans, markers, counters and allocations. The rings
 * are untrusted. All of it belongs to the collector's thread, and times are CLOCK_MONOTONIC. */
#pragma once

#include "collector/follow/rs-live-thread.h"
#include "model/profile/rs-copier.h"
#include "recorder/include/ringside.h"

G_BEGIN_DECLS

typedef struct RsEvents RsEvents;
typedef struct RsEventNames RsEventNames;
typedef struct RsEventReader RsEventReader;

RsEvents *rs_events_new (RsCollector *collector);
void rs_events_free (RsEvents *self);

void rs_events_start (RsEvents *self, const RsSession *session);
/* Around each pass over the rings, in which every reader is advanced to the pass's start. */
void rs_events_begin_pass (RsEvents *self);
void rs_events_end_pass (RsEvents *self);
/* For while the collector waits for something slow, and the rings fill. */
void rs_events_warm_pool (RsEvents *self);
/* After the last reader has closed. */
void rs_events_finish (RsEvents *self);
/* An RsCompleteFunc: adds the spans, tasks and markers that are still open. */
void rs_events_complete_snapshot (RsBuilder *builder, gpointer events);
/* Forgets the markers that were started, and never ended, by threads that ended before @time_ns, which is on
 * the profile's clock. */
void rs_events_forget_started (RsEvents *self, gint64 time_ns);
/* Brings back every name that it and the readers hold; see rs-name-compaction.h. */
void rs_events_renew (RsEvents *self, RsCopier *copier);
/* Puts the settings and the recorder's overhead into the profile. */
void rs_events_describe_recording (RsEvents *self);

RsSchemaIndex rs_events_get_builtin_schema (RsEvents *self, RingsideType type);

/* FALSE where the features leave a recorded thread only its clocks. */
gboolean rs_events_want_stacks (const RsLiveThread *thread);
/* rs_walk_intern (), with the scopes that were open in @thread at the walk's time among the frames. */
RsStackIndex rs_events_intern_walk (RsLiveThread *thread, const RsWalk *walk);

RsEventReader *rs_event_reader_new (RsLiveThread *thread, RsThreadSlot *slot);
/* Reads the rest, ends what is open and frees the reader. The ring's blocks are freed if it has @exited. */
void rs_event_reader_close (RsEventReader *self, gboolean exited);
gboolean rs_event_reader_has_news (RsEventReader *self);
/* After recording or the filter was switched at that time. */
void rs_event_reader_review (RsEventReader *self, gint64 time_ns);
/* Takes in the events up to that time. */
void rs_event_reader_advance (RsEventReader *self, gint64 until_ns);

/* @self may be NULL. The names ring's blocks are freed if the process has @left the image. */
void rs_event_names_free (RsEventNames *self, gboolean left);

G_END_DECLS
