#include "recorder/core/rs-own-usage.h"

#include "recorder/protocol/rs-text.h"

#include <fcntl.h>
#include <sys/resource.h>

/* A look at /proc/self would cost a shorter process several percent. */
#define LEAST_LOOKING_NS 2000000

/* After an exec, getrusage goes on giving the peak of the previous image until this one exceeds it. */
static long inherited_peak_kb;
static bool is_forked;

static RsKernelUsage
read_usage (int who, long *out_peak_kb)
{
  struct rusage usage = { 0 };

  rs_syscall (SYS_getrusage, who, &usage);
  *out_peak_kb = usage.ru_maxrss;
  return (RsKernelUsage){ usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec,
                          usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec, usage.ru_minflt,
                          usage.ru_majflt };
}

void
rs_own_usage_start (bool forked)
{
  is_forked = forked;
  if (forked)
    inherited_peak_kb = 0;
  else
    read_usage (RUSAGE_THREAD, &inherited_peak_kb);
}

/* 0 if it is not in the first part of the file, as with very many groups. */
static uint64_t
read_image_peak_kb (void)
{
  long fd = rs_syscall (SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC), length;
  char text[1024];

  if (fd < 0)
    return 0;
  length = rs_syscall (SYS_pread64, fd, text, sizeof text - 1, 0);
  rs_syscall (SYS_close, fd);
  text[length > 0 ? length : 0] = '\0';
  for (const char *at = text, *value; *at != '\0'; at++)
    if (*at == '\n' && (value = rs_text_after (at, "\nVmHWM:")) != NULL)
      {
        uint64_t kb;

        while (*value == ' ' || *value == '\t')
          value++;
        kb = rs_text_parse_number (&value);
        return *value == ' ' ? kb : 0;
      }
  return 0;
}

void
rs_own_usage_read (RsEndRecord *record)
{
  bool is_exec = record->header.type == RS_RECORD_EXEC;
  long peak_kb;

  record->thread_usage = read_usage (RUSAGE_THREAD, &peak_kb);
  if (!is_exec && record->header.type != RS_RECORD_PROCESS_END)
    return;
  record->process_usage = read_usage (RUSAGE_SELF, &peak_kb);
  /* What a forked child has before its exec is its parent's. */
  if (is_exec && is_forked)
    return;
  if (peak_kb > inherited_peak_kb)
    record->peak_resident_bytes = 1024 * (uint64_t) peak_kb;
  else if (record->cpu_ns >= LEAST_LOOKING_NS)
    record->peak_resident_bytes = 1024 * read_image_peak_kb ();
}
