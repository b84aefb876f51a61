/* Keeps the sample signal unblocked in threads that block every signal, without their seeing it. */
#pragma once

#include "recorder/core/rs-thread.h"

#define RS_SIGNAL_BIT(number) (UINT64_C (1) << ((number) -1))
#define RS_SAMPLE_SIGNAL_BIT RS_SIGNAL_BIT (RS_SAMPLE_SIGNAL)

/* From now on. The sample signal's handler must be in place meanwhile. */
void rs_mask_set_hiding (bool hides);

/* A mask of the program's as the kernel is to have it, and the calling thread's the other way round. */
uint64_t rs_mask_to_kernel (uint64_t mask);
uint64_t rs_mask_to_program (uint64_t mask);

/* As the system call. */
long rs_mask_change (int how, const uint64_t *set, uint64_t *out_old);
/* The same in place of one that the program has asked for. */
long rs_mask_change_for_program (int how, const uint64_t *set, uint64_t *out_old);

/* Takes the kernel's mask for the calling thread as the program's, and hides what is to be hidden. */
void rs_mask_hide (void);
/* Gives the kernel the mask that the program believes in. If that changes it, rs_mask_hide () undoes that.
 */
bool rs_mask_reveal (void);

/* For a new thread, which inherits the kernel's mask: the part that the kernel does not know. */
extern __thread bool rs_mask_exempts_sample_signal;
