/* Trapped execs. The kernel traps nothing in the new program, so the count goes on only if the library gets
 * there. */
#include "recorder/protocol/rs-injection.h"
#include "recorder/protocol/rs-text.h"
#include "recorder/syscalls/rs-dispatch-private.h"

#include <errno.h>
#include <fcntl.h>

/* Enough for some 700 variables. */
#define ENVIRONMENT_BUFFER_SIZE (8 << 10)

static void
note_program (uintptr_t address)
{
  RsTallyOwner *owner = rs_dispatch_task.owner;
  char path[512];

  if (owner == NULL)
    return;
  path[rs_read_own_stack (path, address, sizeof path - 1)] = '\0';
  rs_text_append_label (owner->program, rs_text_get_file_name (path), sizeof owner->program - 1);
}

/* Carries the library through an execve that goes round libc, as Go's does. Not inlined, for its buffer. */
__attribute__ ((noinline)) static long
exec_with_library (const RsCall *call, ucontext_t *context)
{
  char *const *environment = (char *const *) call->arguments[2];
  RsInjection injection = { .creator_pid = rs_dispatch_task.vfork_depth > 0 ? rs_process.pid : 0 };
  uint64_t buffer[ENVIRONMENT_BUFFER_SIZE / sizeof (uint64_t)];
  RsCall injected = *call;
  long result;

  if (rs_measure_readable (call->arguments[0], 1) == 1
      && (environment == NULL || rs_measure_readable (call->arguments[2], 1) == 1) && !rs_process.confined
      && !rs_injection_is_present (environment) && rs_injection_size (environment) <= sizeof buffer)
    rs_injection_plan (&injection, rs_process.session, AT_FDCWD, (const char *) call->arguments[0]);
  if (!injection.possible)
    return rs_dispatch_signals_call_revealed (call, context);
  injected.arguments[2] = (long) rs_injection_build (&injection, rs_process.session, 0, environment, buffer);
  result = rs_dispatch_signals_call_revealed (&injected, context);
  return result == -E2BIG ? rs_dispatch_signals_call_revealed (call, context) : result;
}

/* It is counted beforehand, since it may not come back. */
long
rs_dispatch_exec (const RsCall *call, ucontext_t *context)
{
  uint64_t start_ticks;
  long result;

  note_program (call->arguments[call->number == SYS_execveat]);
  rs_tally_set_uncounted (RS_UNCOUNTED_EXEC);
  rs_dispatch_count (call->number, 0);
  start_ticks = rs_read_cpu_ticks ();
  result =
      (call->number == SYS_execve ? exec_with_library : rs_dispatch_signals_call_revealed) (call, context);
  rs_tally_get_sum (call->number)->ticks += rs_read_cpu_ticks () - start_ticks;
  if (rs_dispatch_selector)
    rs_tally_set_uncounted (RS_UNCOUNTED_NONE);
  return result;
}
