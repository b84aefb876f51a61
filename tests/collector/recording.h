/* Runs `ringside record` for a test, and asks questions of the profile. */
#pragma once

#include "model/profile/rs-profile.h"
#include "rs-test-command.h"

G_BEGIN_DECLS

/* The path of one of tests/collector/programs. */
const char *rs_test_program (const char *name);
/* The file that recordings go to. */
const char *rs_test_output (void);
RsProfile *rs_test_load (const char *path);

/* Runs `ringside record -o OUTPUT` with these arguments, which must succeed, and loads the profile. */
RsProfile *rs_test_recordv (const char *const *arguments);
#define rs_test_record(...) rs_test_recordv ((const char *[]){ __VA_ARGS__, NULL })
/* The same where perf events are refused, as on most users' systems. */
RsProfile *rs_test_record_without_perfv (const char *const *arguments);
#define rs_test_record_without_perf(...) rs_test_record_without_perfv ((const char *[]){ __VA_ARGS__, NULL })

/* A command with pipes for its standard input and output, and for descriptor 3, which it reads. */
typedef struct
{
  GPid pid;
  int input;
  int output;
  int control;
} RsTestChild;

RsTestChild rs_test_child_startv (const char *const *argv);
#define rs_test_child_start(...) rs_test_child_startv ((const char *[]){ __VA_ARGS__, NULL })
#define rs_test_start_recording(...)                                                                         \
  rs_test_child_start (g_getenv ("RINGSIDE_TEST_COMMAND"), "record", "-q", "-o", rs_test_output (),          \
                       __VA_ARGS__)
/* Waits for the line "ok". */
void rs_test_child_expect_ok (RsTestChild *self);
void rs_test_send (int fd, const char *text);
/* Closes the pipes, and returns the status as a shell would. */
int rs_test_child_finish (RsTestChild *self);

/* Records tests/collector/programs/holders, with one option. */
RsProfile *rs_test_record_holders (const char *option);

/* Whether the space-separated @names are on the stack in that order, outermost first. */
gboolean rs_test_stack_has (const RsProfile *profile, RsStackIndex stack, const char *names);
/* The milliseconds of such stacks in one state, or in all for RS_N_STATES. */
double rs_test_sum_ms (const RsProfile *profile, const char *names, RsState state);
#define rs_test_cpu_ms(profile, names) rs_test_sum_ms (profile, names, RS_STATE_RUNNING)
/* Each thread's rows must follow one another from its start to its end. */
void rs_test_assert_tiled (const RsProfile *profile);
gboolean rs_test_has_warning (const RsProfile *profile, const char *part);
/* Loads @path again and again, until some time has been spent in such a stack. */
RsProfile *rs_test_await_stack (const char *path, const char *names);

G_END_DECLS
