/* How to get from a call to its caller's, read from the .eh_frame of a loaded module. Only the rules that
 * compilers write for ordinary functions are understood. */
#pragma once

#include <stdint.h>

typedef enum
{
  RS_FRAME_UNKNOWN,
  RS_FRAME_ROOT,
  /* Where the frame's top is. The return address lies just below that. */
  RS_FRAME_ABOVE_STACK_POINTER,
  RS_FRAME_ABOVE_FRAME_POINTER,
} RsFrameKind;

/* From the lowest bit up: the kind, where the frame pointer is saved, and the offset of the top. */
typedef uint32_t RsFrameRule;

enum
{
  RS_FRAME_KIND_MASK = 3,
  RS_FRAME_SAVED_MASK = 0xf8,
  RS_FRAME_OFFSET_SHIFT = 8,
};

static inline RsFrameKind
rs_frame_rule_get_kind (RsFrameRule rule)
{
  return rule & RS_FRAME_KIND_MASK;
}

/* At least a word. */
static inline uint32_t
rs_frame_rule_get_offset (RsFrameRule rule)
{
  return rule >> RS_FRAME_OFFSET_SHIFT;
}

/* How far below the top the caller's frame pointer is, or 0 if it is still in its register. It is no more
 * than the offset. */
static inline uint32_t
rs_frame_rule_get_saved (RsFrameRule rule)
{
  return rule & RS_FRAME_SAVED_MASK;
}

/* The code at @address must stay loaded meanwhile. Before glibc 2.35 no rule is known. */
RsFrameRule rs_frame_rule_find (uintptr_t address);
