#include "recorder/heap/rs-python-heap.h"

#include "recorder/heap/rs-heap-sampler.h"

/* PyMemAllocatorEx */
typedef struct
{
  void *context;
  void *(*malloc) (void *context, size_t size);
  void *(*calloc) (void *context, size_t n, size_t size);
  void *(*realloc) (void *context, void *address, size_t size);
  void (*free) (void *context, void *address);
} Allocator;

enum
{
  /* The raw domain, and all that is too large for these two, goes to malloc. */
  DOMAIN_MEMORY = 1,
  DOMAIN_OBJECTS = 2,
  MAX_WRAPPINGS = 2,
  /* An object's type is its second word, or without the GIL its fourth. */
  MAX_TYPE_WORD = 3,
  CODE_HASH_BITS = 12,
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
#define FROM_PYTHON extern __attribute__ ((weak, visibility ("default")))
FROM_PYTHON void PyMem_GetAllocator (int domain, Allocator *out_allocator);
FROM_PYTHON void PyMem_SetAllocator (int domain, Allocator *allocator);
FROM_PYTHON int Py_IsInitialized (void);
FROM_PYTHON void *PyGILState_GetThisThreadState (void);
FROM_PYTHON void *PyThreadState_GetUnchecked (void); /* From 3.13 on. */
FROM_PYTHON void *_PyThreadState_UncheckedGet (void);
FROM_PYTHON const void *const PyCode_Type[MAX_TYPE_WORD + 1], *const PyType_Type[], *const _PyRuntime[];
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

bool rs_python_is_starting;

static Allocator wrapped[MAX_WRAPPINGS][2];
static unsigned n_wrappings, type_word;
static void *(*get_running_state) (void);

/* One rises when a code object is freed, since another function may get its address. */
static _Atomic uint32_t code_versions[1 << CODE_HASH_BITS];

static inline _Atomic uint32_t *
find_code_version (uintptr_t code)
{
  return &code_versions[rs_fingerprint_add (0, code) >> (64 - CODE_HASH_BITS)];
}

/* ---- The allocator ---- */

static void *
on_malloc (void *context, size_t size)
{
  const Allocator *real = context;

  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->malloc (real->context, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->malloc (real->context, size), size);
}

static void *
on_calloc (void *context, size_t n, size_t size)
{
  const Allocator *real = context;

  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->calloc (real->context, n, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->calloc (real->context, n, size), n * size);
}

static void *
on_realloc (void *context, void *address, size_t size)
{
  const Allocator *real = context;

  rs_heap_note_free (address);
  if (!rs_heap_enter (RS_OWN_FRAME))
    return real->realloc (real->context, address, size);
  return rs_heap_leave_with (RS_OWN_FRAME, real->realloc (real->context, address, size), size);
}

/* A block may be too short to have a type, so the next page is not read. A false alarm only costs a copy. */
static inline bool
may_be_code (const void *const *block)
{
  return (uintptr_t) block % RS_PAGE_SIZE >= RS_PAGE_SIZE - type_word * sizeof *block
         || block[type_word] == PyCode_Type;
}

static void
on_free (void *context, void *address)
{
  const Allocator *real = context;

  if (address != NULL && may_be_code (address))
    ++*find_code_version ((uintptr_t) address);
  rs_heap_note_free (address);
  real->free (real->context, address);
}

static void
wrap_allocators (void)
{
  for (int domain = DOMAIN_MEMORY; domain <= DOMAIN_OBJECTS; domain++)
    {
      Allocator *real = &wrapped[n_wrappings][domain - DOMAIN_MEMORY];

      PyMem_GetAllocator (domain, real);
      PyMem_SetAllocator (domain, &(Allocator){ real, on_malloc, on_calloc, on_realloc, on_free });
    }
  n_wrappings++;
}

/* If the first wrappers were only wrapped in turn, by tracemalloc, the second find them nested. */
void
rs_python_heap_restore_hooks (void)
{
  Allocator current;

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
  get_running_state = PyThreadState_GetUnchecked ?: _PyThreadState_UncheckedGet;
  if (PyMem_SetAllocator == NULL || PyCode_Type == NULL || get_running_state == NULL
      || !ringside_is_active ())
    return;
  while (type_word < MAX_TYPE_WORD && PyCode_Type[type_word] != PyType_Type)
    type_word++;
  ringside_heap_await_recipe_ ();
  wrap_allocators ();
  rs_python_is_starting = true;
}

/* ---- Frames ---- */

static inline uintptr_t
get_word (uintptr_t object, uint32_t offset)
{
  return *(const uintptr_t *) (object + offset);
}

/* While a thread runs in the interpreter, its frames are sound at every allocation: tracemalloc reads them
 * there too. Without the GIL they may be freed under it, as the interpreter ends. */
RsScriptFrames
rs_python_heap_add_frames (const RsChainRecipe *recipe, uint64_t *fingerprint)
{
  uintptr_t state, frame, bottom;
  uint64_t sum = *fingerprint;
  size_t n_frames = 0;

  /* The recipe may be another language's. */
  if (n_wrappings == 0 || recipe->interpreters_address - (uintptr_t) _PyRuntime >= RS_PAGE_SIZE)
    return RS_SCRIPT_FRAMES_UNKNOWN;
  state = (uintptr_t) PyGILState_GetThisThreadState ();
  if (state == 0)
    return RS_SCRIPT_FRAMES_NONE;
  if (state != (uintptr_t) get_running_state ())
    return RS_SCRIPT_FRAMES_UNKNOWN;

  frame = state;
  for (uint32_t i = 0; i < recipe->top.n_steps && frame != 0; i++)
    frame = get_word (frame, recipe->top.steps[i]);
  bottom = recipe->bottom != RS_CHAIN_ABSENT ? get_word (state, recipe->bottom) : 0;
  for (; frame != 0 && frame != bottom; frame = get_word (frame, recipe->caller))
    {
      uintptr_t code;

      if (n_frames++ == RS_CHAIN_MAX_FRAMES)
        return RS_SCRIPT_FRAMES_UNKNOWN;
      if (recipe->kind != RS_CHAIN_ABSENT
          && ((const uint8_t *) frame)[recipe->kind] >= recipe->first_codeless_kind)
        continue;
      code = get_word (frame, recipe->code) & ~(uintptr_t) recipe->code_tag_bits;
      sum = rs_fingerprint_add (sum, code);
      sum = rs_fingerprint_add (sum, (uint64_t) *find_code_version (code) << 32
                                         | (uint32_t) get_word (frame, recipe->position));
    }
  *fingerprint = sum;
  return n_frames > 0 ? RS_SCRIPT_FRAMES_ADDED : RS_SCRIPT_FRAMES_NONE;
}
