/* Anonymous memory that the program maps for itself. What libc maps, for malloc or for a thread's stack, does
 * not come this way. */
#include "recorder/heap/rs-heap-sampler.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/mman.h>

/* An allocator may map memory before any constructor has run. */
#define REAL(name)                                                                                           \
  __extension__({                                                                                            \
    static __typeof__ (&name) real;                                                                          \
    real ?: (real = dlsym (RTLD_NEXT, #name));                                                               \
  })

static void
report (const RsFrameRecord *frame, RsHeapEventKind kind, const void *address, size_t size)
{
  if (!rs_heap_enter (frame))
    return;
  rs_heap_report_range (frame, kind, address, size);
  rs_heap_leave ();
}

/* What the kernel would refuse to unmap stays. */
static bool
is_range (const void *address, size_t size)
{
  return (uintptr_t) address % RS_PAGE_SIZE == 0 && ((uintptr_t) address | size) >> RS_ADDRESS_BITS == 0;
}

/* MAP_NORESERVE says that most of it will never be touched. */
static RsHeapEventKind
classify (int protection, int flags)
{
  if (!(flags & MAP_ANONYMOUS))
    return RS_HEAP_UNMAP;
  if (!(protection & PROT_WRITE))
    return RS_HEAP_RESERVE;
  return flags & MAP_NORESERVE ? RS_HEAP_UNMAP : RS_HEAP_MAP;
}

RS_HEAP_EXPORT void *
mmap (void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
  void *address = REAL (mmap) (hint, size, protection, flags, fd, offset);

  if (address != MAP_FAILED)
    report (RS_OWN_FRAME, classify (protection, flags), address, size);
  return address;
}

RS_HEAP_EXPORT __typeof__ (mmap64) mmap64 __attribute__ ((alias ("mmap")));

RS_HEAP_EXPORT int
munmap (void *address, size_t size)
{
  if (is_range (address, size))
    report (RS_OWN_FRAME, RS_HEAP_UNMAP, address, size);
  return REAL (munmap) (address, size);
}

RS_HEAP_EXPORT void *
mremap (void *address, size_t size, size_t new_size, int flags, ...)
{
  void *hint, *moved;
  va_list rest;

  va_start (rest, flags);
  hint = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg (rest, void *) : NULL;
  va_end (rest);

  /* A size of 0 asks for a second view of shared pages. */
  if (size == 0 || !is_range (address, size))
    return REAL (mremap) (address, size, new_size, flags, hint);
  report (RS_OWN_FRAME, RS_HEAP_UNMAP, address, size);
  moved = REAL (mremap) (address, size, new_size, flags, hint);
  report (RS_OWN_FRAME, RS_HEAP_REMAP, moved != MAP_FAILED ? moved : address,
          moved != MAP_FAILED ? new_size : size);
  return moved;
}

/* A JIT makes all of its reservation writable and executable, long before it fills it. */
RS_HEAP_EXPORT int
mprotect (void *address, size_t size, int protection)
{
  int result = REAL (mprotect) (address, size, protection);

  if (result == 0 && (protection == PROT_NONE || (protection & (PROT_WRITE | PROT_EXEC)) == PROT_WRITE))
    report (RS_OWN_FRAME, protection == PROT_NONE ? RS_HEAP_DECOMMIT : RS_HEAP_COMMIT, address, size);
  return result;
}
