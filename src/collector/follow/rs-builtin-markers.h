/* The markers that the collector makes itself. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* A notable wait for someone has the schema "Wait": reason, and holderPid and holderTid where they are known.
 * Any other that was long is a "LongWait". */
void rs_builtin_markers_add_wait (RsRoster *roster, const RsEndedWait *wait, RsThreadIndex waker);
/* A "FileIO" that libringside did not time. */
void rs_builtin_markers_add_file_wait (RsLiveThread *thread, const RsLedgerRow *wait);
/* A "LoopTurn". */
void rs_builtin_markers_add_turn (RsLiveThread *thread, RsRange range);
/* Schema "Crash": signal, description, and the address of a fault. */
void rs_builtin_markers_add_crash (RsLiveThread *thread, const RsSampleRecord *crash, RsStackIndex stack);
/* Schema "Mark" for the user's text, or "Output" for a line that the program wrote. */
void rs_builtin_markers_add_text (RsLiveThread *thread, gboolean is_output, const char *text);
/* For garbage collection, unless the runtime @compiles. */
void rs_builtin_markers_add_pause (RsLiveThread *thread, gboolean compiles, const RsPause *pause,
                                   RsStackIndex stack);

G_END_DECLS
