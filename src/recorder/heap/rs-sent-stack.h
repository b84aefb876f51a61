/* The frames that one thread last told the collector. A new stack mostly differs from the one before in its
 * few innermost frames, so only those are sent; and each code object of a script once. */
#pragma once

#include "recorder/heap/rs-return-chain.h"

enum
{
  RS_SENT_CODE_BITS = 12,
};

typedef struct
{
  uint64_t epoch; /* The rs_fingerprint_begin () for which the lists hold. */
  size_t n_frames, n_script_frames;
  uint64_t codes[1 << RS_SENT_CODE_BITS]; /* Fingerprints. */
  /* Both lists end where their arrays do. */
  RsHeapFrame frames[RS_MAX_HEAP_FRAMES];
  RsHeapScriptFrame script_frames[RS_MAX_HEAP_FRAMES];
  union
  {
    RsHeapFrame frames[RS_MAX_HEAP_FRAMES];
    RsHeapScriptFrame script_frames[RS_MAX_HEAP_FRAMES];
  } listed;
} RsSentStack;

/* Gives @site the stack of @frame's caller. False if that cannot be listed or sent. */
bool rs_sent_stack_define_site (RsSentStack *self, const RsHeapView *view, const RsFrameRecord *frame,
                                uint32_t site);
