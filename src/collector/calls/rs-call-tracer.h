/* The collector's side of call tracing: it tells programs what to patch, and makes frames and fields of what
 * they then write (see recorder/protocol/rs-call-events.h). */
#pragma once

#include "collector/options/rs-trace-options.h"
#include "recorder/include/ringside-runtime.h"
#include "recorder/protocol/rs-call-events.h"
#include "recorder/protocol/rs-ring.h"
#include "symbols/rs-symbolizer.h"

G_BEGIN_DECLS

typedef struct RsCallTracer RsCallTracer;

/* @program is the path of the command that the user gave. */
RsCallTracer *rs_call_tracer_new (const RsTraceOptions *options, RsModuleCache *modules,
                                  RsSymbolizer *symbolizer, const char *program);
void rs_call_tracer_free (RsCallTracer *self);

/* Answers the request that process @pid has left in segment @id (see recorder/protocol/rs-call-plan.h). */
void rs_call_tracer_answer (RsCallTracer *self, pid_t pid, int id, RsAddressSpace *space, gint64 time_ns);
/* Adds a warning if nothing was traced, or not what the user may expect. */
void rs_call_tracer_finish (RsCallTracer *self, const RsSession *session);

/* The frame for a name with RS_CALL_NATIVE, without that flag. RS_NONE if there is no such name. */
RsFrameIndex rs_call_tracer_get_frame (RsCallTracer *self, guint32 name);
/* After the builder has dropped its names. */
void rs_call_tracer_forget_frames (RsCallTracer *self);
/* The frame for an RS_NAME_SCRIPT record. */
RsFrameIndex rs_call_tracer_intern_script (RsCallTracer *self, guint32 argument,
                                           const char *const texts[RS_N_SCRIPT_TEXTS]);

typedef struct
{
  RsStringIndex key;
  RsValueKind kind;
  RsValue value;
} RsCallField;

#define RS_MAX_CALL_FIELDS RINGSIDE_MAX_ARGUMENTS

/* These fill in up to RS_MAX_CALL_FIELDS, and return how many. The first is for a VALUES event, and reads the
 * thread's values ring. The second is for a VALUES word, and the words that follow it. */
guint rs_call_tracer_read_values (RsCallTracer *self, RsRingReader *ring, guint64 serial,
                                  RsCallField *out_fields);
guint rs_call_tracer_read_words (RsCallTracer *self, guint64 payload, const volatile guint64 *words,
                                 RsCallField *out_fields);

G_END_DECLS
