#include "collector/lifecycle/rs-run-facts.h"

#include <json-glib/json-glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "model/profile/rs-runs.h"

#define TICK_NS (RS_NS_PER_S / sysconf (_SC_CLK_TCK))
/* The kernel gives whole ticks, so this many may be rounding. */
#define DOUBTFUL_TICKS 2

static gboolean
add_words (JsonBuilder *json, const char *member, const char *const *words)
{
  json_builder_begin_array (json_builder_set_member_name (json, member));
  for (; *words != NULL && g_utf8_validate (*words, -1, NULL); words++)
    json_builder_add_string_value (json, *words);
  json_builder_end_array (json);
  return *words == NULL;
}

/* Without those that say where this one recording went. */
static GStrv
list_lasting_options (RsRecordOptions options)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  options.output = NULL;
  options.stream_fd = options.control_fd = 0;
  options.quiet = options.is_relayed = FALSE;
  rs_record_options_add_arguments (&options, words);
  return g_strv_builder_end (words);
}

/* A command that JSON cannot hold exactly is left out, so that no other one is run in its place. */
void
rs_note_launch (RsBuilder *builder, const RsRecordOptions *options, const char *const *command)
{
  g_autoptr (JsonBuilder) json = json_builder_begin_object (json_builder_new ());
  g_auto (GStrv) words = list_lasting_options (*options);
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (JsonNode) root = NULL;
  g_autofree char *text = NULL;

  if (!add_words (json, "command", command) || !add_words (json, "options", (const char *const *) words)
      || !g_utf8_validate (folder, -1, NULL))
    return;
  json_builder_add_string_value (json_builder_set_member_name (json, "folder"), folder);
  root = json_builder_get_root (json_builder_end_object (json));
  text = json_to_string (root, FALSE);
  rs_builder_set_property (builder, RS_LAUNCH_PROPERTY, text, -1);
}

/* What @cpus have run apart from this process, with the time that a hypervisor took from them. Negative if it
 * is unknown. */
static gint64
read_foreign_ns (const cpu_set_t *cpus)
{
  enum
  {
    IDLE = 3,
    IO_WAIT,
    N_COLUMNS = 8, /* Those that follow repeat the first two. */
  };
  FILE *file = fopen ("/proc/stat", "re");
  gint64 ticks = 0;
  struct timespec own;
  char line[512];

  if (file == NULL)
    return -1;
  while (fgets (line, sizeof line, file) != NULL && g_str_has_prefix (line, "cpu"))
    {
      char *rest = line + strlen ("cpu");
      guint64 cpu = g_ascii_isdigit (*rest) ? g_ascii_strtoull (rest, &rest, 10) : CPU_SETSIZE;

      for (guint column = 0; cpu < CPU_SETSIZE && CPU_ISSET (cpu, cpus) && column < N_COLUMNS; column++)
        ticks += g_ascii_strtoll (rest, &rest, 10) * (column != IDLE && column != IO_WAIT);
    }
  fclose (file);
  clock_gettime (CLOCK_PROCESS_CPUTIME_ID, &own);
  return ticks * TICK_NS - own.tv_sec * RS_NS_PER_S - own.tv_nsec;
}

void
rs_load_meter_start (RsLoadMeter *self)
{
  self->foreign_ns =
      sched_getaffinity (0, sizeof self->cpus, &self->cpus) == 0 ? read_foreign_ns (&self->cpus) : -1;
  self->start_ns = rs_now_ns ();
}

void
rs_note_run (RsBuilder *builder, const RsLoadMeter *meter, gint64 cpu_ns, int status)
{
  RsRun run = { { 0, rs_builder_peek (builder)->meta.end_ns }, status, -1 };
  gint64 foreign_ns = meter->foreign_ns >= 0 ? read_foreign_ns (&meter->cpus) : -1;

  if (foreign_ns >= 0)
    run.other_load =
        (int) (1000 * (double) MAX (foreign_ns - meter->foreign_ns - cpu_ns - DOUBTFUL_TICKS * TICK_NS, 0)
               / (double) (rs_now_ns () - meter->start_ns));
  rs_builder_set_runs (builder, &run, 1);
}
