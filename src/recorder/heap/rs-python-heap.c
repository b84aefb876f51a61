#include "recorder/heap/rs-python-heap.h"

#include "recorder/heap/rs-heap-sampler.h"
#include "recorder/heap/rs-python-abi.h"
#include "recorder/heap/rs-python-frames.h"

enum
{
  /* The raw domain, and all that is too large for these two, goes to malloc. */
  DOMAIN_MEMORY = 1,
  DOMAIN_OBJECTS = 2,
  MAX_WRAPPINGS = 2,
  /* An object's type is its second word, or without the GIL its fourth. */
  MAX_TYPE_WORD = 3,
};

bool rs_python_is_starting;

static RsPythonAllocator wrapped[MAX_WRAPPINGS][2];
static unsigned n_wrappings, type_word;

static void *
on_malloc (void *context, size_t size)
{
  const RsPythonAllocator *real = context;

  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->malloc (real->context, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->malloc (real->context, size), size);
}

static void *
on_calloc (void *context, size_t n, size_t size)
{
  const RsPythonAllocator *real = context;

  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->calloc (real->context, n, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->calloc (real->context, n, size), n * size);
}

static void *
on_realloc (void *context, void *address, size_t size)
{
  const RsPythonAllocator *real = context;

  rs_heap_note_free (address);
  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->realloc (real->context, address, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->realloc (real->context, address, size), size);
}

/* A block may be too short to have a type, so the next page is not read. A false alarm only costs a copy. */
static inline bool
may_be_code (const void *const *block)
{
  return (uintptr_t) block % RS_MIN_PAGE_SIZE >= RS_MIN_PAGE_SIZE - type_word * sizeof *block
         || block[type_word] == PyCode_Type;
}

static void
on_free (void *context, void *address)
{
  const RsPythonAllocator *real = context;

  if (address != NULL && may_be_code (address))
    rs_python_frames_forget_code ((uintptr_t) address);
  rs_heap_note_free (address);
  real->free (real->context, address);
}

static void
wrap_allocators (void)
{
  for (int domain = DOMAIN_MEMORY; domain <= DOMAIN_OBJECTS; domain++)
    {
      RsPythonAllocator *real = &wrapped[n_wrappings][domain - DOMAIN_MEMORY];

      PyMem_GetAllocator (domain, real);
      PyMem_SetAllocator (domain, &(RsPythonAllocator){ real, on_malloc, on_calloc, on_realloc, on_free });
    }
  n_wrappings++;
}

/* If the first wrappers were only wrapped in turn, by tracemalloc, the second find them nested. */
void
rs_python_heap_restore_hooks (void)
{
  RsPythonAllocator current;

  rs_python_is_starting = !Py_IsInitialized ();
  if (!rs_python_is_starting)
    return;
  PyMem_GetAllocator (DOMAIN_OBJECTS, &current);
  if (current.malloc != on_malloc)
    wrap_allocators ();
  rs_python_is_starting = n_wrappings < MAX_WRAPPINGS;
}

__attribute__ ((constructor)) static void
start (void)
{
  if (PyMem_SetAllocator == NULL || PyCode_Type == NULL || !ringside_is_active ())
    return;
  while (type_word < MAX_TYPE_WORD && PyCode_Type[type_word] != PyType_Type)
    type_word++;
  ringside_heap_await_recipe_ ();
  wrap_allocators ();
  rs_python_frames_start ();
  rs_python_is_starting = true;
}
