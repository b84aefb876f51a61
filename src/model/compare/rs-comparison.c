#include "model/compare/rs-comparison.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/analysis/rs-excerpt.h"
#include "model/profile/rs-func-key.h"
#include "model/profile/rs-removal.h"
#include "model/stacks/rs-source-file.h"

/* What a function is known by from one build to the next. Paths, lines, addresses and even a binary's name
 * change; a function's name does not. Script functions repeat their names from file to file, and an address
 * means something only in its library. */
static char *
dup_identity (const RsProfile *profile, RsFunc func)
{
  const char *name = rs_profile_get_string (profile, func.name), *place = "";
  gsize length = func.flags & RS_FUNC_JS ? strlen (name) : rs_name_get_stable_length (name);

  if (func.flags & RS_FUNC_JS)
    {
      place = rs_profile_get_string (profile, func.file);
      place = strrchr (place, '/') != NULL ? strrchr (place, '/') + 1 : place;
    }
  else if ((func.flags & RS_FUNC_UNNAMED || g_str_has_prefix (name, "0x")) && func.lib != RS_NONE)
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
      g_autofree char *key = dup_identity (joined, rs_profile_get_func (joined, func));
      const RsFuncIndex *match = g_hash_table_lookup (known, key);

      matches[func] = match != NULL ? *match : func;
      if (match == NULL)
        g_hash_table_insert (known, g_steal_pointer (&key), &matches[func]);
    }
  rs_table_unshare (&joined->frames.rows, &rs_frame_layout);
  for (RsFrameIndex frame = 0; frame < joined->frames.rows.length; frame++)
    {
      RsFuncIndex own = joined->frames.func[frame], match = matches[own];

      joined->frames.func[frame] = match;
      if (joined->funcs.lib[own] != joined->funcs.lib[match])
        joined->frames.address[frame] = RS_NO_ADDRESS;
      if (joined->funcs.file[own] != joined->funcs.file[match])
        joined->frames.line[frame] = 0;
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

/* Without what describes all its runs, which each of a thousand parts would copy and read. */
static RsProfile *
forget_runs (const RsProfile *profile)
{
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (rs_profile_get_source (profile));

  rs_builder_remove_property (builder, RS_RUNS_PROPERTY);
  rs_builder_remove_property (builder, RS_KEPT_CODE_PROPERTY);
  rs_table_clear (&rs_builder_peek (builder)->notes.rows, &rs_note_layout);
  rs_builder_peek (builder)->meta.lost_records = 0;
  return rs_builder_snapshot (builder);
}

static RsProfile *
cut_run (const RsProfile *profile, const RsRun *run, GError **error)
{
  g_autoptr (RsProfile) cut = rs_profile_cut (profile, run->threads, run->n_threads, run->range, error);
  g_autoptr (RsBuilder) builder = cut != NULL ? rs_builder_new_from_profile (cut) : NULL;

  if (builder == NULL)
    return NULL;
  rs_builder_set_runs (builder, run, 1);
  return rs_builder_snapshot (builder);
}

gboolean
rs_profile_split_runs (const RsProfile *profile, GPtrArray *parts, GError **error)
{
  const RsRuns *runs = rs_profile_get_runs (profile);
  g_autoptr (RsProfile) plain = NULL;

  if (rs_profile_get_comparison (profile) != NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("A comparison cannot be one side of another"));
      return FALSE;
    }
  if (runs->n_runs == 1)
    {
      g_ptr_array_add (parts, rs_profile_ref (profile));
      return TRUE;
    }
  plain = forget_runs (profile);
  for (const RsRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
    {
      RsProfile *part = cut_run (run == runs->runs ? profile : plain, run, error);

      if (part == NULL)
        return FALSE;
      g_ptr_array_add (parts, part);
    }
  return TRUE;
}

/* Appends the profile and the RsRun of each run that @excerpt has. */
static gboolean
add_runs (const RsExcerpt *excerpt, GPtrArray *profiles, GArray *runs, GError **error)
{
  g_autoptr (RsProfile) taken = take_excerpt (excerpt, error);

  if (taken == NULL || !rs_profile_split_runs (taken, profiles, error))
    return FALSE;
  for (guint i = runs->len; i < profiles->len; i++)
    {
      RsRun run = rs_profile_get_runs (profiles->pdata[i])->runs[0];
      gint64 shift_ns = rs_profile_get_range (profiles->pdata[0]).start_ns - run.range.start_ns;

      run.range = (RsRange){ run.range.start_ns + shift_ns, run.range.end_ns + shift_ns };
      if (taken->n_threads < excerpt->profile->n_threads)
        run.status = -1;
      g_array_append_val (runs, run);
    }
  if (runs->len <= RS_MAX_RUNS)
    return TRUE;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, _ ("A comparison can have at most %d runs"),
               RS_MAX_RUNS);
  return FALSE;
}

static RsProfile *
join (const GPtrArray *profiles, const GArray *runs, guint n_before, GError **error)
{
  g_autofree const char **labels = g_new (const char *, runs->len);
  g_autoptr (GString) json = g_string_new (NULL);
  g_autoptr (RsProfile) merged = NULL;
  g_autoptr (RsBuilder) builder = NULL;

  g_string_printf (json, "[%u,%u", n_before, runs->len);
  for (guint i = 0; i < runs->len; i++)
    {
      labels[i] = rs_side_names[i >= n_before];
      for (guint32 thread = 0; thread < g_array_index (runs, RsRun, i).n_threads; thread++)
        g_string_append_printf (json, ",%u", i);
    }
  merged =
      rs_profile_merge ((const RsProfile *const *) profiles->pdata, labels, runs->len, RS_ALIGN_START, error);
  if (merged == NULL)
    return NULL;
  builder = rs_builder_new_from_profile (merged);
  g_clear_pointer (&merged, rs_profile_unref);
  match_funcs (rs_builder_peek (builder));
  rs_builder_set_property (builder, RS_COMPARISON_PROPERTY, g_string_append_c (json, ']')->str, -1);
  rs_builder_set_runs (builder, (const RsRun *) runs->data, runs->len);
  /* Code and source are shown as they are after the change. A note speaks of one side only. */
  rs_builder_set_property (builder, RS_KEPT_CODE_PROPERTY,
                           rs_profile_get_property (profiles->pdata[n_before], RS_KEPT_CODE_PROPERTY) ?: "{}",
                           -1);
  rs_table_clear (&rs_builder_peek (builder)->notes.rows, &rs_note_layout);
  return rs_builder_finish (builder, error);
}

RsProfile *
rs_profile_new_comparison (const RsExcerpt *before, guint n_before, const RsExcerpt *after, guint n_after,
                           GError **error)
{
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func ((GDestroyNotify) rs_profile_unref);
  g_autoptr (GArray) runs = g_array_new (FALSE, FALSE, sizeof (RsRun));
  guint n_runs_before;

  for (guint i = 0; i < n_before; i++)
    if (!add_runs (&before[i], profiles, runs, error))
      return NULL;
  n_runs_before = runs->len;
  for (guint i = 0; i < n_after; i++)
    if (!add_runs (&after[i], profiles, runs, error))
      return NULL;
  return join (profiles, runs, n_runs_before, error);
}

const RsComparison *
rs_scope_get_comparison (const RsScope *scope, const RsProfile *profile)
{
  const RsComparison *comparison = rs_profile_get_comparison (profile);
  g_autofree guint8 *is_left_out = NULL;

  if (comparison == NULL)
    return NULL;
  is_left_out = g_new0 (guint8, comparison->n_runs);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    is_left_out[comparison->thread_run[thread]] = TRUE;
  for (guint32 i = 0; i < scope->n_threads; i++)
    is_left_out[comparison->thread_run[scope->threads[i]]] = FALSE;
  return memchr (is_left_out, TRUE, comparison->n_runs) == NULL ? comparison : NULL;
}

static int
compare_threads (gconstpointer a, gconstpointer b)
{
  RsThreadIndex first = *(const RsThreadIndex *) a, second = *(const RsThreadIndex *) b;

  return RS_COMPARE (first, second);
}

RsScope
rs_scope_dup_for_run (const RsScope *scope, const RsProfile *profile, guint run)
{
  const RsRun *own = &rs_profile_get_runs (profile)->runs[run];
  RsThreadIndex *threads = g_new (RsThreadIndex, own->n_threads);
  RsScope part = { threads, 0, scope->range, scope->weight };

  for (guint32 i = 0; i < own->n_threads; i++)
    if (scope->n_threads > 0
        && bsearch (&own->threads[i], scope->threads, scope->n_threads, sizeof *threads, compare_threads))
      threads[part.n_threads++] = own->threads[i];
  return part;
}

static RsStackWeights *
weigh_run (const RsProfile *profile, const RsScope *scope, guint run)
{
  RsScope own = rs_scope_dup_for_run (scope, profile, run);
  RsStackWeights *weights = rs_stack_weights_new (profile, &own);

  g_free ((gpointer) own.threads);
  return weights;
}

RsStackWeights *
rs_scope_weigh_shown_code (const RsScope *scope, const RsProfile *profile)
{
  const RsComparison *comparison = rs_profile_get_comparison (profile);
  guint run;

  if (comparison == NULL)
    return rs_stack_weights_new (profile, scope);
  run = comparison->n_runs - 1;
  for (guint32 i = 0; i < scope->n_threads; i++)
    if (comparison->thread_run[scope->threads[i]] >= comparison->n_before)
      run = MIN (run, comparison->thread_run[scope->threads[i]]);
  return weigh_run (profile, scope, run);
}

gboolean
rs_comparison_has_whole_runs (const RsProfile *profile, const RsScope *scope)
{
  const RsRuns *runs = rs_profile_get_runs (profile);

  for (const RsRun *run = runs->runs; run < runs->runs + runs->n_runs; run++)
    if (run->status < 0 || scope->range.start_ns > run->range.start_ns
        || scope->range.end_ns < run->range.end_ns)
      return FALSE;
  return scope->n_threads == profile->n_threads;
}
