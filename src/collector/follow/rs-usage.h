/* The kernel's totals for threads and processes: user and system time, page faults, peak memory and the exit
 * status. libringside reads them as a thread or a process ends; /proc serves for those that get no such
 * chance.
 */
#pragma once

#include "collector/follow/rs-roster.h"
#include "recorder/protocol/rs-protocol.h"

G_BEGIN_DECLS

typedef struct
{
  RsUsage last;     /* The kernel's totals at the last reading. */
  RsUsage recorded; /* The part of them that came while it was recorded. */
  gint64 read_ns;
} RsUsageMeter;

typedef struct
{
  RsUsageMeter meter;
  gint64 read_total_ns;     /* At the last reading from /proc: the kernel's total, */
  gint64 read_cpu_ns;       /* and that of the threads that were followed. */
  guint64 peak_bytes;       /* Of the images that it has left. */
  guint64 image_peak_bytes; /* Of this one so far. */
  guint64 past_peak_bytes;  /* The kernel's mark, if that is from a time that was not recorded. */
  int status;               /* As from wait (), or negative. */
  int pidfd;                /* Or negative. */
} RsProcessUsage;

#define RS_PROCESS_USAGE_INIT ((RsProcessUsage){ .status = -1, .pidfd = -1 })

/* For a thread or a process whose time so far is not to be in the profile. */
void rs_usage_skip_thread_past (RsLiveThread *thread);
void rs_usage_skip_process_past (RsLiveProcess *process);

/* At each survey. They read /proc less often as their subject grows older. */
void rs_usage_check_thread (RsLiveThread *thread, gint64 now_ns);
void rs_usage_check_process (RsLiveProcess *process, gint64 now_ns);
/* Brings the thread's meter up to date at once. FALSE if it has vanished without a last word. */
gboolean rs_usage_read_thread (RsLiveThread *thread);
/* While it is recorded. */
void rs_usage_note_resident (RsLiveProcess *process, guint64 bytes);
/* Before a pause begins or ends, and before saving. */
void rs_usage_check_all (RsRoster *roster);

void rs_usage_take_record (RsLiveThread *thread, const RsEndRecord *record);
/* Before and after the collector reaps a child of its own. */
void rs_usage_read_zombie (RsLiveThread *thread);
void rs_usage_note_reaped (RsLiveProcess *process, int status, guint64 peak_bytes);
/* Before @process gets a new image. */
void rs_usage_leave_image (RsLiveProcess *process);

void rs_usage_finish_thread (RsLiveThread *thread, gboolean exited);
void rs_usage_finish_process (RsLiveProcess *process, gboolean exited);

G_END_DECLS
