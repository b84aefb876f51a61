/* What a profile's figures lack: data that was lost, stacks that were not seen, and code without names. */
#include "model/analysis/rs-summary-private.h"

#include <glib/gi18n.h>
#include <string.h>

#include "model/analysis/rs-summary-memory.h"
#include "model/profile/rs-func-origin.h"
#include "model/profile/rs-placeholders.h"
#include "model/profile/rs-runs.h"

#define MIN_CAVEAT_SHARE 0.01
#define MIN_CAVEAT_NS 1e7
#define MAX_UNNAMED_LIBS 3

static void
add_gap_caveat (RsSummary *self, const RsScope *scope, RsGapKind kind, const char *title, const char *remedy)
{
  const RsGapTable *gaps = &self->profile->gaps;
  RsRange longest = { 0, 0 };
  RsSummaryLine *line;

  for (guint32 row = 0; row < gaps->rows.length; row++)
    if (gaps->kind[row] == kind && gaps->start_ns[row] < scope->range.end_ns
        && gaps->end_ns[row] >= scope->range.start_ns
        && gaps->end_ns[row] - gaps->start_ns[row] > longest.end_ns - longest.start_ns)
      longest = (RsRange){ gaps->start_ns[row], gaps->end_ns[row] };
  if (longest.end_ns == longest.start_ns)
    return;
  line = rs_summary_add_line (self, RS_SUMMARY_CAVEATS,
                              rs_format_duration ((double) (longest.end_ns - longest.start_ns)),
                              g_strdup (title), g_strdup (remedy), RS_PROOF_STACK_CHART);
  line->proof.range = longest;
}

void
rs_summary_add_losses (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;

  if (profile->meta.lost_records > 0)
    rs_summary_add_line (
        self, RS_SUMMARY_CAVEATS, rs_format_count ((double) profile->meta.lost_records),
        g_strdup (ngettext ("Record lost", "Records lost", profile->meta.lost_records)),
        g_strdup (_ ("They came faster than they could be stored. Lower the rate, or trace less.")),
        RS_PROOF_NONE);
  add_gap_caveat (self, scope, RS_GAP_LOST, _ ("Longest stretch with lost data"), NULL);
  add_gap_caveat (self, scope, RS_GAP_OVERWRITTEN, _ ("History overwritten"),
                  _ ("Raise --keep-last to keep more."));
  add_gap_caveat (self, scope, RS_GAP_PAUSED, _ ("Longest pause in the recording"), NULL);
}

static RsSummaryLine *
add_weighed_caveat (RsSummary *self, const RsStackWeights *weights, RsFigure figure, RsFuncIndex func,
                    const char *title, const char *remedy)
{
  RsSummaryLine *line = rs_summary_add_line (self, RS_SUMMARY_CAVEATS, figure, g_strdup (title),
                                             g_strdup (remedy), RS_PROOF_FUNCTIONS);

  line->proof.weight = weights->kind;
  line->proof.func = func;
  return line;
}

/* A library's functions without names. */
typedef struct
{
  double weight;
  double heaviest; /* The weight of its heaviest stack, which ends in func. */
  RsFuncIndex func;
} Unnamed;

static void
add_unnamed_caveat (RsSummary *self, const RsStackWeights *weights, RsLibIndex lib, const Unnamed *unnamed)
{
  const RsProfile *profile = self->profile;
  RsFigure figure = rs_format_weight (unnamed->weight, weights->unit);
  g_autofree char *title = NULL;
  gboolean is_packaged;

  if (lib == RS_NONE)
    {
      add_weighed_caveat (self, weights, figure, unnamed->func, _ ("Code without names, in no library"),
                          _ ("Have the runtime write a perf map: node --perf-basic-prof, python -X perf."));
      return;
    }
  title = g_strdup_printf (_ ("Functions without names in %s"),
                           rs_profile_get_string (profile, profile->libs.name[lib]));
  is_packaged = profile->libs.code_id[lib] != RS_EMPTY_STRING
                && rs_path_is_installed (rs_profile_get_string (profile, profile->libs.path[lib]));
  add_weighed_caveat (
      self, weights, figure, unnamed->func, title,
      is_packaged
          ? _ ("Download its names, in the window or with “report --debuginfod”, or install its "
               "-dbgsym or -debuginfo package.")
          : _ ("Install its debug symbols (a -dbgsym or -debuginfo package), or build it unstripped."))
      ->proof.offers_names = is_packaged;
}

static void
add_unnamed (RsSummary *self, const RsStackWeights *weights)
{
  const RsProfile *profile = self->profile;
  guint32 n_libs = profile->libs.rows.length;
  g_autofree Unnamed *libs = g_new0 (Unnamed, n_libs + 1);

  for (guint32 i = 0; i < weights->n_stacks; i++)
    {
      RsFuncIndex func = rs_profile_get_stack_func (profile, weights->stacks[i]);
      Unnamed *lib = &libs[MIN (profile->funcs.lib[func], n_libs)];
      double weight = weights->weight[weights->stacks[i]];

      if ((profile->funcs.flags[func] & (RS_FUNC_UNNAMED | RS_FUNC_INTERPRETER)) == RS_FUNC_UNNAMED)
        *lib = (Unnamed){ lib->weight + weight, MAX (lib->heaviest, weight),
                          weight > lib->heaviest ? func : lib->func };
    }
  for (guint n = 0; n < MAX_UNNAMED_LIBS; n++)
    {
      guint32 worst = 0;

      for (guint32 lib = 0; lib <= n_libs; lib++)
        if (libs[lib].weight > libs[worst].weight)
          worst = lib;
      if (libs[worst].weight < weights->total * MIN_CAVEAT_SHARE)
        return;
      add_unnamed_caveat (self, weights, worst < n_libs ? worst : RS_NONE, &libs[worst]);
      libs[worst].weight = 0;
    }
}

static const struct
{
  const char *title, *remedy;
} placeholder_texts[RS_N_PLACEHOLDERS] = {
  [RS_PLACEHOLDER_UNSAMPLED] = { N_ ("Time that no sample explains"),
                                 N_ ("It passed in stretches shorter than the sampling interval.") },
  [RS_PLACEHOLDER_INCOMPLETE] = { N_ ("Stacks that do not reach their root"),
                                  N_ ("Some code has no unwind tables. Build it with "
                                      "-fasynchronous-unwind-tables.") },
  [RS_PLACEHOLDER_ESTIMATED] = { N_ ("Time whose stacks are estimated"),
                                 N_ ("The amount is measured, but where it went is inferred. Figures that "
                                     "include some begin with ~.") },
};

/* Only perf events can sample faster than the kernel's tick. Most users are refused them, and a thread that
 * is over in a moment never gets one. */
static gboolean
could_raise_rate (const RsProfile *profile)
{
  guint32 n_with_perf = 0;

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    n_with_perf += strstr (rs_profile_get_string (profile, profile->threads[i]->samplers), "perf") != NULL;
  return n_with_perf > 0 && n_with_perf >= profile->n_threads / 4;
}

static const char *
get_remedy (const RsProfile *profile, RsPlaceholder placeholder)
{
  if (placeholder == RS_PLACEHOLDER_UNSAMPLED && could_raise_rate (profile))
    return _ ("It passed in stretches shorter than the sampling interval. Raise --rate.");
  return _ (placeholder_texts[placeholder].remedy);
}

/* The titles above speak of time. */
static void
add_event_placeholder (RsSummary *self, const RsStackWeights *weights, RsPlaceholder placeholder,
                       RsFigure figure, RsFuncIndex func)
{
  const char *name = rs_weight_get_name (self->profile, weights->kind);
  gboolean is_estimate = placeholder == RS_PLACEHOLDER_ESTIMATED;
  g_autofree char *title = is_estimate ? g_strdup_printf (_ ("%s whose stacks are estimated"), name)
                                       : g_strdup_printf (_ ("%s that no sample explains"), name);

  add_weighed_caveat (self, weights, figure, func, title,
                      is_estimate ? _ (placeholder_texts[placeholder].remedy) : NULL);
}

static void
add_placeholder (RsSummary *self, const RsStackWeights *weights, RsPlaceholder placeholder)
{
  const RsPlaceholderUse *use = rs_profile_get_placeholder (self->profile, placeholder);
  double least =
      MAX (weights->total * MIN_CAVEAT_SHARE, weights->unit == RS_UNIT_NANOSECONDS ? MIN_CAVEAT_NS : 0);
  gboolean is_estimate = placeholder == RS_PLACEHOLDER_ESTIMATED;
  double weight = 0;
  RsFigure figure;

  for (guint32 i = 0; use != NULL && i < weights->n_stacks; i++)
    weight += use->stacks[weights->stacks[i]] ? weights->weight[weights->stacks[i]] : 0;
  /* However small, an estimate may mark a figure, and this line explains the mark. */
  if (use == NULL || weight <= 0 || (weight < least && !is_estimate))
    return;
  figure = rs_mark_estimate (rs_format_weight (weight, weights->unit), is_estimate);
  if (weights->kind >= RS_N_BUILTIN_WEIGHTS && weights->unit != RS_UNIT_NANOSECONDS
      && placeholder != RS_PLACEHOLDER_INCOMPLETE)
    add_event_placeholder (self, weights, placeholder, figure, use->func);
  else
    add_weighed_caveat (self, weights, figure, use->func, _ (placeholder_texts[placeholder].title),
                        get_remedy (self->profile, placeholder));
}

void
rs_summary_add_estimate_caveat (RsSummary *self, const RsStackWeights *weights)
{
  add_placeholder (self, weights, RS_PLACEHOLDER_ESTIMATED);
}

void
rs_summary_add_stack_caveats (RsSummary *self, const RsStackWeights *weights)
{
  if (!(weights->total > 0))
    return;
  add_unnamed (self, weights);
  for (RsPlaceholder placeholder = 0; placeholder < RS_N_PLACEHOLDERS; placeholder++)
    add_placeholder (self, weights, placeholder);
}

static char *
dup_sentences (const char *title, RsFigure figure, const char *remedy)
{
  return g_strdup_printf ("%s: %s.%s%s", title, figure.text, remedy != NULL ? " " : "", remedy ?: "");
}

char *
rs_summary_describe_estimate (RsFigure estimated)
{
  return dup_sentences (_ ("With estimated stacks"), estimated,
                        _ (placeholder_texts[RS_PLACEHOLDER_ESTIMATED].remedy));
}

/* This check costs far less than weighing the stacks. */
static gboolean
may_have_stack_caveats (const RsProfile *profile)
{
  if (rs_profile_has_funcs (profile, RS_FUNC_UNNAMED))
    return TRUE;
  for (RsPlaceholder placeholder = 0; placeholder < RS_N_PLACEHOLDERS; placeholder++)
    if (rs_profile_get_placeholder (profile, placeholder) != NULL)
      return TRUE;
  return FALSE;
}

GStrv
rs_summary_list_caveats (const RsProfile *profile, const RsScope *scope)
{
  g_autoptr (RsSummary) summary = rs_summary_new_empty (profile);
  g_autoptr (RsStackWeights) weights =
      may_have_stack_caveats (profile) ? rs_stack_weights_new_without_idle (profile, scope) : NULL;
  GStrv sentences;

  rs_summary_add_losses (summary, scope);
  rs_summary_add_heap_caveats (summary, scope);
  if (weights != NULL)
    rs_summary_add_stack_caveats (summary, weights);
  sentences = g_new0 (char *, summary->lines[RS_SUMMARY_CAVEATS]->len + 1);
  for (guint i = 0; i < summary->lines[RS_SUMMARY_CAVEATS]->len; i++)
    {
      const RsSummaryLine *line = &g_array_index (summary->lines[RS_SUMMARY_CAVEATS], RsSummaryLine, i);

      sentences[i] = dup_sentences (line->title, line->figure, line->detail);
    }
  return sentences;
}
