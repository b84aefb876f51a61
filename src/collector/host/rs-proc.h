/* What /proc tells of processes and threads. Reading it disturbs nobody. A thread may end at any moment, so
 * every call can fail. */
#pragma once

#include <sys/types.h>

#include "collector/account/rs-ledger.h"
#include "collector/arch/rs-system-calls.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* CLOCK_MONOTONIC, the clock of everything in the collector. */
gint64 rs_now_ns (void);

/* A file that is read again and again. It stays open while there are descriptors to spare. */
typedef struct
{
  pid_t pid;
  pid_t tid;
  const char *name;
  int fd;
} RsProcFile;

#define RS_PROC_FILE_INIT(pid_, tid_, name_) ((RsProcFile){ (pid_), (tid_), (name_), -1 })

void rs_proc_file_close (RsProcFile *self);
/* Fills in the time and the clocks. */
gboolean rs_proc_read_schedstat (RsProcFile *file, RsReading *out_reading);

typedef enum
{
  RS_PROC_AWAKE,
  RS_PROC_BLOCKED,
  RS_PROC_EXITED, /* It runs the program no more, though it may not have been reaped. */
  RS_PROC_HIDDEN, /* We may not look. */
} RsProcActivity;

RsProcActivity rs_proc_read_syscall (RsProcFile *file, RsSyscall *out_call);
/* From "statm". Negative on failure. */
gint64 rs_proc_read_resident_bytes (RsProcFile *file);
/* From "comm". The name is any bytes. */
gboolean rs_proc_read_name (RsProcFile *file, char out_name[16]);

typedef struct
{
  char state;
  gboolean exiting;       /* Or has exited. */
  RsUsage usage;          /* Its times are rounded down to 10 ms. */
  gint64 children_cpu_ns; /* Of the descendants that have been waited for. */
  gboolean has_reaped;
  int exit_status; /* Of a zombie, as from wait (). */
} RsProcStat;

gboolean rs_proc_read_stat (pid_t pid, pid_t tid, RsProcStat *out_stat);
/* FALSE for a zombie. */
gboolean rs_proc_read_memory_use (pid_t pid, guint64 *out_resident_bytes, guint64 *out_peak_bytes);
/* Negative on failure, or if there is no descriptor to spare. */
int rs_proc_open_pidfd (pid_t pid);
/* As from wait (), once anybody has reaped the process. Negative until then, and before Linux 6.15. */
int rs_proc_read_pidfd_status (int pidfd);
/* The whole of a file such as "cmdline" or "maps", or NULL. */
char *rs_proc_read_file (pid_t pid, const char *name, gsize *out_length);
/* A number from "status", such as "Tgid"; or 0. */
guint64 rs_proc_read_status (pid_t tid, const char *key, guint base);
/* Sets of signals, as they were at one moment. Empty on failure. */
typedef struct
{
  guint64 pending; /* For the thread or for its process. */
  guint64 blocked;
  guint64 handled;
} RsProcSignals;

RsProcSignals rs_proc_read_signals (pid_t tid);
/* The id that the thread has in its own pid namespace; or 0. */
pid_t rs_proc_read_inner_id (pid_t tid);
/* The address of the thread's list of robust mutexes, which tells glibc's record of it; or 0. */
guint64 rs_proc_find_robust_list (pid_t tid);
/* The target of a link such as "exe" or "fd/3", or NULL. */
char *rs_proc_read_link (pid_t pid, const char *name);

typedef enum
{
  RS_CPU_CLOCK_TICKS,      /* User and system time, as the ticks have counted them. */
  RS_CPU_CLOCK_USER_TICKS, /* The same without system time. */
  RS_CPU_CLOCK_EXACT,
} RsCpuClock;

/* The CPU time of all threads that the process has had. Negative if it is gone. */
gint64 rs_proc_read_cpu_clock (pid_t pid, RsCpuClock clock);

/* Of this process. */
gboolean rs_proc_is_descendant (pid_t pid);

/* These append to an array of pid_t. */
void rs_proc_list_threads (pid_t pid, GArray *tids);
void rs_proc_list_children (pid_t pid, pid_t tid, GArray *pids);
gboolean rs_proc_has_children (pid_t pid, pid_t tid);
/* Far cheaper than listing them. 0 if the process is gone. */
guint rs_proc_count_threads (pid_t pid);

/* A POSIX timer. */
typedef struct
{
  int id;
  guint64 value; /* Its signals' si_value. */
  pid_t tid;     /* That gets them, or 0 if any thread may. */
  gboolean counts_cpu_time;
} RsProcTimer;

/* Of RsProcTimer. */
GArray *rs_proc_list_timers (pid_t pid);

/* Reads up to @length bytes of the memory of @tid, a pid_t in a pointer, and returns how many it could. */
gsize rs_proc_read_memory (guint64 address, void *buffer, gsize length, gpointer tid);

G_END_DECLS
