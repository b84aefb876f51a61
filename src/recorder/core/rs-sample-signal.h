/* Shares the sample signal with the program, whose own action for it is only noted. */
#pragma once

#include "recorder/core/rs-thread.h"

/* Puts the handler in place, unless it is. Masks are only hidden if @is_interposed: if the program's calls
 * of libc come to the library first. */
void rs_sample_signal_take (bool is_interposed);
/* Gives the kernel the program's action again. */
void rs_sample_signal_release (void);

/* As the system call. False if the library does not hold the signal, and the caller must ask the kernel. */
bool rs_sample_signal_change_action (const RsKernelAction *action, RsKernelAction *out_old);
bool rs_sample_signal_has_program_handler (void);
/* Once the program's threads send it to each other, no timer may raise it: the kernel would drop one of
 * theirs while one of ours is pending. */
bool rs_sample_signal_is_contested (void);

/* If the calling thread has the signal blocked: suspends its sampling, and takes back a pending sample. */
void rs_sample_signal_discard_pending (void);

/* Around an exec or a spawn, so that the new program inherits what the old one believes in. */
typedef struct
{
  bool revealed_mask, ignored;
} RsSignalHandover;

RsSignalHandover rs_sample_signal_before_exec (void);
void rs_sample_signal_after_exec (RsSignalHandover handover);
