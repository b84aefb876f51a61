/* CPython's own allocator, wrapped by the interface that tracemalloc uses, and its frames in fingerprints. It
 * serves an interpreter that is part of the program or that the program is linked with. */
#pragma once

#include "recorder/heap/rs-return-chain.h"

typedef enum
{
  RS_SCRIPT_FRAMES_NONE,
  RS_SCRIPT_FRAMES_ADDED,
  RS_SCRIPT_FRAMES_UNKNOWN, /* The thread may have some, but they cannot safely be read from here. */
} RsScriptFrames;

RsScriptFrames rs_python_heap_add_frames (const RsChainRecipe *recipe, uint64_t *fingerprint);

extern bool rs_python_is_starting __attribute__ ((visibility ("hidden")));
void rs_python_heap_restore_hooks (void);

/* PYTHONMALLOC and -X dev replace the allocators while the interpreter starts. Call this within any wrapper.
 */
static inline void
rs_python_heap_keep_hooks (void)
{
  if (rs_python_is_starting)
    rs_python_heap_restore_hooks ();
}
