#include "app/stacks/rs-stack-row.h"

#include <glib/gi18n.h>
#include <math.h>

#include "model/markers/rs-recorded-names.h"
#include "model/profile/rs-func-origin.h"

/* From this share of waiting on, an entry is drawn as a wait. */
#define WAITING_SHARE 0.9

void
rs_basis_init (RsBasis *self, RsDocument *document)
{
  RsCallTree *tree = rs_document_get_tree (document);
  RsScope scope = rs_document_get_scope (document);
  RsCallPaths *paths = rs_call_tree_get_paths (tree);

  /* A recording may have gained threads since the tree was made. */
  while (scope.n_threads > 0 && scope.threads[scope.n_threads - 1] >= paths->profile->n_threads)
    scope.n_threads--;
  scope.threads = g_memdup2 (scope.threads, scope.n_threads * sizeof (RsThreadIndex));
  *self = (RsBasis){ rs_call_paths_ref (paths),
                     rs_stack_weights_ref (rs_call_tree_get_weights (tree)),
                     scope,
                     rs_call_tree_get_node (tree, RS_NODE_TOP).total,
                     rs_scope_get_comparison (&scope, paths->profile),
                     g_hash_table_ref (rs_document_get_func_notes (document)) };
}

void
rs_basis_clear (RsBasis *self)
{
  g_clear_pointer (&self->paths, rs_call_paths_unref);
  g_clear_pointer (&self->weights, rs_stack_weights_unref);
  g_clear_pointer (&self->func_notes, g_hash_table_unref);
  g_free ((gpointer) g_steal_pointer (&self->scope.threads));
}

gboolean
rs_basis_is_traced (const RsBasis *self)
{
  return self->scope.weight == RS_WEIGHT_TRACED
         || (self->scope.weight == RS_WEIGHT_CALLS
             && rs_profile_has_weight (self->paths->profile, RS_WEIGHT_TRACED));
}

gboolean
rs_basis_is_sampled (const RsBasis *self)
{
  return self->weights->unit == RS_UNIT_NANOSECONDS && !rs_basis_is_traced (self);
}

gboolean
rs_basis_has_calls (const RsBasis *self)
{
  return self->comparison == NULL && rs_basis_is_traced (self);
}

gboolean
rs_basis_mixes_waits (const RsBasis *self)
{
  return self->comparison == NULL && self->scope.weight == RS_WEIGHT_WALL
         && rs_profile_has_weight (self->paths->profile, RS_WEIGHT_WAIT);
}

RsStackWeights *
rs_basis_weigh_waits (const RsBasis *self)
{
  RsScope scope = self->scope;

  scope.weight = RS_WEIGHT_WAIT;
  return rs_stack_weights_new (self->paths->profile, &scope);
}

gboolean
rs_basis_matches (const RsBasis *self, RsDocument *document, RsFuncIndex func)
{
  const RsMatches *matches = rs_document_get_matches (document);

  return matches != NULL && self->paths == rs_document_get_paths (document) && func != RS_NONE
         && matches->funcs[func];
}

RsFigure
rs_basis_format_difference (const RsBasis *self, const RsDifference *difference)
{
  double amount = difference->after - difference->before;
  RsFigure figure;

  g_snprintf (figure.text, sizeof figure.text, "%s%s",
              amount > 0   ? "+"
              : amount < 0 ? "−"
                           : "",
              rs_format_weight (fabs (amount), self->weights->unit).text);
  return rs_mark_estimate (figure, rs_difference_is_estimate (difference));
}

const char *
rs_basis_get_empty_title (const RsBasis *self)
{
  switch (self->scope.weight)
    {
    case RS_WEIGHT_TRACED:
    case RS_WEIGHT_CALLS:
      return _ ("No Traced Calls");
    case RS_WEIGHT_BYTES:
    case RS_WEIGHT_RETAINED:
      return _ ("No Allocations");
    case RS_WEIGHT_CPU:
      return _ ("No CPU Time");
    case RS_WEIGHT_WAIT:
      return _ ("No Waits");
    default:
      return _ ("No Samples");
    }
}

void
rs_stack_row_compare (RsStackRow *self, const RsWeightComparison *change, const RsFunctionRow *sums)
{
  RsFunctionDifference difference = rs_weight_comparison_judge (change, self->sums.func, sums);

  self->compared = TRUE;
  self->total_difference = difference.total;
  self->self_difference = difference.self;
}

GdkRGBA
rs_difference_get_fill (const RsDifference *difference)
{
  const RsPalette *palette = rs_palette_get ();
  double part =
      fabs (difference->after - difference->before) / (fabs (difference->after) + fabs (difference->before));

  if (difference->verdict == RS_VERDICT_SAME)
    return palette->muted;
  return rs_rgba_mix (&palette->muted,
                      difference->verdict == RS_VERDICT_MORE ? &palette->slower : &palette->faster,
                      0.35 + 0.65 * sqrt (part));
}

const char *
rs_stack_row_get_name (const RsStackRow *self, const RsBasis *basis)
{
  return self->sums.func == RS_NONE ? _ ("All stacks")
                                    : rs_call_paths_get_func_name (basis->paths, self->sums.func);
}

static char *
dup_note_title (const RsStackRow *self, const RsBasis *basis)
{
  const RsNote *note = rs_func_notes_get (basis->func_notes, self->sums.func);

  return note != NULL ? rs_note_dup_title (note) : NULL;
}

char *
rs_stack_row_dup_note (const RsStackRow *self, const RsBasis *basis)
{
  g_autofree char *title = dup_note_title (self, basis);

  return title != NULL ? g_strconcat ("✎ ", title, NULL) : NULL;
}

GdkRGBA
rs_stack_row_get_fill (const RsStackRow *self, const RsBasis *basis)
{
  const RsProfile *profile = basis->paths->profile;
  RsFunc func;

  if (self->compared)
    return rs_difference_get_fill (&self->total_difference);
  if (self->sums.func == RS_NONE)
    return rs_palette_get ()->muted;
  func = rs_call_paths_get_func (basis->paths, self->sums.func);
  /* What a runtime has put into the program steps back like the C library, so that own code stands out. */
  if (profile->meta.flags & RS_PROFILE_RECORDED && func.lib != RS_NONE
      && self->sums.func < profile->funcs.rows.length
      && rs_profile_is_runtime_func (profile, self->sums.func))
    return rs_palette_get ()->libc;
  return rs_palette_get_func_fill (rs_palette_get (), profile, &func, self->category);
}

gboolean
rs_stack_row_is_waiting (const RsStackRow *self)
{
  return self->wait > 0 && self->wait >= WAITING_SHARE * self->sums.total;
}

const char *
rs_func_get_home (const RsCallPaths *paths, RsFuncIndex index)
{
  RsFunc func = rs_call_paths_get_func (paths, index);
  const char *file = rs_profile_get_string (paths->profile, func.file);
  const char *slash = strrchr (file, '/');

  if (func.lib != RS_NONE)
    return rs_profile_get_string (paths->profile, paths->profile->libs.name[func.lib]);
  return slash != NULL && slash[1] != '\0' ? slash + 1 : file;
}

RsCategoryIndex *
rs_call_paths_dup_func_categories (const RsCallPaths *paths)
{
  RsCategoryIndex *categories = g_new0 (RsCategoryIndex, paths->n_funcs);

  for (RsPathIndex path = paths->n_paths; path-- > 0;)
    categories[paths->func[path]] = paths->category[path];
  return categories;
}

/* "file:line", or NULL. */
static char *
dup_place (const RsCallPaths *paths, RsFuncIndex index)
{
  RsFunc func = rs_call_paths_get_func (paths, index);
  const char *file = rs_profile_get_string (paths->profile, func.file);

  if (func.file == RS_EMPTY_STRING)
    return NULL;
  return func.line > 0 ? g_strdup_printf ("%s:%u", file, func.line) : g_strdup (file);
}

static char *
describe_sum (const RsBasis *basis, double weight, double estimated)
{
  RsUnit unit = basis->weights->unit;

  if (weight == 0)
    return g_strdup (_ ("None"));
  /* Translators: as in "≈ 12 ms · 4.5% of 267 ms". */
  return g_strdup_printf (
      _ ("%s%s · %s of %s"), rs_basis_is_sampled (basis) && !rs_is_estimate (weight, estimated) ? "≈ " : "",
      rs_format_estimate (weight, estimated, unit).text, rs_format_share (weight, basis->total).text,
      rs_format_weight (basis->total, unit).text);
}

static char *
describe_samples (const RsFunctionRow *sums)
{
  if (sums->self_count == 0)
    return g_strdup (rs_format_count (sums->total_count).text);
  /* Translators: numbers of samples. */
  return g_strdup_printf (_ ("%s · %s in self"), rs_format_count (sums->total_count).text,
                          rs_format_count (sums->self_count).text);
}

static void
list_difference (const RsBasis *basis, const char *label, const RsDifference *difference, RsFactFunc add,
                 gpointer target)
{
  RsUnit unit = basis->weights->unit;
  g_autofree char *verdict = rs_difference_describe (difference, unit);
  g_autofree char *sides = g_strdup_printf ("%s → %s", rs_difference_format_before (difference, unit).text,
                                            rs_difference_format_after (difference, unit).text);
  g_autofree char *change =
      g_strdup_printf ("%s ± %s · %s", rs_basis_format_difference (basis, difference).text,
                       rs_difference_format_noise (difference, unit).text, verdict);

  if (difference->before == 0 && difference->after == 0)
    return;
  add (target, label, sides);
  add (target, _ ("Change"), change);
}

static void
list_estimate (const RsStackRow *self, const RsBasis *basis, RsFactFunc add, gpointer target)
{
  const RsDifference *sides = &self->total_difference;
  double estimated = self->sums.estimated.total;
  RsUnit unit = basis->weights->unit;
  g_autofree char *text = NULL;

  if (self->compared ? sides->before_estimated == 0 && sides->after_estimated == 0 : estimated == 0)
    return;
  /* Translators: as in "Estimated: ~12 ms has inferred stacks". */
  text = g_strdup_printf (
      _ ("%s has inferred stacks"),
      self->compared ? rs_format_estimated_sides (sides->before_estimated, sides->after_estimated, unit).text
                     : rs_format_estimate (estimated, estimated, unit).text);
  add (target, _ ("Estimated"), text);
}

void
rs_stack_row_list_figures (const RsStackRow *self, const RsBasis *basis, RsFactFunc add, gpointer target)
{
  g_autofree char *total = describe_sum (basis, self->sums.total, self->sums.estimated.total);
  g_autofree char *own = describe_sum (basis, self->sums.self, self->sums.estimated.self);
  g_autofree char *samples = describe_samples (&self->sums);

  if (self->compared)
    {
      list_difference (basis, _ ("Total"), &self->total_difference, add, target);
      list_difference (basis, _ ("Self"), &self->self_difference, add, target);
      list_estimate (self, basis, add, target);
      return;
    }
  add (target, _ ("Total"), total);
  if (self->sums.func != RS_NONE)
    add (target, _ ("Self"), own);
  list_estimate (self, basis, add, target);
  if (rs_basis_is_sampled (basis))
    add (target, _ ("Samples"), samples);
  if (self->wait > 0)
    {
      g_autofree char *wait = g_strdup_printf ("≈ %s · %s", rs_format_duration (self->wait).text,
                                               rs_format_share (self->wait, self->sums.total).text);

      add (target, _ ("Waiting"), wait);
    }
  if (self->calls != NULL && self->calls->calls > 0)
    {
      add (target, _ ("Calls"), rs_format_count (self->calls->calls).text);
      add (target, _ ("Mean"), rs_format_duration (self->calls->total_ns / self->calls->calls).text);
      add (target, _ ("Slowest"), rs_format_duration (self->calls->max_ns).text);
    }
}

void
rs_stack_row_list_origin (const RsStackRow *self, const RsBasis *basis, RsFactFunc add, gpointer target)
{
  const RsProfile *profile = basis->paths->profile;
  g_autofree char *place = NULL, *note = dup_note_title (self, basis);

  if (self->sums.func == RS_NONE)
    return;
  if (note != NULL)
    add (target, _ ("Note"), note);
  place = dup_place (basis->paths, self->sums.func);
  if (rs_call_paths_get_func (basis->paths, self->sums.func).lib != RS_NONE)
    add (target, _ ("Library"), rs_func_get_home (basis->paths, self->sums.func));
  if (place != NULL)
    add (target, _ ("File"), place);
  if (self->category != RS_NONE && self->category != RS_CATEGORY_OTHER)
    add (target, _ ("Category"), rs_profile_get_category_title (profile, self->category));
  if (self->inlined)
    add (target, _ ("Inlined"), _ ("Into its caller"));
}

void
rs_stack_row_fill_tip (const RsStackRow *self, const RsBasis *basis, RsTip *tip)
{
  GdkRGBA fill = rs_stack_row_get_fill (self, basis);

  rs_tip_set_title (tip, rs_stack_row_get_name (self, basis), &fill);
  rs_stack_row_list_figures (self, basis, (RsFactFunc) rs_tip_add_row, tip);
  rs_stack_row_list_origin (self, basis, (RsFactFunc) rs_tip_add_row, tip);
}

static void
append_fact (gpointer text, const char *label, const char *value)
{
  g_string_append_printf (text, "\t%s: %s", label, value);
}

char *
rs_stack_row_dup_summary (const RsStackRow *self, const RsBasis *basis)
{
  GString *text = g_string_new (rs_stack_row_get_name (self, basis));

  rs_stack_row_list_figures (self, basis, append_fact, text);
  rs_stack_row_list_origin (self, basis, append_fact, text);
  return g_string_free (text, FALSE);
}
