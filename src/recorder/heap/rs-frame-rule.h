/* How to get from a call to its caller's, read from the .eh_frame of a loaded module. Only the rules that
 * compilers write for ordinary functions are understood. */
#pragma once

#include "recorder/protocol/rs-arch.h"

typedef enum
{
  RS_FRAME_UNKNOWN,
  RS_FRAME_ROOT,
  /* Where the frame's top is. */
  RS_FRAME_ABOVE_STACK_POINTER,
  RS_FRAME_ABOVE_FRAME_POINTER,
} RsFrameKind;

/* From the lowest bit up: the kind, where the frame pointer is saved, and the offset of the top. With a link
 * register the middle part is the place of the frame record, after a bit that says whether it has the frame
 * pointer. */
typedef uint32_t RsFrameRule;

enum
{
  RS_FRAME_KIND_MASK = 3,
  RS_FRAME_HAS_RECORD = 4,
  RS_FRAME_SAVED_MASK = RS_HAS_LINK_REGISTER ? 0x1fff8 : 0xf8,
  RS_FRAME_OFFSET_SHIFT = RS_HAS_LINK_REGISTER ? 17 : 8,
  RS_FRAME_OFFSET_UNIT = RS_HAS_LINK_REGISTER ? 8 : 1,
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
  return (rule >> RS_FRAME_OFFSET_SHIFT) * RS_FRAME_OFFSET_UNIT;
}

/* How far below the top the caller's frame pointer is, or 0 if it is still in its register. It is no more
 * than the offset. */
static inline uint32_t
rs_frame_rule_get_saved (RsFrameRule rule)
{
  return !RS_HAS_LINK_REGISTER || (rule & RS_FRAME_HAS_RECORD) ? rule & RS_FRAME_SAVED_MASK : 0;
}

/* How far below the top the return address is. */
static inline uint32_t
rs_frame_rule_get_return (RsFrameRule rule)
{
  return RS_HAS_LINK_REGISTER ? (rule & RS_FRAME_SAVED_MASK) - sizeof (uintptr_t) : RS_CALL_PUSH_SIZE;
}

/* The code at @address must stay loaded meanwhile. Before glibc 2.35 no rule is known. */
RsFrameRule rs_frame_rule_find (uintptr_t address);
