/* The markers that the collector makes itself. */
#pragma once

#include "collector/rs-live-thread.h"

G_BEGIN_DECLS

/* Schema "Wait": reason, and holderPid and holderTid where they are known. */
void rs_markers_add_wait (RsLiveThread *thread, const RsLedgerRow *wait);
/* Schema "Crash": signal, description, and the address of a fault. */
void rs_markers_add_crash (RsLiveThread *thread, const RsSampleRecord *crash, RsStackIndex stack);
/* Schema "Mark" for the user's text, or "Output" for a line that the program wrote. */
void rs_markers_add_text (RsLiveThread *thread, gboolean is_output, const char *text);

G_END_DECLS
