/* What the core calls in the folders after it: each has a part in the life of a process or a thread. */
#pragma once

#include "recorder/core/rs-thread.h"

/* ---- calls/ ---- */

/* Patches the process if its session traces calls, and again whenever a module is loaded. */
void rs_calls_start (void);
/* Ends tracing in this process, with a marker that gives @reason. The program runs on. */
void rs_calls_stop (const char *reason);
/* After a RESET event: emits the calls that are open. */
void rs_calls_emit_state (RsThreadState *thread);
void rs_calls_end_thread (RsThreadState *thread);

/* Traced calls return through the library. These restore what an unwinder expects. */
uintptr_t rs_calls_read_return (uintptr_t slot);
void rs_calls_restore_stack (uint8_t *copy, uintptr_t address, size_t size);
void rs_calls_restore_registers (uint64_t registers[RS_SAMPLE_N_REGISTERS]);

/* ---- api/ ---- */

/* The task that stands for the start of a thread or a process, if the session wants automatic markers. */
RingsideTask rs_tasks_dispatch_start (RingsideName name, const void *code);
/* Frees the locks of the control functions, which a thread that the child lacks may have held. */
void rs_control_after_fork (void);
/* Which script functions to trace: RsCallPlan's patterns. */
void rs_scripts_set_patterns (const char *patterns);

/* ---- waits/ ---- */

/* Once it has joined a session. */
void rs_waits_start_process (void);
/* These tell those who wait for the calling thread, or its process, who ends their waits. */
void rs_waits_end_thread (void);
void rs_waits_end_process (void);

/* ---- interpose/ ---- */

/* In a forked child: frees the locks of system and popen. */
void rs_shell_after_fork (void);
/* Loads the companion for GLib, if the process has loaded GLib although its executable does not name it. */
void rs_late_glib_check (void);
