/* Turns the programs' tallies of system calls (rs-syscall-tally.h) into rows, and their slow calls into
 * markers. All functions take NULL for a recording that counts none. */
#pragma once

#include "collector/events/rs-program-events.h"

G_BEGIN_DECLS

typedef struct RsSyscallReader RsSyscallReader;

/* Makes the programs of @session count. Fails if the kernel cannot do that, or if @session is NULL. */
RsSyscallReader *rs_syscall_reader_new (RsRoster *roster, RsSession *session, GError **error);
void rs_syscall_reader_free (RsSyscallReader *self);

/* The session's new threads must have been taken in. */
void rs_syscall_reader_drain (RsSyscallReader *self);
void rs_syscall_reader_drain_if_due (RsSyscallReader *self, gint64 now_ns);
/* Just before @thread is no longer followed. */
void rs_syscall_reader_end_thread (RsSyscallReader *self, RsLiveThread *thread, gboolean exited);

/* What follows the first word of an RS_EVENT_SYSCALL. */
void rs_syscall_reader_read_event (RsSyscallReader *self, RsEventReader *ring, const guint8 *data,
                                   gsize size);

G_END_DECLS
