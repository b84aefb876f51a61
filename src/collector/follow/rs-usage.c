#include "collector/follow/rs-usage.h"

#include <sys/wait.h>
#include <unistd.h>

#include "collector/follow/rs-live-thread.h"

/* A reading is due after this part of its subject's age, within these bounds. */
#define AGE_DIVISOR 8
#define MIN_INTERVAL_NS (15 * RS_NS_PER_MS)
/* With libringside a reading serves only if the process is killed. */
#define MIN_INTERVAL_WITH_LIBRARY_NS (60 * RS_NS_PER_MS)
#define MAX_INTERVAL_NS (250 * RS_NS_PER_MS)
#define INTERVAL_NS_PER_THREAD (2 * RS_NS_PER_MS)

/* ---- Meters ---- */

static gint64
get_cpu_ns (const RsUsage *usage)
{
  return usage->user_ns + usage->system_ns;
}

/* The split of time comes from ticks, so a finer reading can move some from one side to the other. Counts
 * fall only when a second thread takes the first one's id by an exec. */
static void
take_reading (RsUsageMeter *self, RsUsage now, gboolean is_recorded)
{
  RsUsage *recorded = &self->recorded;

  if (is_recorded && now.minor_faults >= self->last.minor_faults
      && now.major_faults >= self->last.major_faults)
    {
      gint64 cpu_ns = MAX (get_cpu_ns (recorded) + get_cpu_ns (&now) - get_cpu_ns (&self->last), 0);

      recorded->system_ns = CLAMP (recorded->system_ns + now.system_ns - self->last.system_ns, 0, cpu_ns);
      recorded->user_ns = cpu_ns - recorded->system_ns;
      recorded->minor_faults += now.minor_faults - self->last.minor_faults;
      recorded->major_faults += now.major_faults - self->last.major_faults;
    }
  self->last = now;
}

/* /proc rounds each time down to 10 ms, so it gives only the split of the exact total. */
static RsUsage
scale_to_clock (RsUsage usage, gint64 cpu_ns)
{
  double system_share = get_cpu_ns (&usage) > 0 ? (double) usage.system_ns / (double) get_cpu_ns (&usage) : 0;

  cpu_ns = MAX (cpu_ns, get_cpu_ns (&usage));
  usage.system_ns = (gint64) (system_share * (double) cpu_ns);
  usage.user_ns = cpu_ns - usage.system_ns;
  return usage;
}

static gboolean
is_due (const RsUsageMeter *self, const RsLiveProcess *process, gint64 start_ns, gint64 now_ns)
{
  gboolean is_served = process->image->slot != NULL && process->threads.length == 1;
  gint64 interval_ns = CLAMP ((now_ns - start_ns) / AGE_DIVISOR,
                              is_served ? MIN_INTERVAL_WITH_LIBRARY_NS : MIN_INTERVAL_NS, MAX_INTERVAL_NS);

  return now_ns - MAX (self->read_ns, start_ns)
         >= MAX (interval_ns, process->roster->thread_list.length * INTERVAL_NS_PER_THREAD);
}

/* ---- Threads ---- */

static void
note_thread (RsLiveThread *thread, RsUsage usage, gboolean is_recorded)
{
  take_reading (&thread->usage, usage, is_recorded);
  if (thread->index != RS_NONE)
    rs_builder_get_thread (thread->profile->builder, thread->index)->usage = thread->usage.recorded;
}

static gboolean
read_thread (RsLiveThread *thread, gboolean is_recorded)
{
  RsProcStat stat;

  if (!rs_proc_read_stat (thread->process->pid, thread->tid, &stat))
    return FALSE;
  thread->usage.read_ns = rs_now_ns ();
  note_thread (thread, scale_to_clock (stat.usage, thread->cpu_ns), is_recorded);
  return TRUE;
}

gboolean
rs_usage_read_thread (RsLiveThread *thread)
{
  return thread->exiting || read_thread (thread, rs_live_thread_is_recorded (thread));
}

void
rs_usage_skip_thread_past (RsLiveThread *thread)
{
  read_thread (thread, FALSE);
}

void
rs_usage_check_thread (RsLiveThread *thread, gint64 now_ns)
{
  if (!thread->exiting && thread->usage.read_ns <= thread->last_run_ns
      && is_due (&thread->usage, thread->process, thread->start_ns, now_ns))
    read_thread (thread, rs_live_thread_is_recorded (thread));
}

/* ---- Processes ---- */

static RsProcess *
get_row (const RsLiveProcess *process)
{
  return process->index != RS_NONE ? rs_builder_peek (process->profile->builder)->processes[process->index]
                                   : NULL;
}

static void
write_process (const RsLiveProcess *process)
{
  RsProcess *row = get_row (process);

  if (row == NULL)
    return;
  row->usage = process->usage.meter.recorded;
  row->peak_resident_bytes = MAX (process->usage.peak_bytes, process->usage.image_peak_bytes);
}

/* The kernel's mark counts only if it was reached while the process was recorded. */
static void
note_memory (RsProcessUsage *self, guint64 resident_bytes, guint64 peak_bytes, gboolean is_recorded)
{
  if (!is_recorded)
    self->past_peak_bytes = MAX (self->past_peak_bytes, peak_bytes);
  else
    self->image_peak_bytes =
        MAX (self->image_peak_bytes, peak_bytes > self->past_peak_bytes ? peak_bytes : resident_bytes);
}

static void
read_process (RsLiveProcess *process, gboolean is_recorded)
{
  RsProcessUsage *self = &process->usage;
  guint64 resident_bytes, peak_bytes;
  RsProcStat stat;

  if (!rs_proc_read_stat (process->pid, 0, &stat))
    return;
  self->meter.read_ns = rs_now_ns ();
  self->read_cpu_ns = process->cpu_ns;
  take_reading (&self->meter,
                scale_to_clock (stat.usage, rs_proc_read_cpu_clock (process->pid, RS_CPU_CLOCK_EXACT)),
                is_recorded);
  self->read_total_ns = get_cpu_ns (&self->meter.last);
  if (stat.state == 'Z' && g_queue_is_empty (&process->threads) && self->status < 0)
    self->status = stat.exit_status;
  else if (rs_proc_read_memory_use (process->pid, &resident_bytes, &peak_bytes))
    note_memory (self, resident_bytes, peak_bytes, is_recorded);
  if (self->pidfd < 0 && self->status < 0 && stat.state != 'Z')
    self->pidfd = rs_proc_open_pidfd (process->pid);
  write_process (process);
}

void
rs_usage_skip_process_past (RsLiveProcess *process)
{
  read_process (process, FALSE);
}

void
rs_usage_check_process (RsLiveProcess *process, gint64 now_ns)
{
  RsUsageMeter *meter = &process->usage.meter;
  /* Without the library nothing may be heard of it again. */
  gboolean is_urgent = process->image->slot == NULL && meter->read_ns == 0;

  if (process->exit_ns == 0 && process->cpu_ns != process->usage.read_cpu_ns
      && (is_urgent || is_due (meter, process, process->start_ns, now_ns)))
    read_process (process, rs_live_process_is_recorded (process));
}

void
rs_usage_note_resident (RsLiveProcess *process, guint64 bytes)
{
  note_memory (&process->usage, bytes, 0, TRUE);
}

void
rs_usage_check_all (RsRoster *roster)
{
  GHashTableIter iter;
  RsLiveProcess *process;

  for (GList *link = roster->thread_list.head; link != NULL; link = link->next)
    {
      RsLiveThread *thread = link->data;

      if (!thread->exiting && thread->usage.read_ns <= thread->last_run_ns)
        read_thread (thread, rs_live_thread_is_recorded (thread));
    }
  g_hash_table_iter_init (&iter, roster->processes);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &process))
    if (process->exit_ns == 0)
      read_process (process, rs_live_process_is_recorded (process));
}

/* ---- Ends ---- */

/* The program can write any number. */
static RsUsage
check_usage (const RsKernelUsage *usage)
{
  const guint64 most = RS_MAX_TIME / RS_NS_PER_US / 8;

  return (RsUsage){ (gint64) MIN (usage->user_us, most) * RS_NS_PER_US,
                    (gint64) MIN (usage->system_us, most) * RS_NS_PER_US, usage->minor_faults,
                    usage->major_faults };
}

/* A reading from /proc may be newer than a record that comes after it. */
static gboolean
is_news (const RsUsageMeter *meter, const RsEndRecord *record)
{
  return record->time_ns >= meter->read_ns;
}

void
rs_usage_take_record (RsLiveThread *thread, const RsEndRecord *record)
{
  RsLiveProcess *process = thread->process;
  RsProcessUsage *self = &process->usage;

  if (is_news (&thread->usage, record))
    note_thread (thread, check_usage (&record->thread_usage), rs_live_thread_is_recorded (thread));
  if (record->header.type != RS_RECORD_EXEC && record->header.type != RS_RECORD_PROCESS_END)
    return;
  if (is_news (&self->meter, record))
    take_reading (&self->meter, check_usage (&record->process_usage), rs_live_process_is_recorded (process));
  note_memory (self, 0, record->peak_resident_bytes, rs_live_process_is_recorded (process));
  write_process (process);
}

void
rs_usage_read_zombie (RsLiveThread *thread)
{
  if (thread->exiting)
    return;
  read_thread (thread, rs_live_thread_is_recorded (thread));
  read_process (thread->process, rs_live_process_is_recorded (thread->process));
}

void
rs_usage_note_reaped (RsLiveProcess *process, int status, guint64 peak_bytes)
{
  process->usage.status = status;
  if (process->exit_ns == 0)
    note_memory (&process->usage, 0, peak_bytes, rs_live_process_is_recorded (process));
}

/* Before its first exec a child has its parent's memory, which says nothing of the program that it is to run.
 * Only the library tells that image from a later one. */
void
rs_usage_leave_image (RsLiveProcess *process)
{
  RsProcessUsage *self = &process->usage;

  if (process->image->slot != NULL && !process->image->forked)
    self->peak_bytes = MAX (self->peak_bytes, self->image_peak_bytes);
  self->image_peak_bytes = self->past_peak_bytes = 0;
}

/* What its clock shows beyond the last reading is the kernel's work if it had left the program's code. */
void
rs_usage_finish_thread (RsLiveThread *thread, gboolean exited)
{
  RsLiveProcess *process = thread->process;
  gboolean is_recorded = rs_live_thread_is_recorded (thread);
  RsUsage usage;
  gint64 rest_ns;

  if (!thread->exiting && (!exited || thread->tid == process->pid))
    read_thread (thread, is_recorded);
  usage = thread->usage.last;
  rest_ns = MAX (thread->cpu_ns - get_cpu_ns (&usage), 0);
  if (!thread->exiting)
    {
      note_thread (thread, scale_to_clock (usage, thread->cpu_ns), is_recorded);
      return;
    }
  /* The kernel cuts its user and system times to whole microseconds. */
  if (rest_ns < 2 * RS_NS_PER_US)
    rest_ns = 0;
  usage.system_ns += rest_ns;
  note_thread (thread, usage, is_recorded);
  if (process->exit_ns != 0 && process->usage.meter.read_ns < process->exit_ns)
    {
      usage = process->usage.meter.last;
      usage.system_ns += rest_ns;
      take_reading (&process->usage.meter, usage, rs_live_process_is_recorded (process));
    }
}

/* Negative if nobody knows. */
static int
find_status (RsLiveProcess *process)
{
  RsSession *session = process->image->set->session;
  int signal = session != NULL ? rs_session_take_fatal_signal (session, process->pid) : 0;
  guint32 own_code = process->image->slot != NULL ? process->image->slot->exit_code_plus_one : 0;

  if (process->usage.status >= 0)
    return process->usage.status;
  if (signal != 0 || process->crash_signal != 0)
    return W_EXITCODE (0, signal ?: process->crash_signal);
  if (own_code != 0)
    return W_EXITCODE ((int) (own_code - 1) & 0xff, 0);
  return process->usage.pidfd >= 0 ? rs_proc_read_pidfd_status (process->usage.pidfd) : -1;
}

void
rs_usage_finish_process (RsLiveProcess *process, gboolean exited)
{
  RsProcessUsage *self = &process->usage;
  RsProcess *row = get_row (process);
  int status;

  if (process->exit_ns == 0 || process->crash_signal != 0)
    read_process (process, rs_live_process_is_recorded (process));
  /* If it was gone by then, its threads' clocks are the last that is known of it. */
  if (process->exit_ns == 0)
    take_reading (
        &self->meter,
        scale_to_clock (self->meter.last, MAX (self->read_total_ns + process->cpu_ns - self->read_cpu_ns, 0)),
        rs_live_process_is_recorded (process));
  write_process (process);
  status = exited ? find_status (process) : -1;
  if (row != NULL && status >= 0)
    {
      row->exit_code = WIFEXITED (status) ? WEXITSTATUS (status) : -1;
      row->exit_signal = WIFSIGNALED (status) ? WTERMSIG (status) : 0;
    }
  if (self->pidfd >= 0)
    close (self->pidfd);
}
