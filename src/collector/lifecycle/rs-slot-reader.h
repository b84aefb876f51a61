/* Reads the rings of one thread that libringside has announced. They are untrusted. */
#pragma once

#include "collector/events/rs-program-events.h"

G_BEGIN_DECLS

typedef struct RsSlotReader RsSlotReader;

/* Sets the thread's slot_reader and event_reader. *@is_taken stays TRUE for as long as they are open. */
void rs_slot_reader_open (RsLiveThread *thread, RsThreadSlot *slot, RsEvents *events, guint8 *is_taken);
/* Reads the last records. The slot is freed if its writer has @exited. */
void rs_slot_reader_close (RsSlotReader *self, gboolean exited);

/* Takes in at least the records from before @now_ns. */
void rs_slot_reader_drain (RsSlotReader *self, gint64 now_ns);
/* Whether the last drain left samples unread. A poll would take the events past them, and with those their
 * scopes. Takes NULL. */
gboolean rs_slot_reader_is_behind (const RsSlotReader *self);

/* A time, and a thread's CPU time, that a program has written, brought within what can be true. */
gint64 rs_check_time (const RsLiveProfile *profile, gint64 time_ns);
gint64 rs_check_cpu_time (gint64 cpu_ns);

G_END_DECLS
