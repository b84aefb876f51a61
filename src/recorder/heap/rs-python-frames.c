#include "recorder/heap/rs-python-frames.h"

#include "recorder/heap/rs-python-abi.h"

#include <sys/param.h>

enum
{
  CODE_HASH_BITS = 14,
  MAX_PART_SIZE = 64 << 10,
};

typedef struct
{
  uintptr_t state, top, bottom;
} Chain;

static void *(*get_running_state) (void);

/* One rises when a code object is freed, since another function may get its address. */
static _Atomic uint32_t code_versions[1 << CODE_HASH_BITS];

static inline _Atomic uint32_t *
find_code_version (uintptr_t code)
{
  return &code_versions[rs_fingerprint_add (0, code) >> (64 - CODE_HASH_BITS)];
}

void
rs_python_frames_start (void)
{
  get_running_state = PyThreadState_GetUnchecked ?: _PyThreadState_UncheckedGet;
}

void
rs_python_frames_forget_code (uintptr_t code)
{
  ++*find_code_version (code);
}

static inline uintptr_t
get_word (uintptr_t object, uint32_t offset)
{
  return *(const uintptr_t *) (object + offset);
}

static inline uint32_t
get_int (uintptr_t object, uint32_t offset)
{
  return offset != RS_CHAIN_ABSENT ? *(const uint32_t *) (object + offset) : 0;
}

static inline uintptr_t
follow (uintptr_t state, const RsChainPath *path)
{
  for (uint32_t i = 0; i < path->n_steps && state != 0; i++)
    state = get_word (state, path->steps[i]);
  return state;
}

/* The frames of a thread that has let go of the GIL may be freed under it, as the interpreter ends. */
static inline bool
open_chain (const RsChainRecipe *recipe, Chain *out_chain)
{
  uintptr_t state;

  /* The recipe may be another language's. */
  if (get_running_state == NULL || recipe->interpreters_address - (uintptr_t) _PyRuntime >= RS_MIN_PAGE_SIZE)
    return false;
  state = (uintptr_t) PyGILState_GetThisThreadState ();
  if (state != 0 && state != (uintptr_t) get_running_state ())
    return false;
  *out_chain =
      (Chain){ state, follow (state, &recipe->top),
               state != 0 && recipe->bottom != RS_CHAIN_ABSENT ? get_word (state, recipe->bottom) : 0 };
  return true;
}

static inline uint8_t
get_kind (const RsChainRecipe *recipe, uintptr_t frame)
{
  return recipe->kind != RS_CHAIN_ABSENT ? ((const uint8_t *) frame)[recipe->kind] : 0;
}

/* 0 for a frame that only marks an entry into the interpreter. */
static inline uintptr_t
get_code (const RsChainRecipe *recipe, uintptr_t frame)
{
  return get_kind (recipe, frame) < recipe->first_codeless_kind
             ? get_word (frame, recipe->code) & ~(uintptr_t) recipe->code_tag_bits
             : 0;
}

bool
rs_python_frames_add (const RsChainRecipe *recipe, uint64_t *fingerprint)
{
  uint64_t sum = *fingerprint;
  size_t n_frames = 0;
  Chain chain;

  if (!open_chain (recipe, &chain))
    return false;
  for (uintptr_t frame = chain.top; frame != 0 && frame != chain.bottom;
       frame = get_word (frame, recipe->caller))
    {
      uintptr_t code = get_code (recipe, frame);

      if (n_frames++ == RS_CHAIN_MAX_FRAMES)
        return false;
      sum = rs_fingerprint_add (sum, code);
      if (code != 0)
        sum = rs_fingerprint_add (sum, (uint64_t) *find_code_version (code) << 32
                                           | get_int (frame, recipe->position));
    }
  *fingerprint = sum;
  return true;
}

bool
rs_python_frames_list (const RsChainRecipe *recipe, RsHeapScriptFrame *out_frames, size_t *out_length,
                       uint64_t *out_probe)
{
  size_t length = 0;
  Chain chain;

  if (!open_chain (recipe, &chain))
    return false;
  for (uintptr_t frame = chain.top; frame != 0 && frame != chain.bottom;
       frame = get_word (frame, recipe->caller))
    {
      uintptr_t code = get_code (recipe, frame);

      if (length == RS_MAX_HEAP_FRAMES)
        return false;
      out_frames[length++] = (RsHeapScriptFrame){
        .frame = { frame, code != 0 ? get_word (frame, recipe->position) : 0,
                   code != 0 ? get_int (frame, recipe->variant) : 0, RS_CHAIN_NO_CODE,
                   get_kind (recipe, frame) },
        .code_address = code,
        .code_version = code != 0 ? *find_code_version (code) : 0,
      };
    }
  *out_length = length;
  *out_probe = follow (chain.state, &recipe->probes[0]);
  return true;
}

/* The header's size is that of the longest kind, so this may be too much. */
static size_t
measure_part (const RsChainPart *part, uintptr_t object)
{
  uint64_t width = part->width;

  if (part->width_field != RS_CHAIN_ABSENT)
    width &= get_int (object, part->width_field) >> part->width_shift;
  return MIN (part->header_size + get_word (object, part->length) * width, MAX_PART_SIZE);
}

bool
rs_python_frames_send_code (const RsChainRecipe *recipe, uintptr_t code)
{
  RsHeapCode sizes = { { roundup (recipe->code_size, 8) } };
  struct iovec parts[2 + RS_CHAIN_MAX_PARTS] = { { &sizes, sizeof sizes },
                                                 { (void *) code, sizes.sizes[0] } };

  for (uint32_t i = 0; i < MIN (recipe->n_parts, RS_CHAIN_MAX_PARTS); i++)
    {
      uintptr_t object = get_word (code, recipe->parts[i].pointer);

      sizes.sizes[1 + i] = object != 0 ? roundup (measure_part (&recipe->parts[i], object), 8) : 0;
      parts[2 + i] = (struct iovec){ (void *) object, sizes.sizes[1 + i] };
    }
  return ringside_heap_send_ (RS_HEAP_CODE, code, parts, 2 + RS_CHAIN_MAX_PARTS, true);
}
