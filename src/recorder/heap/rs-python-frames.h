/* The calling thread's Python frames, read in place by the collector's recipe. While a thread runs in the
 * interpreter they are sound at every allocation, where tracemalloc reads them too. */
#pragma once

#include "recorder/heap/rs-return-chain.h"

/* From now on, rs_python_frames_forget_code () hears of every code object that is freed. */
void rs_python_frames_start (void);
void rs_python_frames_forget_code (uintptr_t code);

/* These two are false if the thread may have script frames that cannot safely be read from here. */
bool rs_python_frames_add (const RsChainRecipe *recipe, uint64_t *fingerprint);
/* Also false for more than RS_MAX_HEAP_FRAMES. */
bool rs_python_frames_list (const RsChainRecipe *recipe, RsHeapScriptFrame *out_frames, size_t *out_length,
                            uint64_t *out_probe);
/* Of a frame that was just listed. */
bool rs_python_frames_send_code (const RsChainRecipe *recipe, uintptr_t code);
