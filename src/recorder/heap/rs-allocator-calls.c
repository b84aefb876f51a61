#include "recorder/heap/rs-allocator-calls.h"

#include "recorder/heap/rs-heap-sampler.h"
#include "recorder/protocol/rs-text.h"

/* Rust's jemalloc has the second. */
static const char *const prefixes[] = { "je_", "_rjem_", "mi_", "tc_", NULL };
static const char *const redis_prefixes[] = { "ztry", "z", "valkey_", NULL };

/* These names count with a prefix or without. One that only calls another, such as strdup, needs no row. */
static const RsAllocatorCall standard_calls[] = {
  { "malloc", .size = 1 },
  { "calloc", .count = 1, .size = 2 },
  { "realloc", .freed = 1, .size = 2 },
  { "reallocarray", .freed = 1, .count = 2, .size = 3 },
  { "aligned_alloc", .size = 2 },
  { "memalign", .size = 2 },
  { "posix_memalign", .stored = 1, .size = 3 },
  { "valloc", .size = 1 },
  { "pvalloc", .size = 1 },
  { "free", .freed = 1 },
  { "cfree", .freed = 1 },
  { "free_sized", .freed = 1 },
  { "free_aligned_sized", .freed = 1 },
  { "mallocx", .size = 1 },
  { "rallocx", .freed = 1, .size = 2 },
  { "dallocx", .freed = 1 },
  { "sdallocx", .freed = 1 },
  { NULL },
};

static const RsAllocatorCall prefixed_calls[] = {
  /* Redis's additions to jemalloc */
  { "malloc_with_usize", .size = 1 },
  { "calloc_with_usize", .count = 1, .size = 2 },
  { "realloc_with_usize", .freed = 1, .size = 2 },
  { "free_with_usize", .freed = 1 },
  /* mimalloc */
  { "malloc_small", .size = 1 },
  { "malloc_aligned", .size = 1 },
  { "malloc_aligned_at", .size = 1 },
  { "mallocn", .count = 1, .size = 2 },
  { "zalloc", .size = 1 },
  { "zalloc_small", .size = 1 },
  { "zalloc_aligned", .size = 1 },
  { "calloc_aligned", .count = 1, .size = 2 },
  { "realloc_aligned", .freed = 1, .size = 2 },
  { "reallocf", .freed = 1, .size = 2 },
  { "reallocn", .freed = 1, .count = 2, .size = 3 },
  { "rezalloc", .freed = 1, .size = 2 },
  { "recalloc", .freed = 1, .count = 2, .size = 3 },
  { "free_size", .freed = 1 },
  { "free_aligned", .freed = 1 },
  { "free_size_aligned", .freed = 1 },
  { "new_n", .count = 1, .size = 2 },
  { NULL },
};

/* Redis and Valkey are optimised as a whole, which puts jemalloc's fast paths into these wrappers of theirs.
 */
static const RsAllocatorCall redis_calls[] = {
  { "malloc", .size = 1 },
  { "malloc_usable", .size = 1 },
  { "calloc", .size = 1 },
  { "calloc_usable", .size = 1 },
  { "calloc_num", .count = 1, .size = 2 },
  { "realloc", .freed = 1, .size = 2 },
  { "realloc_usable", .freed = 1, .size = 2 },
  { "realloc_usable_internal", .freed = 1, .size = 2 },
  { "realloc_with_flags", .freed = 1, .size = 2 },
  { "free", .freed = 1 },
  { "free_usable", .freed = 1 },
  { "free_with_size", .freed = 1 },
  { "free_internal", .freed = 1 },
  { NULL },
};

static const RsAllocatorCall operator_new = { "new", .size = 1 }, operator_delete = { "delete", .freed = 1 };

/* Any but a placement form, whose second parameter is a pointer or a type of the program's. */
static const RsAllocatorCall *
find_operator (const char *symbol)
{
  const char *after_new = rs_text_after (symbol, "_Znwm") ?: rs_text_after (symbol, "_Znam");
  const char *rest = after_new ?: rs_text_after (symbol, "_ZdlPv") ?: rs_text_after (symbol, "_ZdaPv");

  if (rest == NULL)
    return NULL;
  rest += after_new == NULL && *rest == 'm';
  rest = rs_text_after (rest, "St11align_val_t") ?: rest;
  rest = rs_text_after (rest, "RKSt9nothrow_t") ?: rest;
  return *rest != '\0' ? NULL : after_new != NULL ? &operator_new : &operator_delete;
}

/* GCC renames a function that another unit uses, and may split off all but its first test. The parameters of
 * such a part are only certain if it needs no more than the first. */
static const RsAllocatorCall *
find_among (const RsAllocatorCall *calls, const char *name)
{
  for (; name != NULL && calls->name != NULL; calls++)
    {
      const char *suffix = rs_text_after (name, calls->name);

      if (suffix != NULL
          && (*suffix == '\0' || rs_text_after (suffix, ".lto_priv.") != NULL
              || (calls->size == 0 && rs_text_after (suffix, ".part.") != NULL)))
        return calls;
    }
  return NULL;
}

/* NULL if it has none of them. */
static const char *
skip_prefix (const char *symbol, const char *const *choices)
{
  const char *name = NULL;

  while (name == NULL && *choices != NULL)
    name = rs_text_after (symbol, *choices++);
  return name;
}

const RsAllocatorCall *
rs_allocator_call_find (const char *symbol, bool is_in_redis)
{
  const char *name;

  if (rs_text_after (symbol, "_Z") != NULL)
    return find_operator (symbol);
  name = skip_prefix (symbol, prefixes);
  return find_among (standard_calls, name ?: symbol)
             ?: find_among (prefixed_calls, name)
                    ?: find_among (redis_calls, is_in_redis ? skip_prefix (symbol, redis_prefixes) : NULL);
}

bool
rs_allocator_call_is_malloc (const RsAllocatorCall *self)
{
  return rs_text_equal (self->name, "malloc") || rs_text_equal (self->name, "mallocx")
         || rs_text_equal (self->name, "malloc_aligned");
}

RsDetourResult
rs_allocator_call_hook (uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                        const RsDetour *detour)
{
  const RsAllocatorCall *call = detour->data;
  const uintptr_t arguments[] = { 1, a, b, c };
  RsDetourResult result;
  void *address;

  if (call->freed != 0)
    rs_heap_note_free ((const void *) arguments[call->freed]);
  if (call->size == 0 || !rs_heap_enter (RS_OWN_FRAME))
    return rs_detour_call_original (detour, a, b, c, d, e);
  result = rs_detour_call_original (detour, a, b, c, d, e);
  address = result.first;
  if (call->stored != 0)
    address = (int) (uintptr_t) result.first == 0 ? *(void **) arguments[call->stored] : NULL;
  rs_heap_leave_with (RS_OWN_FRAME, address, arguments[call->count] * arguments[call->size]);
  return result;
}
