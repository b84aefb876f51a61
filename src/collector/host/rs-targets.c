#include "collector/host/rs-targets.h"

#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "collector/host/rs-remote-command.h"

#define LIST_TYPE G_VARIANT_TYPE ("a(saaysix)")
#define MAX_COMMAND_BYTES 300

static const char *const kind_names[] = { "applications", "processes" };

/* Without the places for files, such as %U, and with %% as %. */
static GStrv
dup_application_command (GAppInfo *application)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GRegex) field_code = g_regex_new ("%(?:(%)|[a-zA-Z])", G_REGEX_RAW, 0, NULL);
  g_auto (GStrv) words = NULL;

  if (!g_shell_parse_argv (g_app_info_get_commandline (application) ?: "", NULL, &words, NULL))
    return NULL;
  for (GStrv word = words; *word != NULL; word++)
    {
      g_autofree char *plain = g_regex_replace (field_code, *word, -1, 0, "\\1", 0, NULL);

      if (*plain != '\0' || **word == '\0')
        g_strv_builder_add (builder, plain);
    }
  return g_strv_builder_end (builder);
}

static void
add_application (GVariantBuilder *list, GAppInfo *application)
{
  g_auto (GStrv) command = dup_application_command (application);
  g_autofree char *name = g_utf8_make_valid (g_app_info_get_display_name (application), -1);
  GIcon *icon = g_app_info_get_icon (application);
  g_autofree char *icon_name = icon != NULL ? g_icon_to_string (icon) : NULL;

  if (command != NULL)
    g_variant_builder_add (list, RS_TARGET_FORMAT, name, command, icon_name ?: "", 0, (gint64) 0);
}

static void
add_applications (GVariantBuilder *list)
{
  g_autolist (GAppInfo) applications = g_app_info_get_all ();

  for (GList *link = applications; link != NULL; link = link->next)
    if (g_app_info_should_show (link->data))
      add_application (list, link->data);
}

/* A process whose program cannot be seen is a kernel thread, or not the user's to record. Its command is one
 * word, since it is only shown. */
static void
add_process (GVariantBuilder *list, pid_t pid)
{
  g_autofree char *program = rs_proc_read_link (pid, "exe");
  gsize length;
  g_autofree char *words = program != NULL ? rs_proc_read_file (pid, "cmdline", &length) : NULL;
  g_autofree char *name = NULL, *command = NULL;

  if (words == NULL)
    return;
  length = MIN (length, MAX_COMMAND_BYTES);
  for (gsize i = 0; i < length; i++)
    words[i] = g_ascii_iscntrl (words[i]) ? ' ' : words[i];
  name = g_filename_display_basename (program);
  command = g_utf8_make_valid (words, (gssize) length);
  g_variant_builder_add (list, RS_TARGET_FORMAT, name, (char *[]){ command, NULL }, "", pid,
                         (gint64) MAX (rs_proc_read_cpu_clock (pid, RS_CPU_CLOCK_EXACT), 0));
}

static void
add_processes (GVariantBuilder *list)
{
  g_autoptr (GDir) dir = g_dir_open ("/proc", 0, NULL);
  const char *name;
  guint64 pid;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_ascii_string_to_unsigned (name, 10, 1, G_MAXINT, &pid, NULL) && (pid_t) pid != getpid ())
      add_process (list, (pid_t) pid);
}

static GVariant *
list_here (RsTargets kind)
{
  GVariantBuilder list;

  g_variant_builder_init (&list, LIST_TYPE);
  (kind == RS_TARGETS_PROCESSES ? add_processes : add_applications) (&list);
  return g_variant_ref_sink (g_variant_builder_end (&list));
}

static GVariant *
list_on_host (RsTargets kind, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *text = NULL;
  g_auto (GStrv) argv = NULL;
  int status;

  if (!rs_add_host_command (builder, (const char *[]){ "--directory=/", NULL }, error))
    return NULL;
  g_strv_builder_add_many (builder, RS_TARGETS_COMMAND, kind_names[kind], NULL);
  argv = g_strv_builder_end (builder);
  if (!g_spawn_sync (NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text, NULL, &status, error)
      || !g_spawn_check_wait_status (status, error))
    return NULL;
  return g_variant_parse (LIST_TYPE, text, NULL, NULL, error);
}

GVariant *
rs_list_targets (RsTargets kind, GError **error)
{
  return rs_is_in_flatpak () ? list_on_host (kind, error) : list_here (kind);
}

int
rs_targets_command (int argc, char **argv)
{
  g_autoptr (GVariant) list = NULL;
  g_autofree char *text = NULL;

  /* The host's modules are not made for the GIO that we bring. */
  g_setenv ("GIO_USE_VFS", "local", TRUE);
  g_setenv ("GIO_MODULE_DIR", "/dev/null", TRUE);
  g_unsetenv ("GIO_EXTRA_MODULES");
  list = list_here (g_strcmp0 (argv[1], kind_names[RS_TARGETS_PROCESSES]) == 0 ? RS_TARGETS_PROCESSES
                                                                               : RS_TARGETS_APPLICATIONS);
  text = g_variant_print (list, FALSE);
  return puts (text) < 0;
}
