/* A traced call returns through libringside, which keeps its true return address aside for as long as it
 * lasts. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

#include <glib.h>

G_BEGIN_DECLS

/* Puts those addresses into @bytes, a copy of the stack of @tid from @address on. The thread must not have
 * run since. @process may be NULL. */
void rs_mend_traced_returns (const RsProcessSlot *process, pid_t tid, guint64 address, guint8 *bytes,
                             gsize length);

G_END_DECLS
