#include "recorder/heap/rs-return-chain.h"

#include "recorder/heap/rs-frame-rule.h"

enum
{
  INDEX_BITS = RS_ADDRESS_BITS - 32,
  /* The loader calls constructors from this close to the start of the first stack. */
  MAX_LOADER_DEPTH = 16,
};

/* The rest of a return address above its rule, so that threads can share them without a lock. The newer of a
 * pair comes first. */
static _Atomic uint64_t rules[1 << INDEX_BITS][2];
static _Atomic uint32_t rules_generation;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the loader's. */
extern void *__libc_stack_end;

typedef struct
{
  uintptr_t return_address, stack_pointer, frame_pointer;
} Cursor;

/* After a module was unloaded, another may lie in its place. */
__attribute__ ((noinline)) static void
forget_rules (uint32_t generation)
{
  for (size_t i = 0; i < 1 << INDEX_BITS; i++)
    if (atomic_load_explicit (&rules[i][0], memory_order_relaxed) != 0)
      rules[i][0] = rules[i][1] = 0;
  rules_generation = generation;
}

__attribute__ ((noinline)) static RsFrameRule
learn_rule (uintptr_t return_address)
{
  _Atomic uint64_t *pair = rules[return_address % (1 << INDEX_BITS)];
  uint64_t older = pair[1];
  RsFrameRule rule;

  if (older >> 32 == return_address >> INDEX_BITS)
    return older;
  rule = rs_frame_rule_find (return_address - 1);
  pair[1] = pair[0];
  pair[0] = return_address >> INDEX_BITS << 32 | rule;
  return rule;
}

static inline RsFrameRule
get_rule (uintptr_t return_address)
{
  uint64_t newer = atomic_load_explicit (rules[return_address % (1 << INDEX_BITS)], memory_order_relaxed);

  return __builtin_expect (newer >> 32 == return_address >> INDEX_BITS, 1) ? (RsFrameRule) newer
                                                                           : learn_rule (return_address);
}

/* Where the stack of @frame's caller begins, or 0. With a link register a record may lie anywhere in its
 * frame. The rule of its function tells, which is found by the return address in the record before. */
static inline uintptr_t
find_top (const RsFrameRecord *frame)
{
  const RsFrameRecord *inner;
  RsFrameRule rule;

  if (!RS_HAS_LINK_REGISTER)
    return (uintptr_t) (frame + 1);
  for (inner = __builtin_frame_address (0); inner->frame_pointer != (uintptr_t) frame;
       inner = (const RsFrameRecord *) inner->frame_pointer)
    if (inner->frame_pointer <= (uintptr_t) inner || inner->frame_pointer > (uintptr_t) frame)
      return 0;
  rule = get_rule (rs_strip_code_pointer (inner->return_address));
  return rs_frame_rule_get_saved (rule) != 0 ? (uintptr_t) frame + rs_frame_rule_get_saved (rule) : 0;
}

static inline bool
begin (Cursor *cursor, const RsHeapView *view, const RsFrameRecord *frame)
{
  if (view->generation != atomic_load_explicit (&rules_generation, memory_order_relaxed))
    forget_rules (view->generation);
  *cursor = (Cursor){ rs_strip_code_pointer (frame->return_address), find_top (frame), frame->frame_pointer };
  return rs_stack_contains (view->stack, (uintptr_t) frame)
         && (!RS_HAS_LINK_REGISTER || cursor->stack_pointer != 0);
}

/* Moves to the caller's frame, if there is one and it lies below @limit. */
static inline bool
step (Cursor *cursor, uintptr_t limit)
{
  RsFrameRule rule = get_rule (cursor->return_address);
  uintptr_t top = cursor->stack_pointer + rs_frame_rule_get_offset (rule), saved;

  if (__builtin_expect (rs_frame_rule_get_kind (rule) != RS_FRAME_ABOVE_STACK_POINTER, 0))
    {
      top = cursor->frame_pointer + rs_frame_rule_get_offset (rule);
      if (rs_frame_rule_get_kind (rule) != RS_FRAME_ABOVE_FRAME_POINTER
          || cursor->frame_pointer < cursor->stack_pointer || cursor->frame_pointer > limit)
        return false;
    }
  if (top > limit)
    return false;
  saved = top - rs_frame_rule_get_saved (rule);
  cursor->frame_pointer = saved != top ? *(const uintptr_t *) saved : cursor->frame_pointer;
  cursor->return_address =
      rs_strip_code_pointer (*(const uintptr_t *) (top - rs_frame_rule_get_return (rule)));
  cursor->stack_pointer = top;
  return true;
}

/* The loader's first instructions have no unwind data. */
static inline bool
is_root (const Cursor *cursor)
{
  return rs_frame_rule_get_kind (get_rule (cursor->return_address)) == RS_FRAME_ROOT
         || (uintptr_t) __libc_stack_end - cursor->stack_pointer <= MAX_LOADER_DEPTH;
}

bool
rs_return_chain_add (const RsHeapView *view, const RsFrameRecord *frame, uint64_t *fingerprint)
{
  uintptr_t limit = view->stack.high;
  uint64_t sum = *fingerprint;
  Cursor cursor;

  if (!begin (&cursor, view, frame))
    return false;
  do
    sum = rs_fingerprint_add (sum, cursor.return_address);
  while (step (&cursor, limit));
  *fingerprint = sum;
  return is_root (&cursor);
}

size_t
rs_return_chain_list (const RsHeapView *view, const RsFrameRecord *frame, RsHeapFrame *out_frames)
{
  size_t n_frames = 0;
  Cursor cursor;

  if (!begin (&cursor, view, frame))
    return 0;
  do
    {
      if (n_frames == RS_MAX_HEAP_FRAMES)
        return 0;
      out_frames[n_frames++] = (RsHeapFrame){ cursor.return_address, cursor.stack_pointer };
    }
  while (step (&cursor, view->stack.high));
  return is_root (&cursor) ? n_frames : 0;
}
