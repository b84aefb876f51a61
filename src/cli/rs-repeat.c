#include "cli/rs-repeat.h"

#include <glib/gi18n.h>

#include "cli/rs-repeat-runner.h"
#include "collector/host/rs-permission-hint.h"
#include "collector/lifecycle/rs-run-facts.h"
#include "collector/rs-collector.h"
#include "model/analysis/rs-excerpt.h"
#include "model/profile/rs-runs.h"

/* A shell gives a higher status to a program that a signal ended. */
#define LAST_PLAIN_STATUS 128

typedef struct
{
  const RsRecordOptions *options;
  const char *const *command;
  RsSayFunc say;
  RsRunner *runner;
  RsBuilder *builder;
  RsOutput *output;
  GArray *runs; /* RsRun */
  int status;
  guint32 n_seen_warnings;
} Series;

static void
series_clear (Series *self)
{
  g_clear_pointer (&self->runner, rs_runner_free);
  g_clear_pointer (&self->output, rs_output_free);
  rs_builder_free (self->builder);
  g_array_unref (self->runs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Series, series_clear)

/* The time between runs is left out, so that the profile's elapsed time is the sum of theirs. */
static void
add_run (Series *self, const RsProfile *profile)
{
  RsRun run = rs_profile_get_runs (profile)->runs[0];
  gint64 shift_ns =
      self->runs->len > 0 ? rs_builder_peek (self->builder)->meta.end_ns - run.range.start_ns : 0;
  const char *refusal;

  rs_builder_append_profile (self->builder, profile, shift_ns, self->runs->len);
  if (self->runs->len == 0)
    {
      rs_note_launch (self->builder, self->options, self->command);
      /* These figures of the recorder's overhead would be those of the first run alone. */
      rs_builder_set_property (self->builder, "meta.extra", "[]", -1);
      rs_output_begin (self->output);
      rs_runner_set_output (self->runner, self->output, self->say);
    }
  run.range = (RsRange){ run.range.start_ns + shift_ns, run.range.end_ns + shift_ns };
  g_array_append_val (self->runs, run);
  rs_output_flush (self->output, run.range.end_ns);
  while ((refusal = rs_next_refusal (rs_builder_peek (self->builder), &self->n_seen_warnings)) != NULL)
    self->say (refusal, FALSE);
}

/* Returns whether to go on. A command that always fails in one way, as a linter does, can be repeated. */
static gboolean
record_run (Series *self, GError **error)
{
  guint n_earlier = self->runs->len;
  int status;
  g_autoptr (RsProfile) profile = rs_runner_record (self->runner, self->command, &status, error);
  gboolean is_stopped = rs_runner_is_stopped (self->runner);
  gboolean is_unlike = status > LAST_PLAIN_STATUS || (n_earlier > 0 && status != self->status);

  self->status = status ?: self->status;
  /* A run that was cut short would falsify the others' mean. */
  if (profile != NULL && (!is_stopped || n_earlier == 0))
    add_run (self, profile);
  if (is_unlike && !is_stopped && profile != NULL)
    rs_builder_add_warning (self->builder, N_ ("Run %u of %d ended with status %d, and was the last"),
                            self->runs->len, self->options->repeats, status);
  else if (is_stopped || profile == NULL)
    rs_builder_add_warning (self->builder, N_ ("The recording was stopped in run %u of %d"), n_earlier + 1,
                            self->options->repeats);
  return profile != NULL && !is_stopped && !is_unlike && !rs_output_has_failed (self->output);
}

static gboolean
save (Series *self, GError **error)
{
  rs_builder_set_runs (self->builder, (const RsRun *) self->runs->data, self->runs->len);
  rs_output_flush (self->output, rs_builder_peek (self->builder)->meta.end_ns);
  return rs_output_finish (self->output, error);
}

static void
fail (Series *self, GError **error)
{
  self->say ((*error)->message, TRUE);
  self->status = RS_EXIT_RECORDING_FAILED;
  g_clear_error (error);
}

int
rs_record_repeatedly (const RsRecordOptions *options, const char *const *command, RsSayFunc say,
                      RsProfile **out_profile)
{
  g_auto (Series) self = { options, command, say, .builder = rs_builder_new (),
                           .runs = g_array_new (FALSE, FALSE, sizeof (RsRun)) };
  GError *error = NULL;

  if ((self.runner = rs_runner_new (options, &error)) != NULL
      && (self.output = rs_output_new (options, self.builder, &error)) != NULL)
    while (self.runs->len < (guint) options->repeats && record_run (&self, &error))
      ;
  if (error != NULL)
    fail (&self, &error);
  if (self.runs->len == 0)
    return self.status;
  if (save (&self, &error))
    *out_profile = rs_builder_snapshot (self.builder);
  else
    fail (&self, &error);
  return self.status;
}
