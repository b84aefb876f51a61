#include "collector/arch/rs-tracee-private.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

#include "recorder/protocol/rs-arch.h"

#define NO_CLOCK 1000
/* Newer than some C libraries' headers. */
#define GET_RSEQ_CONFIGURATION 0x420f

gboolean
rs_tracee_read (const RsTracee *self, guint64 address, void *buffer, gsize size)
{
  struct iovec local = { buffer, size }, remote = { GSIZE_TO_POINTER (address), size };

  return process_vm_readv (self->tid, &local, 1, &remote, 1, 0) == (gssize) size;
}

guint64
rs_tracee_install_timer_routine (const RsTracee *self, guint64 vdso)
{
  static const guint8 blank[RS_TIMER_ROUTINE_BYTES];
  guint8 present[RS_TIMER_ROUTINE_BYTES];
  guint64 image_end, address;
  Elf64_Ehdr header;

  if (!rs_tracee_read (self, vdso, &header, sizeof header))
    return 0;
  image_end = vdso + header.e_shoff + (guint64) header.e_shnum * header.e_shentsize;
  address = ((image_end - 1) | (RS_PAGE_SIZE - 1)) + 1 - RS_TIMER_ROUTINE_BYTES;
  if (address < image_end || !rs_tracee_read (self, address, present, sizeof present))
    return 0;
  if (memcmp (present, rs_timer_routine, sizeof present) == 0)
    return address;
  if (memcmp (present, blank, sizeof present) != 0)
    return 0;
  for (gsize offset = 0; offset < RS_TIMER_ROUTINE_BYTES; offset += sizeof (long))
    {
      long word;

      memcpy (&word, rs_timer_routine + offset, sizeof word);
      if (ptrace (PTRACE_POKETEXT, self->tid, address + offset, word) != 0)
        return 0;
    }
  return address;
}

/* The kernel aborts a restartable sequence only if the thread resumes inside it. */
gboolean
rs_tracee_is_in_restartable_sequence (const RsTracee *self, guint64 pc)
{
  struct
  {
    guint64 area;
    guint32 size, signature, flags, padding;
  } configuration = { 0 };
  guint64 current = 0, range[2];

  ptrace (GET_RSEQ_CONFIGURATION, self->tid, sizeof configuration, &configuration);
  return configuration.area != 0 && rs_tracee_read (self, configuration.area + 8, &current, sizeof current)
         && current != 0 && rs_tracee_read (self, current + 8, range, sizeof range)
         && pc - range[0] < range[1];
}

/* A goroutine's stack has no guard page. Its lower end is the first word of its record. */
gboolean
rs_tracee_would_overflow_goroutine (const RsTracee *self, guint64 goroutine, guint64 frame,
                                    guint64 stack_pointer)
{
  guint64 low;

  return rs_tracee_read (self, goroutine, &low, sizeof low) && low > frame && low <= stack_pointer;
}

RsTimerArguments
rs_timer_order_get_arguments (const RsTimerOrder *order)
{
  return (RsTimerArguments){
    .value = order->value,
    .signal = order->signal,
    .notify = SIGEV_THREAD_ID,
    .tid = order->tid,
    .new_timer = -1,
    /* Expiring at the very first tick gives a short thread its fair chance. */
    .times = { { order->interval_ns / 1000000000, order->interval_ns % 1000000000 }, { 0, 1 } },
    .clock = order->tid != 0 ? rs_thread_cpu_clock (order->tid) : NO_CLOCK,
    .old_timer = order->old_timer,
  };
}

/* Unlike the write, a peek grows a stack to its next page; but the write respects a guard page. */
gboolean
rs_tracee_write_stack (const RsTracee *self, guint64 address, void *data, gsize size)
{
  struct iovec local = { data, size }, remote = { GSIZE_TO_POINTER (address), size };

  ptrace (PTRACE_PEEKDATA, self->tid, address, NULL);
  return process_vm_writev (self->tid, &local, 1, &remote, 1, 0) == (gssize) size;
}
