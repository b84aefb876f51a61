/* Writes a thread's ledger into the profile, as sample rows. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* Each @rows is an array of RsLedgerRow. */

void rs_thread_rows_write (RsLiveThread *thread, const GArray *rows);

/* Gives @stack to all the time that was not blocked. */
void rs_thread_rows_relabel (GArray *rows, RsStackIndex stack);

G_END_DECLS
