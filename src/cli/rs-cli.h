/* What the commands share: statuses, option parsing and messages that are safe on a terminal. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

#define RS_DEFAULT_TOP 15

enum
{
  RS_EXIT_BAD_FILE = 1,
  RS_EXIT_BAD_USAGE = 2,
  RS_EXIT_REGRESSION = 3,
};

/* Sets up the user's language, and a clear end when memory runs out. */
void rs_cli_init (void);

/* Each takes the arguments from its own name on, and returns the exit status. */
int rs_record_command (int argc, char **argv);
int rs_report_command (int argc, char **argv);
int rs_convert_command (int argc, char **argv);
int rs_diff_command (int argc, char **argv);

/* Appends @text with its control characters spelt out, so that a name cannot drive the terminal. */
void rs_cli_append_text (GString *out, const char *text);
/* In columns of a terminal. @text is valid UTF-8. */
int rs_cli_measure_text (const char *text);
/* Prints "ringside: " and the message on standard error. */
void rs_cli_say (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Prints @error and returns its status: bad usage for a GOptionError, else a bad file. */
int rs_cli_fail (const GError *error);

/* Sets a GOptionError and returns FALSE. */
gboolean rs_cli_refuse (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* A context whose help names `ringside COMMAND`. */
GOptionContext *rs_cli_context_new (const char *command, const char *parameters, const char *summary,
                                    const GOptionEntry *entries);
/* Finds @word, the value of @option, in @names. A NULL word leaves *out_choice as it is. */
gboolean rs_cli_choose (const char *option, const char *word, const char *const *names, guint *out_choice,
                        GError **error);
/* The value of --top as a limit, in which 0 has become G_MAXUINT. */
gboolean rs_cli_take_top (int top, guint *out_limit, GError **error);

G_END_DECLS
