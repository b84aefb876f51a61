/* Starts the program as a shell would have: with the signals, limits and descriptors that we were given. */
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <gio/gio.h>

G_BEGIN_DECLS

#define RS_LAUNCH_ERROR (rs_launch_error_quark ())
GQuark rs_launch_error_quark (void);

/* The values are a shell's exit statuses. */
typedef enum
{
  RS_LAUNCH_ERROR_CANNOT_RUN = 126,
  RS_LAUNCH_ERROR_NOT_FOUND = 127,
} RsLaunchError;

/* What the collector changes in itself, and the program must not inherit. */
typedef struct
{
  sigset_t blocked_signals;
  struct sigaction on_child;
  struct rlimit open_files;
} RsInheritance;

/* Blocks @signals, adopts orphaned descendants and raises the limit on open files. */
void rs_inheritance_set_aside (RsInheritance *self, const sigset_t *signals);

/* Runs while the child waits to exec. */
typedef void (*RsBeforeExecFunc) (pid_t pid, gpointer user_data);

/* @before_exec may be NULL. Returns once the program has been executed, with its pid; or -1. */
pid_t rs_launch (const char *const *arguments, const char *const *environment,
                 const RsInheritance *inheritance, RsBeforeExecFunc before_exec, gpointer user_data,
                 GError **error);

/* What a shell would make of a status from wait (). */
static inline int
rs_get_shell_status (int status)
{
  return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
}

G_END_DECLS
