#include "cli/rs-out-of-memory.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/rs-cli.h"

/* Made in advance, as there will be no memory to translate it. */
static char message[256];

G_NORETURN static void
exit_with_message (void)
{
  G_GNUC_UNUSED gssize written = write (STDERR_FILENO, message, strlen (message));

  _exit (RS_EXIT_BAD_FILE);
}

static void
on_log (const char *domain, GLogLevelFlags level, const char *text, gpointer user_data)
{
  if (level & G_LOG_LEVEL_ERROR && strstr (text, "failed to allocate") != NULL)
    exit_with_message ();
  g_log_default_handler (domain, level, text, NULL);
}

/* Libraries without GLib abort. GLib itself, with no memory even to word its complaint, aborts or, in some
 * versions, complains of that in turn until the stack overflows. */
static void
on_crash (int number)
{
  if (errno == ENOMEM)
    exit_with_message ();
  raise (number);
}

/* Only in place of the default: a program that we start must inherit a signal as ignored if we did. */
static gboolean
catch_crash (int number)
{
  struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_RESETHAND | SA_ONSTACK }, inherited;

  return sigaction (number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL
         && sigaction (number, &action, NULL) == 0;
}

void
rs_exit_when_out_of_memory (void)
{
  static char signal_stack[64 << 10];

  g_snprintf (message, sizeof message, "ringside: %s\n", _ ("There is not enough memory for this profile"));
  g_log_set_default_handler (on_log, NULL);
  catch_crash (SIGABRT);
  if (catch_crash (SIGSEGV))
    sigaltstack (&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
}
