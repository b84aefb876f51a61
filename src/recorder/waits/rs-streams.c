/* stdio reads and writes without calling the functions that the library wraps. It calls through tables, which
 * libc exports along with the functions in them; so those entries are replaced, in a process that has a
 * stream on a pipe or a socket. */
#include "recorder/waits/rs-streams.h"

#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-glibc.h"
#include "recorder/protocol/rs-text.h"
#include "recorder/waits/rs-transfers.h"
#include "recorder/waits/rs-wait-stacks.h"

#include <gnu/lib-names.h>

static ssize_t (*real_read) (FILE *stream, void *data, ssize_t size);
static ssize_t (*real_write) (FILE *stream, const void *data, ssize_t size);
static int (*real_close) (FILE *stream);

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

static int
close_stream (FILE *stream)
{
  rs_endpoint_close (rs_glibc_stream_descriptor (stream));
  return real_close (stream);
}

/* The loader's list begins with the modules that are never unloaded, so it needs no lock as far as libc. */
static const ElfW (Ehdr) * find_libc (void)
{
  for (const struct link_map *module = _r_debug.r_map; module != NULL; module = module->l_next)
    if (rs_text_equal (rs_text_get_file_name (module->l_name), LIBC_SO))
      return (const ElfW (Ehdr) *) module->l_addr;
  return NULL;
}

static bool
was_made_read_only (const ElfW (Ehdr) * libc, uintptr_t start, uintptr_t end)
{
  const ElfW (Phdr) *segments = libc != NULL ? (const void *) ((uintptr_t) libc + libc->e_phoff) : NULL;

  for (int i = 0; segments != NULL && i < libc->e_phnum; i++)
    if (segments[i].p_type == PT_GNU_RELRO)
      return start >= (uintptr_t) libc + segments[i].p_vaddr
             && end <= (((uintptr_t) libc + segments[i].p_vaddr + segments[i].p_memsz)
                        & -(uintptr_t) RS_PAGE_SIZE);
  return false;
}

void
rs_streams_follow (int fd)
{
  static atomic_bool has_tried;
  const RsEndpoint *endpoint = rs_endpoint_get (fd);
  uintptr_t page, end;
  RsGlibcStreamCalls *entries;

  if (endpoint == NULL || endpoint->inode == 0 || has_tried || !rs_waits_may_ask_kernel ()
      || atomic_exchange (&has_tried, true))
    return;
  real_read = RS_REAL (_IO_file_read);
  real_write = RS_REAL (_IO_file_write);
  real_close = RS_REAL (_IO_file_close);
  entries = rs_real_get (RS_REAL__IO_file_jumps);
  page = (uintptr_t) entries & -(uintptr_t) RS_PAGE_SIZE;
  end = (uintptr_t) (entries + 1);
  /* Only then is it known how to leave the page as it was. */
  if (!was_made_read_only (find_libc (), (uintptr_t) entries, end) || entries->read != real_read
      || entries->write != real_write || entries->close != real_close
      || rs_syscall (SYS_mprotect, page, end - page, PROT_READ | PROT_WRITE) != 0)
    return;
  entries->read = read_stream;
  entries->write = write_stream;
  entries->close = close_stream;
  rs_syscall (SYS_mprotect, page, end - page, PROT_READ);
}
