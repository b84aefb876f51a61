#include "model/profile/rs-runs.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/profile/rs-compared-runs.h"

#define NUMBERS_PER_RUN 4
/* Some formats round times. */
#define ROUNDING_NS RS_NS_PER_US

typedef struct
{
  RsRuns runs;
  RsThreadIndex *threads; /* Those of every run, one run after another. */
} Storage;

static void
storage_free (gpointer data)
{
  Storage *self = data;

  g_free (self->runs.runs);
  g_free (self->runs.thread_run);
  g_free (self->threads);
  g_free (self);
}

void
rs_builder_set_runs (RsBuilder *builder, const RsRun *runs, guint n_runs)
{
  g_autoptr (GString) json = g_string_new ("[");

  for (guint i = 0; i < n_runs; i++)
    g_string_append_printf (json, "%s%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT ",%d,%d", i > 0 ? "," : "",
                            runs[i].range.start_ns, runs[i].range.end_ns, runs[i].status, runs[i].other_load);
  rs_builder_set_property (builder, RS_RUNS_PROPERTY, g_string_append_c (json, ']')->str, -1);
}

static gint64
read_number (const char *text, gint64 least, gint64 most)
{
  gint64 number = g_ascii_strtoll (text, NULL, 10);

  return CLAMP (number, least, most);
}

/* The profile may have been cut since its runs were noted. */
static GArray *
read_runs (const RsProfile *profile, gboolean keeps_empty)
{
  const char *json = rs_profile_get_property (profile, RS_RUNS_PROPERTY);
  g_auto (GStrv) numbers =
      g_strsplit (json != NULL && json[0] == '[' ? json + 1 : "", ",", RS_MAX_RUNS * NUMBERS_PER_RUN);
  guint n_numbers = g_strv_length (numbers);
  GArray *runs = g_array_new (FALSE, FALSE, sizeof (RsRun));
  RsRange whole = rs_profile_get_range (profile);

  for (guint i = 0; i + NUMBERS_PER_RUN <= n_numbers; i += NUMBERS_PER_RUN)
    {
      gint64 start_ns = read_number (numbers[i], -RS_MAX_TIME, RS_MAX_TIME);
      gint64 end_ns = read_number (numbers[i + 1], start_ns, RS_MAX_TIME);
      RsRun run = { { CLAMP (start_ns, whole.start_ns, whole.end_ns),
                      CLAMP (end_ns, whole.start_ns, whole.end_ns) },
                    (int) read_number (numbers[i + 2], -1, G_MAXUINT8),
                    (int) read_number (numbers[i + 3], -1, G_MAXINT) };

      if (start_ns < whole.start_ns - ROUNDING_NS || end_ns > whole.end_ns + ROUNDING_NS)
        run.status = -1;
      if (keeps_empty || run.range.end_ns > run.range.start_ns)
        g_array_append_val (runs, run);
    }
  return runs;
}

/* Whether the runs lie end to end. They do not after a merge, or when a comparison has lost threads. */
static gboolean
runs_tile (const GArray *runs, RsRange whole)
{
  gint64 reached_ns = whole.start_ns;

  for (guint i = 0; i < runs->len; i++)
    {
      RsRange range = g_array_index (runs, RsRun, i).range;

      if (ABS (range.start_ns - reached_ns) > ROUNDING_NS)
        return FALSE;
      reached_ns = range.end_ns;
    }
  return runs->len > 0 && whole.end_ns - reached_ns <= ROUNDING_NS;
}

/* Of a profile that says nothing of its runs. */
static RsRun
infer_run (const RsProfile *profile)
{
  RsRun run = { rs_profile_get_range (profile), -1, -1 };

  if (profile->meta.flags & RS_PROFILE_UNTIMED)
    run.range.end_ns = run.range.start_ns;
  else if (profile->meta.flags & RS_PROFILE_RECORDED && run.range.start_ns == 0 && profile->n_processes > 0
           && profile->processes[0]->start_ns == 0
           && rs_profile_get_property (profile, RS_RUNS_PROPERTY) == NULL)
    run.status = MAX (profile->processes[0]->exit_code, -1);
  return run;
}

static guint
find_run (const RsRuns *self, const RsThread *thread)
{
  guint low = 0, high = self->n_runs;

  while (high - low > 1)
    {
      guint middle = (low + high) / 2;

      if (self->runs[middle].range.start_ns - ROUNDING_NS <= thread->start_ns)
        low = middle;
      else
        high = middle;
    }
  return low;
}

static void
list_threads (Storage *self, const RsProfile *profile, const RsComparison *comparison)
{
  RsRun *runs = self->runs.runs;
  guint *thread_run = self->runs.thread_run = g_new (guint, profile->n_threads);
  guint32 n_listed = 0;

  self->threads = g_new (RsThreadIndex, profile->n_threads + 1);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      thread_run[i] =
          comparison != NULL ? comparison->thread_run[i] : find_run (&self->runs, profile->threads[i]);
      runs[thread_run[i]].n_threads++;
    }
  for (guint run = 0; run < self->runs.n_runs; run++)
    {
      runs[run].threads = self->threads + n_listed;
      n_listed += runs[run].n_threads;
      runs[run].n_threads = 0;
    }
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    ((RsThreadIndex *) runs[thread_run[i]].threads)[runs[thread_run[i]].n_threads++] = i;
}

/* For a comparison of recordings that says nothing of its runs. */
static void
infer_from_threads (RsRun *run, const RsProfile *profile)
{
  const RsProcess *root =
      run->n_threads > 0 ? profile->processes[profile->threads[run->threads[0]]->process] : NULL;

  run->range.start_ns = run->range.end_ns = rs_profile_get_range (profile).start_ns;
  for (guint32 i = 0; i < run->n_threads; i++)
    run->range.end_ns = MAX (run->range.end_ns, profile->threads[run->threads[i]]->end_ns);
  if (root != NULL && root->start_ns == run->range.start_ns)
    run->status = MAX (root->exit_code, -1);
}

static gpointer
derive_runs (const RsProfile *profile, guint32 unused)
{
  const RsComparison *comparison = rs_profile_get_comparison (profile);
  GArray *runs = read_runs (profile, comparison != NULL);
  Storage *self = g_new (Storage, 1);

  if (comparison != NULL
          ? runs->len != comparison->n_runs
          : profile->meta.flags & RS_PROFILE_UNTIMED || !runs_tile (runs, rs_profile_get_range (profile)))
    {
      RsRun unknown = comparison != NULL ? (RsRun){ .status = -1, .other_load = -1 } : infer_run (profile);

      g_array_set_size (runs, comparison != NULL ? comparison->n_runs : 1);
      for (guint i = 0; i < runs->len; i++)
        g_array_index (runs, RsRun, i) = unknown;
    }
  self->runs.n_runs = runs->len;
  self->runs.runs = (RsRun *) g_array_free (runs, FALSE);
  list_threads (self, profile, comparison);
  if (comparison != NULL && profile->meta.flags & RS_PROFILE_RECORDED
      && rs_profile_get_property (profile, RS_RUNS_PROPERTY) == NULL)
    for (guint i = 0; i < self->runs.n_runs; i++)
      infer_from_threads (&self->runs.runs[i], profile);
  return self;
}

const RsRuns *
rs_profile_get_runs (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_runs, 0, storage_free);
}

char *
rs_runs_describe (const RsRuns *self)
{
  double mean_ns = 0, variance = 0;

  for (guint i = 0; i < self->n_runs; i++)
    mean_ns += rs_run_get_elapsed (&self->runs[i]) / self->n_runs;
  for (guint i = 0; i < self->n_runs; i++)
    variance += pow (rs_run_get_elapsed (&self->runs[i]) - mean_ns, 2) / (self->n_runs - 1);
  return g_strdup_printf (ngettext ("%u run of %s ± %s", "%u runs of %s ± %s", self->n_runs), self->n_runs,
                          rs_format_duration (mean_ns).text, rs_format_duration (sqrt (variance)).text);
}
