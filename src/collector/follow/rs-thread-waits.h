/* Puts one thread's waits in order for the wait log. Those that libringside timed are exact. Those that the
 * poller saw are rough, and count only where no exact one covers them. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

/* @is_resumed: it has no stack, and takes up the one before, which timed out. */
void rs_thread_waits_add_exact (RsLiveThread *thread, const RsEndedWait *wait, gboolean is_resumed);
/* For each row that the ledger has settled, in order. */
void rs_thread_waits_follow_row (RsLiveThread *thread, const RsLedgerRow *row);
/* After the rows. If the thread is being @closed_off, nothing is held back. */
void rs_thread_waits_release (RsLiveThread *thread, gboolean closed_off);

/* "queue_lock", "pool+0x28" or "0x55d0c0a012c0". */
RsStringIndex rs_thread_waits_name_address (RsLiveThread *thread, guint64 address, gint64 time_ns);

/* The lock or join that the innermost frames of a wait on a futex name; else RS_WAIT_ON_FUTEX. */
RsWaitTarget rs_recognize_futex (const RsProfile *profile, RsStackIndex stack);

/* Adds the function of libc at that address, in which the thread waits, to @stack. */
RsStackIndex rs_thread_waits_append_function (RsLiveThread *thread, RsStackIndex stack, guint64 address,
                                              gint64 time_ns);

G_END_DECLS
