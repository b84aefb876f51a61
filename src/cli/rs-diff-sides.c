#include "cli/rs-diff-sides.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/rs-cli.h"
#include "cli/rs-repeat-runner.h"
#include "formats/io/rs-file-bytes.h"
#include "model/compare/rs-comparison.h"

#define SIDES_APART "vs"
#define CAPTURE_FD 3

typedef struct
{
  RsSubjectOptions options[2]; /* Before and after. They own nothing. */
  GArray *runs;                /* RsSubject, in any order. */
  GArray *excerpts[2];         /* RsExcerpt, of those. */
} Sides;

static void
sides_clear (Sides *self)
{
  g_array_unref (self->runs);
  g_array_unref (self->excerpts[0]);
  g_array_unref (self->excerpts[1]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Sides, sides_clear)

/* Takes @profile, which is NULL after an error. A range counts from the start of each of its runs. */
static gboolean
add_runs (Sides *self, guint side, RsProfile *profile, GError **error)
{
  g_autoptr (RsProfile) owned = profile;
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);

  if (owned == NULL || !rs_profile_split_runs (owned, parts, error))
    return FALSE;
  for (guint i = 0; i < parts->len; i++)
    {
      RsSubject *run =
          &g_array_index (g_array_set_size (self->runs, self->runs->len + 1), RsSubject, self->runs->len - 1);

      if (!rs_subject_init (run, parts->pdata[i], &self->options[side], error))
        return FALSE;
      g_array_append_vals (
          self->excerpts[side],
          &(RsExcerpt){ run->profile, run->scope.threads, run->scope.n_threads, run->scope.range }, 1);
    }
  return TRUE;
}

static gboolean
load_runs (Sides *self, guint side, const char *path, GError **error)
{
  return add_runs (self, side, rs_subject_options_load (&self->options[side], path, error), error);
}

static gboolean
run_recorder (const char *const *command, int capture_fd, int complaint_fd, GError **error)
{
  g_auto (GStrv) arguments = rs_list_record_arguments ((RsRecordOptions){ 0 }, CAPTURE_FD, command, error);
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  g_autoptr (GSubprocess) recorder = NULL;

  if (arguments == NULL)
    return FALSE;
  g_subprocess_launcher_take_fd (launcher, dup (capture_fd), CAPTURE_FD);
  g_subprocess_launcher_take_stderr_fd (launcher, dup (complaint_fd));
  recorder = g_subprocess_launcher_spawnv (launcher, (const char *const *) arguments, error);
  return recorder != NULL && g_subprocess_wait_check (recorder, NULL, error);
}

static void
show_complaint (int fd)
{
  char chunk[BUFSIZ];
  ssize_t n_read;

  for (off_t offset = 0; (n_read = pread (fd, chunk, sizeof chunk, offset)) > 0; offset += n_read)
    fwrite (chunk, 1, n_read, stderr);
}

/* The command's output would mix with ours, so only its errors are shown, and only if it fails. */
static RsProfile *
record (const char *line, GError **error)
{
  int capture_fd = memfd_create ("ringside-run", MFD_CLOEXEC);
  int complaint_fd = memfd_create ("ringside-errors", MFD_CLOEXEC);
  g_auto (GStrv) command = NULL;
  RsProfile *profile = NULL;

  if (capture_fd < 0 || complaint_fd < 0)
    rs_fail_with_errno (error);
  else if (g_shell_parse_argv (line, NULL, &command, error)
           && run_recorder ((const char *const *) command, capture_fd, complaint_fd, error))
    profile = rs_load_recorded (capture_fd, error);
  if (profile == NULL)
    {
      show_complaint (complaint_fd);
      g_prefix_error (error, "%s: ", line);
    }
  close (capture_fd);
  close (complaint_fd);
  return profile;
}

/* In turn, so that a machine that slows down over time does so for both sides. */
static gboolean
record_runs (Sides *self, GStrv lines, int repeats, GError **error)
{
  for (guint side = 0; side < 2; side++)
    if (!g_shell_parse_argv (lines[side], NULL, NULL, NULL))
      return rs_cli_refuse (error, _ ("“%s” is not a command: it is empty, or a quote is not closed"),
                            lines[side]);
  for (int i = 0; i < repeats * 2; i++)
    if (!add_runs (self, i % 2, record (lines[i % 2], error), error))
      return FALSE;
  return TRUE;
}

static gboolean
gather_runs (Sides *self, GStrv words, guint n_words, int repeats, GError **error)
{
  guint apart = n_words > 2 ? rs_names_find ((const char *const *) words, SIDES_APART, 0) : 0;

  if (n_words == 2 && repeats > 0)
    return record_runs (self, words, repeats, error);
  if (n_words == 2)
    return load_runs (self, 0, words[0], error) && load_runs (self, 1, words[1], error);
  if (repeats > 0)
    return rs_cli_refuse (error, _ ("With --repeat, give two commands, each in quotes"));
  if (apart == 0 || apart == n_words - 1)
    return rs_cli_refuse (error, _ ("Name two profiles, or several on each side of “vs”"));
  for (guint i = 0; i < n_words; i++)
    if (i != apart && !load_runs (self, i > apart, words[i], error))
      return FALSE;
  return TRUE;
}

/* Whether each run has a weight with the name and the unit that @weight has in @first. */
static gboolean
all_have_weight (const GArray *runs, const RsProfile *first, RsWeight weight)
{
  for (guint i = 0; i < runs->len; i++)
    {
      const RsProfile *profile = g_array_index (runs, RsSubject, i).profile;
      RsWeight own = rs_profile_find_weight (profile, rs_weight_get_name (first, weight));

      if (!rs_profile_has_weight (profile, own)
          || (own >= RS_N_BUILTIN_WEIGHTS
              && !g_str_equal (rs_named_weight_get_unit_name (profile, own),
                               rs_named_weight_get_unit_name (first, weight))))
        return FALSE;
    }
  return TRUE;
}

/* A recording opens with a weight that depends on how much it waited, which a gate must not. */
static RsWeight
get_own_weight (const RsProfile *profile)
{
  return profile->meta.flags & RS_PROFILE_RECORDED ? RS_WEIGHT_CPU : rs_profile_get_default_weight (profile);
}

/* Samples of two profiles may stand for different times, so a time is chosen where both have one. Gives the
 * weight's name, or NULL. */
static const char *
choose_weight (const Sides *self, GError **error)
{
  const RsProfile *before = g_array_index (self->excerpts[0], RsExcerpt, 0).profile;
  const RsProfile *after = g_array_index (self->excerpts[1], RsExcerpt, 0).profile;
  const char *named = self->options[0].weight;
  RsWeight first = get_own_weight (before);
  RsWeight second = rs_profile_find_weight (before, rs_weight_get_name (after, get_own_weight (after)));
  RsWeight choices[] = { MIN (first, second), MAX (first, second), RS_WEIGHT_SAMPLES };
  RsWeight weight = RS_NONE;

  for (guint i = 0; i < G_N_ELEMENTS (choices); i++)
    {
      weight = named != NULL ? rs_profile_find_weight (before, named) : choices[i];
      if (weight != RS_NONE && all_have_weight (self->runs, before, weight))
        return rs_weight_get_name (before, weight);
    }
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               _ ("Not every profile has the weight “%s” to compare"), rs_weight_get_name (before, weight));
  return NULL;
}

/* The critical path also runs through threads that were not chosen. Returns the indexes that the chosen ones
 * will have in the comparison. */
static GArray *
keep_all_threads (Sides *self)
{
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (RsThreadIndex));
  RsThreadIndex first = 0;

  for (guint side = 0; side < 2; side++)
    for (guint run = 0; run < self->excerpts[side]->len; run++)
      {
        RsExcerpt *excerpt = &g_array_index (self->excerpts[side], RsExcerpt, run);

        for (guint32 i = 0; i < excerpt->n_threads; i++)
          g_array_append_vals (chosen, &(RsThreadIndex){ first + excerpt->threads[i] }, 1);
        excerpt->threads = NULL;
        first += excerpt->profile->n_threads;
      }
  return chosen;
}

static gboolean
load_comparison (RsSubject *out_comparison, const char *path, const RsSubjectOptions *options, GError **error)
{
  if (!rs_subject_load (out_comparison, path, options, error))
    return FALSE;
  if (rs_profile_get_comparison (out_comparison->profile) == NULL)
    return rs_cli_refuse (error, _ ("Name two profiles, or several on each side of “vs”"));
  if (rs_scope_get_comparison (&out_comparison->scope, out_comparison->profile) == NULL)
    return rs_cli_refuse (error, _ ("Not every run has such a thread"));
  if (options->weight == NULL)
    out_comparison->scope.weight = get_own_weight (out_comparison->profile);
  return TRUE;
}

gboolean
rs_gather_sides (RsSubject *out_comparison, GStrv words, int repeats, const RsSubjectOptions *options,
                 char *after_range, GError **error)
{
  g_auto (Sides) self = { { *options, *options },
                          g_array_new (FALSE, TRUE, sizeof (RsSubject)),
                          { g_array_new (FALSE, FALSE, sizeof (RsExcerpt)),
                            g_array_new (FALSE, FALSE, sizeof (RsExcerpt)) } };
  guint n_words = words != NULL ? g_strv_length (words) : 0;
  g_autoptr (RsProfile) joined = NULL;
  g_autoptr (GArray) chosen = NULL;
  const char *weight;

  if (n_words == 1 && repeats == 0 && after_range == NULL)
    return load_comparison (out_comparison, words[0], options, error);
  g_array_set_clear_func (self.runs, (GDestroyNotify) rs_subject_clear);
  self.options[1].range = after_range ?: options->range;
  if (!gather_runs (&self, words, n_words, repeats, error) || (weight = choose_weight (&self, error)) == NULL)
    return FALSE;
  if (g_str_equal (weight, rs_builtin_weight_names[RS_WEIGHT_CRITICAL]))
    chosen = keep_all_threads (&self);
  joined =
      rs_profile_new_comparison ((const RsExcerpt *) self.excerpts[0]->data, self.excerpts[0]->len,
                                 (const RsExcerpt *) self.excerpts[1]->data, self.excerpts[1]->len, error);
  if (joined == NULL || !rs_subject_init (out_comparison, joined, &(RsSubjectOptions){ 0 }, error))
    return FALSE;
  out_comparison->scope.weight = rs_profile_find_weight (joined, weight);
  if (chosen != NULL && chosen->len > 0)
    {
      memcpy ((gpointer) out_comparison->scope.threads, chosen->data, chosen->len * sizeof (RsThreadIndex));
      out_comparison->scope.n_threads = chosen->len;
    }
  return TRUE;
}
