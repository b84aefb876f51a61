/* stdio reads and writes without calling the functions that the library wraps. It calls through tables, which
 * libc exports along with the functions in them; so those entries are replaced, in a process that has a
 * stream on a pipe or a socket. */
#include "recorder/waits/rs-streams.h"

#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/waits/rs-transfers.h"
#include "recorder/waits/rs-wait-stacks.h"

static ssize_t (*real_read) (FILE *stream, void *data, ssize_t size);
static ssize_t (*real_write) (FILE *stream, const void *data, ssize_t size);

__attribute__ ((noinline)) static ssize_t
time_read (FILE *stream, void *data, ssize_t size)
{
  RS_TIME_TRANSFER (real_read, (stream, data, size), rs_glibc_stream_descriptor (stream), RS_TRANSFER_IN, 0);
}

__attribute__ ((noinline)) static ssize_t
time_write (FILE *stream, const void *data, ssize_t size)
{
  RS_TIME_TRANSFER (real_write, (stream, data, size), rs_glibc_stream_descriptor (stream), RS_TRANSFER_OUT,
                    0);
}

static ssize_t
read_stream (FILE *stream, void *data, ssize_t size)
{
  return (rs_endpoint_is_known_file (rs_glibc_stream_descriptor (stream)) ? real_read
                                                                          : time_read) (stream, data, size);
}

static ssize_t
write_stream (FILE *stream, const void *data, ssize_t size)
{
  return (rs_endpoint_is_known_file (rs_glibc_stream_descriptor (stream)) ? real_write
                                                                          : time_write) (stream, data, size);
}

/* Only where the loader has made the entries read-only is it known how to leave their page as it was. */
static int
replace_entries (struct dl_phdr_info *module, size_t size, void *table)
{
  void **entries = (void **) table + RS_GLIBC_STREAM_READ_ENTRY;
  uintptr_t page = (uintptr_t) entries & -(uintptr_t) RS_PAGE_SIZE, end = (uintptr_t) (entries + 2);

  for (const ElfW (Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    {
      uintptr_t start = module->dlpi_addr + segment->p_vaddr;

      if (segment->p_type != PT_GNU_RELRO || (uintptr_t) entries < start
          || end > ((start + segment->p_memsz) & -(uintptr_t) RS_PAGE_SIZE))
        continue;
      if (entries[0] == real_read && entries[1] == real_write
          && rs_syscall (SYS_mprotect, page, end - page, PROT_READ | PROT_WRITE) == 0)
        {
          entries[0] = read_stream;
          entries[1] = write_stream;
          rs_syscall (SYS_mprotect, page, end - page, PROT_READ);
        }
      return 1;
    }
  return 0;
}

void
rs_streams_follow (int fd)
{
  static atomic_bool has_tried;
  const RsEndpoint *endpoint = rs_endpoint_get (fd);
  int saved_errno = errno;

  /* The loader's lock may be taken only where no other thread can have held it at a fork. */
  if (endpoint == NULL || endpoint->inode == 0 || rs_process.loader_lock_unsafe || !rs_waits_may_ask_kernel ()
      || atomic_exchange (&has_tried, true))
    return;
  real_read = RS_REAL (_IO_file_read);
  real_write = RS_REAL (_IO_file_write);
  RS_REAL (dl_iterate_phdr) (replace_entries, rs_real_get (RS_REAL__IO_file_jumps));
  errno = saved_errno;
}
