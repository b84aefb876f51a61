#include "model/analysis/rs-comparison.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/analysis/rs-excerpt.h"
#include "model/stacks/rs-function-list.h"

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
static char *
identify (const RsProfile *profile, RsFunc func)
{
  const char *name = rs_profile_get_string (profile, func.name), *place = "";
  gsize length = func.flags & RS_FUNC_JS ? strlen (name) : stable_length (name);

  if (func.flags & RS_FUNC_JS)
    {
      place = rs_profile_get_string (profile, func.file);
      place = strrchr (place, '/') != NULL ? strrchr (place, '/') + 1 : place;
    }
  else if (func.flags & RS_FUNC_UNNAMED && func.lib != RS_NONE)
    place = rs_profile_get_string (profile, profile->libs.name[func.lib]);
  return g_strdup_printf ("%.*s\n%.*s", (int) length, name, (int) strcspn (place, "?#"), place);
}

/* Gives the frames of functions that match to the last of them, which is from after the change. */
static void
match_funcs (RsProfile *joined)
{
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autofree RsFuncIndex *matches = g_new (RsFuncIndex, joined->funcs.rows.length);

  for (RsFuncIndex func = joined->funcs.rows.length; func-- > 0;)
    {
      g_autofree char *key = identify (joined, rs_profile_get_func (joined, func));
      const RsFuncIndex *match = g_hash_table_lookup (known, key);

      matches[func] = match != NULL ? *match : func;
      if (match == NULL)
        g_hash_table_insert (known, g_steal_pointer (&key), &matches[func]);
    }
  rs_table_unshare (&joined->frames.rows, &rs_frame_layout);
  for (RsFrameIndex frame = 0; frame < joined->frames.rows.length; frame++)
    if (matches[joined->frames.func[frame]] != joined->frames.func[frame])
      {
        joined->frames.func[frame] = matches[joined->frames.func[frame]];
        joined->frames.address[frame] = RS_NO_ADDRESS;
      }
}

static RsProfile *
take_excerpt (const RsExcerpt *excerpt, GError **error)
{
  if ((excerpt->threads == NULL || excerpt->n_threads == excerpt->profile->n_threads)
      && excerpt->range.start_ns < -RS_MAX_TIME && excerpt->range.end_ns > RS_MAX_TIME)
    return rs_profile_ref (excerpt->profile);
  return rs_profile_cut (excerpt->profile, excerpt->threads, excerpt->n_threads, excerpt->range, error);
}

RsProfile *
rs_profile_new_comparison (const RsExcerpt *before, guint n_before, const RsExcerpt *after, guint n_after,
                           GError **error)
{
  guint n_runs = n_before + n_after;
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);
  g_autofree const char **labels = g_new (const char *, n_runs);
  g_autoptr (GString) json = g_string_new (NULL);
  g_autoptr (RsProfile) merged = NULL;
  g_autoptr (RsBuilder) builder = NULL;

  g_string_printf (json, "[%u,%u", n_before, n_runs);
  for (guint i = 0; i < n_runs; i++)
    {
      const RsExcerpt *excerpt = i < n_before ? &before[i] : &after[i - n_before];
      RsProfile *run = take_excerpt (excerpt, error);

      if (run == NULL)
        return NULL;
      g_ptr_array_add (runs, run);
      labels[i] = rs_side_names[i >= n_before];
      for (guint32 thread = 0; thread < run->n_threads; thread++)
        g_string_append_printf (json, ",%u", i);
    }
  merged = rs_profile_merge ((const RsProfile *const *) runs->pdata, labels, n_runs, RS_ALIGN_START, error);
  if (merged == NULL)
    return NULL;
  builder = rs_builder_new_from_profile (merged);
  match_funcs (rs_builder_peek (builder));
  rs_builder_set_property (builder, RS_COMPARISON_PROPERTY, g_string_append_c (json, ']')->str, -1);
  return rs_builder_finish (builder, error);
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
    return g_strdup_printf (_ ("Noise is the 95%% range from the spread of the runs: %u before, %u after."),
                            self->n_before, self->n_runs - self->n_before);
  return g_strdup_printf (
      _ ("With one run a side, noise is the sampling error and an assumed %.0f%% between runs. "
         "Compare several runs to measure it."),
      RS_ASSUMED_VARIATION * 100);
}

static int
compare_changes (gconstpointer a, gconstpointer b)
{
  const RsFunctionDifference *left = a, *right = b;
  double order = fabs (right->self.after - right->self.before) - fabs (left->self.after - left->self.before);

  if (order == 0)
    order = fabs (right->total.after - right->total.before) - fabs (left->total.after - left->total.before);
  return (order > 0) - (order < 0);
}

static RsDifference
estimate (const RsComparison *self, RsRunFigure *runs, const RsRunFigure *wholes)
{
  for (guint run = 0; run < self->n_runs; run++)
    runs[run].run_count = wholes[run].run_count;
  return rs_difference_estimate (runs, self->n_before, runs + self->n_before, self->n_runs - self->n_before);
}

typedef GArray *(*ListFunc) (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex func);

static GArray *
list_differences (const RsCallPaths *paths, const RsScope *scope, ListFunc list, RsFuncIndex chosen,
                  RsDifference *out_whole)
{
  const RsComparison *self = rs_profile_get_comparison (paths->profile);
  gsize n_runs = self->n_runs;
  g_autofree RsRunFigure *wholes = g_new0 (RsRunFigure, n_runs);
  g_autofree RsRunFigure *selves = g_new0 (RsRunFigure, n_runs * paths->n_funcs);
  g_autofree RsRunFigure *totals = g_new0 (RsRunFigure, n_runs * paths->n_funcs);
  g_autofree guint8 *occurs = g_new0 (guint8, paths->n_funcs);
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (RsFunctionDifference));

  for (guint run = 0; run < n_runs; run++)
    {
      g_autoptr (RsStackWeights) weights = rs_comparison_weigh_run (paths->profile, scope, run);
      g_autoptr (GArray) rows = list (paths, weights, chosen);

      wholes[run].run_count = rs_comparison_count_samples (weights, scope->weight);
      for (guint i = 0; i < rows->len; i++)
        {
          const RsFunctionRow *row = &g_array_index (rows, RsFunctionRow, i);

          selves[row->func * n_runs + run] =
              (RsRunFigure){ row->self, row->self_count, .estimated = row->estimated.self };
          totals[row->func * n_runs + run] =
              (RsRunFigure){ row->total, row->total_count, .estimated = row->estimated.total };
          occurs[row->func] = TRUE;
          wholes[run].weight += row->self;
          wholes[run].count += row->self_count;
          wholes[run].estimated += row->estimated.self;
        }
    }
  for (RsFuncIndex func = 0; func < paths->n_funcs; func++)
    if (occurs[func])
      {
        RsFunctionDifference change = { func, estimate (self, selves + func * n_runs, wholes),
                                        estimate (self, totals + func * n_runs, wholes) };

        g_array_append_val (changes, change);
      }
  g_array_sort (changes, compare_changes);
  if (out_whole != NULL)
    *out_whole = estimate (self, wholes, wholes);
  return changes;
}

static GArray *
list_all (const RsCallPaths *paths, const RsStackWeights *weights, RsFuncIndex unused)
{
  return rs_function_list_new (paths, weights);
}

GArray *
rs_comparison_list_functions (const RsCallPaths *paths, const RsScope *scope, RsDifference *out_whole)
{
  return list_differences (paths, scope, list_all, RS_NONE, out_whole);
}

GArray *
rs_comparison_list_callers (const RsCallPaths *paths, const RsScope *scope, RsFuncIndex func)
{
  return list_differences (paths, scope, rs_function_list_new_callers, func, NULL);
}

GArray *
rs_comparison_list_callees (const RsCallPaths *paths, const RsScope *scope, RsFuncIndex func)
{
  return list_differences (paths, scope, rs_function_list_new_callees, func, NULL);
}
