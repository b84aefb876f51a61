/* malloc and its kin, in front of the definitions that the program would have had. */
#include "recorder/heap/rs-heap-sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                                         \
  X (malloc)                                                                                                 \
  X (calloc) X (realloc) X (free) X (memalign) X (aligned_alloc) X (posix_memalign) X (valloc) X (pvalloc)

static struct
{
#define MEMBER(name) __typeof__ (&name) name;
  FUNCTIONS (MEMBER)
} real;

/* False for what dlsym itself allocates, which it can do without. */
__attribute__ ((cold)) static bool
resolve (void)
{
  static __thread volatile bool resolving;

  if (resolving)
    return false;
  resolving = true;
#define RESOLVE(name) real.name = dlsym (RTLD_NEXT, #name);
  FUNCTIONS (RESOLVE)
  resolving = false;
  return true;
}

#define ALLOCATE(name, arguments, size)                                                                      \
  if (real.name == NULL && !resolve ())                                                                      \
    return NULL;                                                                                             \
  if (!rs_heap_enter (RS_OWN_FRAME))                                                                         \
    return real.name arguments;                                                                              \
  return rs_heap_leave_with (RS_OWN_FRAME, real.name arguments, size)

RS_HEAP_EXPORT void *
malloc (size_t size)
{
  ALLOCATE (malloc, (size), size);
}

RS_HEAP_EXPORT void *
calloc (size_t n, size_t size)
{
  ALLOCATE (calloc, (n, size), n * size);
}

RS_HEAP_EXPORT void *
realloc (void *address, size_t size)
{
  rs_heap_note_free (address);
  ALLOCATE (realloc, (address, size), size);
}

RS_HEAP_EXPORT void *
memalign (size_t alignment, size_t size)
{
  ALLOCATE (memalign, (alignment, size), size);
}

RS_HEAP_EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  ALLOCATE (aligned_alloc, (alignment, size), size);
}

RS_HEAP_EXPORT void *
valloc (size_t size)
{
  ALLOCATE (valloc, (size), size);
}

RS_HEAP_EXPORT void *
pvalloc (size_t size)
{
  ALLOCATE (pvalloc, (size), size);
}

RS_HEAP_EXPORT int
posix_memalign (void **out_address, size_t alignment, size_t size)
{
  int error;

  if (real.posix_memalign == NULL && !resolve ())
    return ENOMEM;
  if (!rs_heap_enter (RS_OWN_FRAME))
    return real.posix_memalign (out_address, alignment, size);
  error = real.posix_memalign (out_address, alignment, size);
  rs_heap_leave_with (RS_OWN_FRAME, error == 0 ? *out_address : NULL, size);
  return error;
}

RS_HEAP_EXPORT void
free (void *address)
{
  rs_heap_note_free (address);
  if (real.free != NULL || resolve ())
    real.free (address);
}
