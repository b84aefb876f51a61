#include "recorder/core/rs-memory.h"

#include "recorder/core/rs-process.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/uio.h>

bool rs_memory_is_locked_in_future;

void *
rs_map_memory (size_t size)
{
  bool is_locked = rs_memory_is_locked_in_future;
  /* The kernel would fill a locked mapping at once if it could be written. */
  long address = rs_syscall (SYS_mmap, 0, size, is_locked ? PROT_NONE : PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

  if (address < 0)
    return NULL;
  if (!is_locked)
    return (void *) address;
  rs_syscall (SYS_munlock, address, size);
  if (rs_syscall (SYS_mprotect, address, size, PROT_READ | PROT_WRITE) == 0)
    return (void *) address;
  rs_syscall (SYS_munmap, address, size);
  return NULL;
}

bool
rs_grow_memory (uint8_t **memory, size_t *capacity, size_t needed, size_t first_capacity)
{
  while (*capacity < needed)
    {
      size_t size = *capacity != 0 ? 2 * *capacity : first_capacity;
      long address = *capacity != 0 ? rs_syscall (SYS_mremap, *memory, *capacity, size, MREMAP_MAYMOVE)
                                    : (long) rs_map_memory (size);

      if (address <= 0)
        return false;
      *memory = (uint8_t *) address;
      *capacity = size;
    }
  return true;
}

/* How many of these bytes can be read within the page of the first. The kernel fetches a signal mask before
 * it looks at what to do with it. */
static size_t
measure_in_page (uintptr_t address, size_t size)
{
  size_t offset = address % RS_PAGE_SIZE;

  if (size == 0 || rs_syscall (SYS_rt_sigprocmask, -1, address - offset, NULL, sizeof (uint64_t)) != -EINVAL)
    return 0;
  return MIN (size, RS_PAGE_SIZE - offset);
}

size_t
rs_measure_readable (uintptr_t address, size_t size)
{
  size_t done = 0;

  for (size_t step; (step = measure_in_page (address + done, size - done)) > 0;)
    done += step;
  return done;
}

/* Page by page, so that another thread has next to no time to protect one between its check and its copy. */
size_t
rs_read_own_stack (void *to, uintptr_t address, size_t size)
{
  size_t done = 0;

  for (size_t step; (step = measure_in_page (address + done, size - done)) > 0; done += step)
    rs_copy_unchecked ((uint8_t *) to + done, (void *) (address + done), step);
  return done;
}

size_t
rs_read_own_memory (void *to, uintptr_t address, size_t size)
{
  struct iovec local = { to, size }, remote = { (void *) address, size };
  long n_read = rs_process_has_unknown_filter ()
                    ? -EPERM
                    : rs_syscall (SYS_process_vm_readv, rs_syscall (SYS_gettid), &local, 1, &remote, 1, 0);

  if (n_read >= 0 || n_read == -EFAULT)
    return n_read > 0 ? n_read : 0;
  return rs_read_own_stack (to, address, size);
}
