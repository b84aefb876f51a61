/* What to record and how: all that it takes to run it again. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  GStrv command;     /* Empty when attaching, which is one of the options. */
  GStrv options;     /* Words for `ringside record`. */
  GStrv environment; /* NAME=VALUE, on top of the viewer's own. */
  char *folder;      /* NULL for the viewer's own. */
  int repeats;       /* 0 or 1 for a single run. It is not among the options. */
  char *title;
  char *output;        /* Where the user wants the file; NULL leaves it unsaved. */
  gboolean keeps_last; /* Memory must stay bounded, so nothing is shown until the end. */
  gint64 keep_ns;      /* What is kept then: one of these is not 0. */
  guint64 keep_bytes;
  gboolean is_elsewhere;  /* The program has another machine's environment, or the host's. */
  gboolean uses_terminal; /* The program shares the viewer's standard streams. */
} RsRunConfig;

/* From the words after `ringside run`, the first of which is ignored. Only words from the terminal may ask
 * for --help, which exits. Fails with a G_OPTION_ERROR. */
RsRunConfig *rs_run_config_new (const char *const *words, gboolean from_terminal, GError **error);
RsRunConfig *rs_run_config_copy (const RsRunConfig *self);
void rs_run_config_free (RsRunConfig *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsRunConfig, rs_run_config_free)

/* The words of a command as typed into a shell. One that needs a shell, for a pipe, a variable or a
 * pattern, is given to it. */
GStrv rs_split_command (const char *line, GError **error);
/* A line that rs_split_command () turns back into @command. */
char *rs_join_command (const char *const *command);

G_END_DECLS
