/* The `ringside` command. It has no GTK: to open a window it becomes the viewer. */
#include "config.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/rs-cli.h"
#include "collector/host/rs-paths.h"
#include "collector/host/rs-targets.h"
#include "symbols/rs-download.h"

/* Returns only if it fails. */
static int
become (RsPart part, char **argv)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *program = rs_find_part (part, &error);

  if (program == NULL)
    {
      rs_cli_say ("%s", error->message);
      if (part == RS_PART_VIEWER)
        rs_cli_say (_ ("Without the viewer, use “ringside record” and “ringside report”."));
      return RS_EXIT_BAD_FILE;
    }
  argv[0] = program;
  execv (program, argv);
  rs_cli_say (_ ("Cannot start %s: %s"), program, g_strerror (errno));
  return RS_EXIT_BAD_FILE;
}

static int
query_command (int argc, char **argv)
{
  return become (RS_PART_QUERY, argv);
}

static int
run_command (int argc, char **argv)
{
  /* The program's own name comes before ours, so there is room to put the viewer's there. */
  argv[0] = (char *) "--run";
  return become (RS_PART_VIEWER, argv - 1);
}

static int
version_command (int argc, char **argv)
{
  printf ("ringside %s\n", RS_VERSION);
  return 0;
}

static int
help_command (int argc, char **argv)
{
  printf ("%s", _ ("Usage:\n"
                   "  ringside [FILE…]                    Open a window; - is standard input\n"
                   "  ringside run [OPTION…] -- CMD…      Launch a program under the viewer\n"
                   "  ringside record [OPTION…] -- CMD…   Record a program without a window\n"
                   "  ringside report FILE [OPTION…]      Print where the time went\n"
                   "  ringside query FILE SQL             Ask a profile a question in SQL\n"
                   "  ringside convert IN OUT [OPTION…]   Save a profile in another format\n"
                   "  ringside diff BEFORE AFTER          Compare profiles\n"
                   "  ringside --version\n"
                   "\n"
                   "“ringside COMMAND --help” lists a command’s options.\n"));
  return 0;
}

static const struct
{
  const char *name;
  int (*run) (int argc, char **argv);
} commands[] = {
  { "run", run_command },
  { "record", rs_record_command },
  { "report", rs_report_command },
  { "convert", rs_convert_command },
  { "diff", rs_diff_command },
  { "query", query_command },
  { "help", help_command },
  { "--help", help_command },
  { "-h", help_command },
  { "--version", version_command },
  { RS_DOWNLOAD_COMMAND, rs_download_command },
  { RS_TARGETS_COMMAND, rs_targets_command },
};

int
main (int argc, char **argv)
{
  rs_cli_init ();
  for (guint i = 0; argc > 1 && i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (argv[1], commands[i].name))
      return commands[i].run (argc - 1, argv + 1);

  /* A mistyped command is not worth a window. */
  for (int i = 1; i < argc && !g_str_equal (argv[i], "--"); i++)
    if (argv[i][0] != '-' && access (argv[i], F_OK) != 0 && !g_uri_is_valid (argv[i], G_URI_FLAGS_NONE, NULL))
      {
        rs_cli_say (_ ("“%s” is neither a file nor a command; “ringside --help” lists the commands."),
                    argv[i]);
        return RS_EXIT_BAD_FILE;
      }
  return become (RS_PART_VIEWER, argv);
}
