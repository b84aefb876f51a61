#include "model/rs-comparison.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/rs-function-list.h"

/* A JSON array of numbers: the runs before, all runs, then each thread's run. */
#define PROPERTY "ringside.comparison"
#define MAX_RUNS 10000

/* The length of @name without what a compiler adds, and changes from build to build. */
static gsize
stable_length (const char *name)
{
  static const char *const suffixes[] = { ".isra.", ".constprop.", ".part.",  ".cold",
                                          ".llvm.", ".lto_priv.",  " [clone " };
  gsize length = strlen (name);

  if (length > 19 && g_str_has_prefix (name + length - 19, "::h")
      && strspn (name + length - 16, "0123456789abcdef") == 16)
    length -= 19; /* Rust's hash. */
  for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
    {
      const char *suffix = strstr (name, suffixes[i]);

      if (suffix != NULL)
        length = MIN (length, (gsize) (suffix - name));
    }
  return length;
}

/* Paths, lines, addresses and even a binary's name change with a rebuild; a function's name does not.
 * Script functions repeat their names from file to file, and an address means something only in its library.
 */
static RsFuncIndex
match_func (RsBuilder *builder, const RsFunc *func, gpointer known)
{
  const RsProfile *profile = rs_builder_peek (builder);
  const char *name = rs_profile_get_string (profile, func->name), *place = "";
  gsize length = func->flags & RS_FUNC_JS ? strlen (name) : stable_length (name);
  g_autofree char *key = NULL;
  gpointer found;

  if (func->flags & RS_FUNC_JS)
    {
      place = rs_profile_get_string (profile, func->file);
      place = strrchr (place, '/') != NULL ? strrchr (place, '/') + 1 : place;
    }
  else if (func->flags & RS_FUNC_UNNAMED && func->lib != RS_NONE)
    place = rs_profile_get_string (profile, profile->libs.name[func->lib]);
  key = g_strdup_printf ("%.*s\n%.*s", (int) length, name, (int) strcspn (place, "?#"), place);

  if (!g_hash_table_lookup_extended (known, key, NULL, &found))
    {
      found = GUINT_TO_POINTER (rs_builder_add_func (builder, func));
      g_hash_table_insert (known, g_steal_pointer (&key), found);
    }
  return GPOINTER_TO_UINT (found);
}

static void
add_run (RsBuilder *builder, const RsExcerpt *excerpt, const char *side, GHashTable *known)
{
  RsProfile *joined = rs_builder_peek (builder);
  RsRange range = rs_excerpt_get_range (excerpt);
  guint32 first_process = joined->n_processes;

  rs_builder_add_excerpt (builder, excerpt, -range.start_ns, match_func, known);
  for (guint32 i = first_process; i < joined->n_processes; i++)
    joined->processes[i]->name = rs_builder_intern_printf (
        builder, "%s: %s", side, rs_profile_get_string (joined, joined->processes[i]->name));
  joined->meta.end_ns = CLAMP (range.end_ns - range.start_ns, joined->meta.end_ns, RS_MAX_TIME);
  joined->meta.flags &= excerpt->profile->meta.flags | RS_PROFILE_UNTIMED;
  joined->meta.flags |= excerpt->profile->meta.flags & RS_PROFILE_UNTIMED;
}

RsProfile *
rs_profile_new_comparison (const RsExcerpt *before, guint n_before, const RsExcerpt *after, guint n_after,
                           GError **error)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) json = g_string_new (NULL);
  RsProfile *joined = rs_builder_peek (builder);
  guint n_runs = n_before + n_after;

  joined->meta =
      (RsProfileMeta){ .flags = RS_PROFILE_RECORDED, .interval_ns = after->profile->meta.interval_ns };
  joined->meta.product = rs_builder_intern_string (builder, _("Comparison"), -1);
  g_string_printf (json, "[%u,%u", n_before, n_runs);
  for (guint i = 0; i < n_runs; i++)
    {
      guint run = (n_before + i) % n_runs; /* The first function of a name stays, so After goes first. */
      guint32 first_thread = joined->n_threads;

      if (run < n_before)
        add_run (builder, &before[run], _("Before"), known);
      else
        add_run (builder, &after[run - n_before], _("After"), known);
      for (; first_thread < joined->n_threads; first_thread++)
        g_string_append_printf (json, ",%u", run);
    }
  rs_builder_set_property (builder, PROPERTY, g_string_append_c (json, ']')->str, -1);
  return rs_builder_finish (builder, error);
}

/* A saved comparison may have been cut or edited since; it is then an ordinary profile. */
static gpointer
derive_comparison (const RsProfile *profile, guint32 unused)
{
  const char *json = rs_profile_get_property (profile, PROPERTY);
  g_auto (GStrv) numbers = json != NULL && json[0] == '[' ? g_strsplit (json + 1, ",", -1) : NULL;
  g_autofree RsComparison *self = NULL;

  if (numbers == NULL || g_strv_length (numbers) != profile->n_threads + 2)
    return NULL;
  self = g_malloc (sizeof *self + profile->n_threads * sizeof (guint));
  self->n_before = g_ascii_strtoull (numbers[0], NULL, 10);
  self->n_runs = g_ascii_strtoull (numbers[1], NULL, 10);
  if (self->n_before == 0 || self->n_before >= self->n_runs || self->n_runs > MAX_RUNS)
    return NULL;
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      self->thread_run[i] = g_ascii_strtoull (numbers[i + 2], NULL, 10);
      if (self->thread_run[i] >= self->n_runs)
        return NULL;
    }
  return g_steal_pointer (&self);
}

const RsComparison *
rs_profile_get_comparison (const RsProfile *profile)
{
  return rs_profile_derive (profile, derive_comparison, 0, g_free);
}

RsStackWeights *
rs_comparison_weigh_run (const RsProfile *profile, const RsScope *scope, guint run)
{
  const RsComparison *self = rs_profile_get_comparison (profile);
  g_autofree RsThreadIndex *threads = g_new (RsThreadIndex, scope->n_threads);
  RsScope own = { threads, 0, scope->range, scope->weight };

  for (guint32 i = 0; i < scope->n_threads; i++)
    if (self->thread_run[scope->threads[i]] == run)
      threads[own.n_threads++] = scope->threads[i];
  return rs_stack_weights_new (profile, &own);
}

guint64
rs_comparison_count_samples (const RsStackWeights *weights, RsWeight weight)
{
  return weight == RS_WEIGHT_TRACED || weight == RS_WEIGHT_CALLS ? 0 : weights->n_events;
}

char *
rs_comparison_describe_noise (const RsComparison *self)
{
  if (self->n_runs > 2)
    return g_strdup_printf (_("Noise is the 95%% range from the spread of the runs: %u before, %u after."),
                               self->n_before, self->n_runs - self->n_before);
  return g_strdup_printf (
      _("With one run a side, noise is the sampling error and an assumed %.0f%% between runs. "
                            "Compare several runs to measure it."),
         RS_ASSUMED_VARIATION * 100);
}

static int
compare_changes (gconstpointer a, gconstpointer b)
{
  const RsFunctionChange *left = a, *right = b;
  double order = fabs (right->self.after - right->self.before) - fabs (left->self.after - left->self.before);

  if (order == 0)
    order = fabs (right->total.after - right->total.before) - fabs (left->total.after - left->total.before);
  return (order > 0) - (order < 0);
}

static RsChange
estimate (const RsComparison *self, RsRunFigure *runs, const RsRunFigure *wholes)
{
  for (guint run = 0; run < self->n_runs; run++)
    runs[run].run_count = wholes[run].run_count;
  return rs_change_estimate (runs, self->n_before, runs + self->n_before, self->n_runs - self->n_before);
}

GArray *
rs_comparison_list_functions (const RsCallPaths *paths, const RsScope *scope, RsChange *out_whole)
{
  const RsComparison *self = rs_profile_get_comparison (paths->profile);
  gsize n_runs = self->n_runs;
  g_autofree RsRunFigure *wholes = g_new0 (RsRunFigure, n_runs);
  g_autofree RsRunFigure *selves = g_new0 (RsRunFigure, n_runs * paths->n_funcs);
  g_autofree RsRunFigure *totals = g_new0 (RsRunFigure, n_runs * paths->n_funcs);
  g_autofree guint8 *occurs = g_new0 (guint8, paths->n_funcs);
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (RsFunctionChange));

  for (guint run = 0; run < n_runs; run++)
    {
      g_autoptr (RsStackWeights) weights = rs_comparison_weigh_run (paths->profile, scope, run);
      g_autoptr (GArray) rows = rs_function_list_new (paths, weights);

      wholes[run].run_count = rs_comparison_count_samples (weights, scope->weight);
      for (guint i = 0; i < rows->len; i++)
        {
          const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

          selves[row->func * n_runs + run] = (RsRunFigure){ row->self, row->self_count };
          totals[row->func * n_runs + run] = (RsRunFigure){ row->total, row->total_count };
          occurs[row->func] = TRUE;
          wholes[run].weight += row->self;
          wholes[run].count += row->self_count;
        }
    }
  for (RsFuncIndex func = 0; func < paths->n_funcs; func++)
    if (occurs[func])
      {
        RsFunctionChange change = { func, estimate (self, selves + func * n_runs, wholes),
                                    estimate (self, totals + func * n_runs, wholes) };

        g_array_append_val (changes, change);
      }
  g_array_sort (changes, compare_changes);
  *out_whole = estimate (self, wholes, wholes);
  return changes;
}
