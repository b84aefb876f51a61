/* Turns what programs write to their events rings into spans, markers, counters and allocations. The rings
 * are untrusted. All of it belongs to the collector's thread, and times are CLOCK_MONOTONIC. */
#pragma once

#include "collector/calls/rs-call-tracer.h"
#include "collector/follow/rs-live-thread.h"
#include "model/profile/rs-copier.h"
#include "recorder/include/ringside.h"

G_BEGIN_DECLS

typedef struct RsEvents RsEvents;
typedef struct RsEventNames RsEventNames;
typedef struct RsEventReader RsEventReader;

RsEvents *rs_events_new (RsRoster *roster);
void rs_events_free (RsEvents *self);

/* @calls is NULL unless calls are traced. */
void rs_events_start (RsEvents *self, RsSession *session, RsCallTracer *calls);
/* Around each pass over the rings, in which every reader is advanced to the pass's start. The first sets
 * the clock, so no event may be read before it. */
void rs_events_begin_pass (RsEvents *self);
void rs_events_end_pass (RsEvents *self);
/* Every thread that began before that time has been given its reader. */
void rs_events_note_arrivals (RsEvents *self, gint64 time_ns);
/* After the last reader has closed. */
void rs_events_finish (RsEvents *self, gint64 end_ns);
/* An RsCompleteFunc: adds the spans, tasks and markers that are still open. */
void rs_events_complete_snapshot (RsBuilder *builder, gpointer events);
/* Forgets the markers that were started, and never ended, by threads that ended before @time_ns, which is on
 * the profile's clock. */
void rs_events_forget_started (RsEvents *self, gint64 time_ns);
/* Copies the names that it and the readers hold into a compacted builder; see rs-name-compaction.h. */
void rs_events_copy_names (RsEvents *self, RsCopier *copier);
/* Puts the settings and the recorder's overhead into the profile. */
void rs_events_describe_recording (RsEvents *self);

/* Has markers that name @id get that stack. */
void rs_events_remember_stack (RsEvents *self, RingsideStack id, RsStackIndex stack);
/* Whether markers and spans of the thread go into the profile now. */
gboolean rs_events_are_wanted (const RsLiveThread *thread);

RsEventReader *rs_event_reader_new (RsEvents *events, RsLiveThread *thread, RsThreadSlot *slot);
/* Reads the rest, ends what is open and frees the reader. The ring's blocks are freed if it has @exited. */
void rs_event_reader_close (RsEventReader *self, gboolean exited);
gboolean rs_event_reader_has_news (RsEventReader *self);
/* RsThreadSlot.waiting_in */
guint64 rs_event_reader_get_timed_call (const RsEventReader *self);
/* After recording or the filter was switched at that time. */
void rs_event_reader_review (RsEventReader *self, gint64 time_ns);
/* Takes in the events up to that time. It may walk stacks and flush the output. */
void rs_event_reader_advance (RsEventReader *self, gint64 until_ns);
/* @walk as a stack, with the open scopes that began by @time_ns, which is on the profile's clock. */
RsStackIndex rs_event_reader_symbolize (RsEventReader *self, const RsWalk *walk, gint64 time_ns);

/* @self may be NULL. The names ring's blocks are freed if the process has @left the image. */
void rs_event_names_free (RsEventNames *self, gboolean left);

G_END_DECLS
