/* The collector's end of the session: finds the processes and threads that libringside announces, and reads
 * their rings. Every function takes a NULL pool, for a recording that has no session. */
#pragma once

#include "collector/follow/rs-live-thread.h"

G_BEGIN_DECLS

typedef struct RsSessionReader RsSessionReader;

typedef struct RsSlotReader
{
  RsLiveThread *thread;
  RsThreadSlot *slot;
  RsRingReader samples;
  struct RsEventReader *events;
  guint32 lost; /* As far as it has been counted. */
  gint64 drained_ns;
  GBytes *exit_record; /* The stack on which it ended its process, or NULL. */
  gint64 last_sample_ns;
  gint64 last_sample_cpu_ns;
} RsSlotReader;

RsSessionReader *rs_session_reader_new (RsCollector *collector);
void rs_session_reader_free (RsSessionReader *self);

/* Follows what is newly announced, and takes in every record. */
void rs_session_reader_drain (RsSessionReader *self);
/* The same, but leaves out the rings of threads that have long been idle. */
void rs_session_reader_drain_active (RsSessionReader *self);
/* Whether a slot of @pid has yet to be taken in. Until it is, the process must not be ended. */
gboolean rs_session_reader_has_news (RsSessionReader *self, pid_t pid);

/* These read the last records. Slots go back to the pool if their writers have @exited. */
void rs_session_reader_close_thread (RsSessionReader *self, RsLiveThread *thread, gboolean exited);
void rs_session_reader_close_process (RsSessionReader *self, RsLiveProcess *process, gboolean exited);

G_END_DECLS
