#include "collector/host/rs-proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "collector/host/rs-descriptors.h"
#include "recorder/protocol/rs-glibc.h"

/* A reading that took longer was interrupted, and is made again. */
#define MAX_READING_NS (500 * RS_NS_PER_US)
#define MAX_TRIES 4
#define PIDFD_HAS_EXIT (1 << 3)

typedef struct
{
  char text[80];
} Path;

static Path
make_path (pid_t pid, pid_t tid, const char *name)
{
  Path path;

  if (tid == 0)
    g_snprintf (path.text, sizeof path.text, "/proc/%d/%s", pid, name);
  else
    g_snprintf (path.text, sizeof path.text, "/proc/%d/task/%d/%s", pid, tid, name);
  return path;
}

gint64
rs_now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * RS_NS_PER_S + now.tv_nsec;
}

void
rs_proc_file_close (RsProcFile *self)
{
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
}

/* Ends the text with a NUL. On failure errno says why. */
static gboolean
read_text (RsProcFile *file, char *text, gsize size)
{
  gboolean keep = TRUE;
  gssize length;

  if (file->fd < 0)
    {
      file->fd = open (make_path (file->pid, file->tid, file->name).text, O_RDONLY | O_CLOEXEC);
      if (file->fd < 0)
        return FALSE;
      keep = rs_can_keep_descriptor (file->fd);
    }
  length = pread (file->fd, text, size - 1, 0);
  if (!keep)
    rs_proc_file_close (file);
  if (length < 0)
    return FALSE;
  text[length] = '\0';
  return TRUE;
}

gboolean
rs_proc_read_schedstat (RsProcFile *file, RsReading *out_reading)
{
  char text[80], *next = text;

  /* With the time taken afterwards, a short delay looks like a lagging clock, which the ledger corrects. */
  for (guint n_tries = 0; n_tries < MAX_TRIES; n_tries++)
    {
      gint64 before_ns = rs_now_ns ();

      if (!read_text (file, text, sizeof text))
        return FALSE;
      out_reading->time_ns = rs_now_ns ();
      if (out_reading->time_ns - before_ns < MAX_READING_NS)
        break;
    }
  out_reading->cpu_ns = strtoll (next, &next, 10);
  out_reading->queued_ns = strtoll (next, &next, 10);
  out_reading->turns = strtoull (next, &next, 10);
  return TRUE;
}

RsProcActivity
rs_proc_read_syscall (RsProcFile *file, RsSyscall *out_call)
{
  char text[256], *next = text;

  if (!read_text (file, text, sizeof text))
    return errno == ESRCH || errno == ENOENT ? RS_PROC_EXITED : RS_PROC_HIDDEN;
  if (text[0] == 'r')
    return RS_PROC_AWAKE;

  *out_call = (RsSyscall){ .number = strtoll (next, &next, 10) };
  for (guint i = 0; out_call->number >= 0 && i < G_N_ELEMENTS (out_call->arguments); i++)
    out_call->arguments[i] = strtoull (next, &next, 16);
  out_call->stack_pointer = strtoull (next, &next, 16);
  out_call->instruction_pointer = strtoull (next, &next, 16);
  return out_call->instruction_pointer != 0 ? RS_PROC_BLOCKED : RS_PROC_EXITED;
}

gint64
rs_proc_read_resident_bytes (RsProcFile *file)
{
  char text[160], *next = text;

  if (!read_text (file, text, sizeof text) || strtoll (next, &next, 10) == 0)
    return -1;
  return strtoll (next, NULL, 10) * sysconf (_SC_PAGESIZE);
}

gboolean
rs_proc_read_name (RsProcFile *file, char out_name[16])
{
  char text[18];

  if (!read_text (file, text, sizeof text) || text[0] == '\0')
    return FALSE;
  text[strlen (text) - 1] = '\0';
  g_strlcpy (out_name, text, 16);
  return TRUE;
}

gboolean
rs_proc_read_stat (pid_t pid, pid_t tid, RsProcStat *out_stat)
{
  enum
  {
    FIELD_PARENT = 4,
    FIELD_FLAGS = 9,
    FIELD_MINOR_FAULTS = 10,
    FIELD_CHILDREN_MINOR_FAULTS = 11,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15,
    FIELD_CHILDREN_USER_TIME = 16,
    FIELD_CHILDREN_SYSTEM_TIME = 17,
    FIELD_EXIT_STATUS = 52,
    FLAG_EXITING = 4,
  };
  RsProcFile file = RS_PROC_FILE_INIT (pid, tid, "stat");
  gint64 unit_ns = RS_NS_PER_S / sysconf (_SC_CLK_TCK);
  char text[1280];
  /* The name may hold parentheses of its own. */
  char *next = read_text (&file, text, sizeof text) ? strrchr (text, ')') : NULL;

  rs_proc_file_close (&file);
  if (next == NULL || strlen (next) < 4)
    return FALSE;
  *out_stat = (RsProcStat){ .state = next[2] };
  next += 3;
  for (int field = FIELD_PARENT; field <= FIELD_EXIT_STATUS; field++)
    {
      gint64 value = strtoll (next, &next, 10);

      if (field == FIELD_FLAGS)
        out_stat->exiting = (value & FLAG_EXITING) != 0;
      else if (field == FIELD_MINOR_FAULTS)
        out_stat->usage.minor_faults = value;
      else if (field == FIELD_CHILDREN_MINOR_FAULTS)
        out_stat->has_reaped = value != 0;
      else if (field == FIELD_MAJOR_FAULTS)
        out_stat->usage.major_faults = value;
      else if (field == FIELD_USER_TIME)
        out_stat->usage.user_ns = value * unit_ns;
      else if (field == FIELD_SYSTEM_TIME)
        out_stat->usage.system_ns = value * unit_ns;
      else if (field == FIELD_CHILDREN_USER_TIME || field == FIELD_CHILDREN_SYSTEM_TIME)
        out_stat->children_cpu_ns += value * unit_ns;
      else if (field == FIELD_EXIT_STATUS)
        out_stat->exit_status = (int) value;
    }
  return TRUE;
}

static guint64
find_in_status (const char *status, const char *key, guint base)
{
  g_autofree char *label = g_strconcat ("\n", key, ":", NULL);
  const char *line = status != NULL ? strstr (status, label) : NULL;

  return line != NULL ? g_ascii_strtoull (line + strlen (label), NULL, base) : 0;
}

gboolean
rs_proc_read_memory_use (pid_t pid, guint64 *out_resident_bytes, guint64 *out_peak_bytes)
{
  g_autofree char *status = rs_proc_read_file (pid, "status", NULL);

  *out_resident_bytes = find_in_status (status, "VmRSS", 10) * 1024;
  *out_peak_bytes = find_in_status (status, "VmHWM", 10) * 1024;
  return *out_peak_bytes != 0;
}

int
rs_proc_open_pidfd (pid_t pid)
{
  int fd = (int) syscall (SYS_pidfd_open, pid, 0);

  if (fd < 0 || rs_can_keep_descriptor (fd))
    return fd;
  close (fd);
  return -1;
}

int
rs_proc_read_pidfd_status (int pidfd)
{
  /* The kernel's struct pidfd_info, which is newer than most systems' headers. */
  struct
  {
    guint64 mask, cgroup;
    guint32 ids[11];
    gint32 exit_status;
  } info = { PIDFD_HAS_EXIT };

  return ioctl (pidfd, _IOWR (0xff, 11, info), &info) == 0 && (info.mask & PIDFD_HAS_EXIT) ? info.exit_status
                                                                                           : -1;
}

/* g_file_get_contents () takes twice as many system calls for a file without a size. */
static char *
read_whole (Path path, gsize *out_length)
{
  int fd = open (path.text, O_RDONLY | O_CLOEXEC);
  GString *text;
  char part[4096];
  gssize length;

  if (fd < 0)
    return NULL;
  text = g_string_new (NULL);
  while ((length = read (fd, part, sizeof part)) > 0)
    g_string_append_len (text, part, length);
  close (fd);
  if (out_length != NULL)
    *out_length = length == 0 ? text->len : 0;
  return g_string_free (text, length < 0);
}

char *
rs_proc_read_file (pid_t pid, const char *name, gsize *out_length)
{
  return read_whole (make_path (pid, 0, name), out_length);
}

guint64
rs_proc_read_status (pid_t tid, const char *key, guint base)
{
  g_autofree char *status = rs_proc_read_file (tid, "status", NULL);

  return find_in_status (status, key, base);
}

RsProcSignals
rs_proc_read_signals (pid_t tid)
{
  g_autofree char *status = rs_proc_read_file (tid, "status", NULL);

  return (RsProcSignals){ find_in_status (status, "SigPnd", 16) | find_in_status (status, "ShdPnd", 16),
                          find_in_status (status, "SigBlk", 16), find_in_status (status, "SigCgt", 16) };
}

pid_t
rs_proc_read_inner_id (pid_t tid)
{
  g_autofree char *status = rs_proc_read_file (tid, "status", NULL);
  const char *line = status != NULL ? strstr (status, "\nNSpid:") : NULL;
  const char *last = line != NULL ? memrchr (line, '\t', strchrnul (line + 1, '\n') - line) : NULL;

  /* A kernel without namespaces has no such line. */
  return last != NULL ? (pid_t) strtol (last, NULL, 10) : status != NULL ? tid : 0;
}

gint64
rs_proc_read_cpu_clock (pid_t pid, RsCpuClock clock)
{
  struct timespec time;

  /* The kernel's encoding, of which clock_getcpuclockid () offers only the exact clock. */
  if (clock_gettime ((clockid_t) (~(guint) pid << 3 | clock), &time) != 0)
    return -1;
  return time.tv_sec * RS_NS_PER_S + time.tv_nsec;
}

guint64
rs_proc_find_robust_list (pid_t tid)
{
  guint64 list = 0;
  gsize size;

  return syscall (SYS_get_robust_list, tid, &list, &size) == 0 && list > RS_GLIBC_MAX_ROBUST_LIST_OFFSET
             ? list
             : 0;
}

char *
rs_proc_read_link (pid_t pid, const char *name)
{
  return g_file_read_link (make_path (pid, 0, name).text, NULL);
}

gboolean
rs_proc_is_descendant (pid_t pid)
{
  do
    pid = (pid_t) rs_proc_read_status (pid, "PPid", 10);
  while (pid != 0 && pid != getpid ());
  return pid != 0;
}

void
rs_proc_list_threads (pid_t pid, GArray *tids)
{
  g_autoptr (GDir) folder = g_dir_open (make_path (pid, 0, "task").text, 0, NULL);
  const char *name;

  while (folder != NULL && (name = g_dir_read_name (folder)) != NULL)
    {
      pid_t tid = strtol (name, NULL, 10);

      g_array_append_val (tids, tid);
    }
}

void
rs_proc_list_children (pid_t pid, pid_t tid, GArray *pids)
{
  g_autofree char *text = read_whole (make_path (pid, tid, "children"), NULL);
  pid_t child;

  if (text == NULL)
    return;
  for (char *next = text; (child = strtol (next, &next, 10)) > 0;)
    g_array_append_val (pids, child);
}

gboolean
rs_proc_has_children (pid_t pid, pid_t tid)
{
  g_autoptr (GArray) children = g_array_new (FALSE, FALSE, sizeof (pid_t));

  rs_proc_list_children (pid, tid, children);
  return children->len > 0;
}

/* Each is four lines, as "ID: 0", "signal: 28/52696e6700000001", "notify: signal/tid.866" and "ClockID:
 * -6930". */
GArray *
rs_proc_list_timers (pid_t pid)
{
  g_autofree char *text = rs_proc_read_file (pid, "timers", NULL);
  GArray *timers = g_array_new (FALSE, FALSE, sizeof (RsProcTimer));
  RsProcTimer timer = { 0 };
  long clock;

  for (char *rest = text, *line; (line = strsep (&rest, "\n")) != NULL;)
    if (g_str_has_prefix (line, "ID: "))
      timer = (RsProcTimer){ (int) strtol (line + strlen ("ID: "), NULL, 10) };
    else if (g_str_has_prefix (line, "signal: ") && strchr (line, '/') != NULL)
      timer.value = g_ascii_strtoull (strchr (line, '/') + 1, NULL, 16);
    else if (g_str_has_prefix (line, "notify: signal/tid."))
      timer.tid = (pid_t) strtol (line + strlen ("notify: signal/tid."), NULL, 10);
    else if (g_str_has_prefix (line, "ClockID: "))
      {
        clock = strtol (line + strlen ("ClockID: "), NULL, 10);
        timer.counts_cpu_time =
            clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
        g_array_append_val (timers, timer);
      }
  return timers;
}

guint
rs_proc_count_threads (pid_t pid)
{
  struct stat folder;

  return stat (make_path (pid, 0, "task").text, &folder) == 0 ? folder.st_nlink - 2 : 0;
}

gsize
rs_proc_read_memory (guint64 address, void *buffer, gsize length, gpointer tid)
{
  struct iovec local = { buffer, length }, remote = { GSIZE_TO_POINTER (address), length };
  gssize n_read = process_vm_readv (GPOINTER_TO_INT (tid), &local, 1, &remote, 1, 0);

  return MAX (n_read, 0);
}
