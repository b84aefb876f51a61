/* Call tracing, as the rest of the library sees it. */
#pragma once

#include "recorder/core/rs-thread.h"

/* Patches the process if its session traces calls, and again whenever a module is loaded. */
void rs_calls_start (void);
/* Ends tracing in this process, with a marker that gives @reason. The program runs on. */
void rs_calls_stop (const char *reason);

/* Tells the collector where true return addresses are kept. */
void rs_calls_describe_process (RsProcessSlot *slot);
/* After a RESET event: tells of the calls that are open. */
void rs_calls_emit_state (RsThreadState *thread);
void rs_calls_end_thread (RsThreadState *thread);

/* Traced calls return through the library. These put back what an unwinder expects. */
uintptr_t rs_calls_read_return (uintptr_t slot);
void rs_calls_mend_stack (uint8_t *copy, uintptr_t address, size_t size);
void rs_calls_mend_registers (uint64_t registers[RS_SAMPLE_N_REGISTERS]);
