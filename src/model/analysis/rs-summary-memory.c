#include "model/analysis/rs-summary-memory.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "model/analysis/rs-summary-private.h"
#include "model/markers/rs-marker-text.h"
#include "model/memory/rs-allocation-weights.h"
#include "model/memory/rs-counter-peak.h"
#include "model/memory/rs-heap-peak.h"
#include "model/profile/rs-func-origin.h"

#define WRAPPER_NAMES "^[^(]*(m|c|z|re)alloc|^<[^:]* as (core|alloc|std)::"
#define MAX_HOLDERS 3
#define MAX_CHURNERS 2
/* Of the peak or the churn. A leak is named however small it is. */
#define MIN_SHARE 0.05
#define MIN_CHURNED_BLOCKS 1000
#define MIN_SHOWN_ERROR 0.005
/* A heap is far below the resident size if it is less than this share, and so much is missing. */
#define MIN_SEEN_SHARE 0.5
#define MIN_UNSEEN_BYTES 30e6

typedef struct
{
  double weight, variance;
  double n_blocks;
} Amount;

/* How well a function explains what is allocated within it. */
typedef enum
{
  CLAIM_UNKNOWN,
  CLAIM_NONE,
  CLAIM_CODE,
  CLAIM_OWN_SCRIPT,
} Claim;

/* The function that answers for some stacks. */
typedef struct
{
  RsFuncIndex func;
  RsFuncIndex callee; /* In its heaviest stack, or RS_NONE. */
  Amount amount;
  double heaviest;
} Site;

typedef struct
{
  const RsProfile *profile;
  const RsScope *scope;
  Amount *amounts; /* By stack. */
  int sign;
  guint8 *claims; /* By function. */
  GRegex *wrapper_names;
} Tally;

static RsHeapQuery
make_query (const RsScope *scope, RsWeight weight)
{
  return (RsHeapQuery){ scope->threads, scope->n_threads, scope->range, weight };
}

/* ---- Sites ---- */

static void
add_share (const RsHeapShare *share, gpointer user_data)
{
  Tally *self = user_data;
  Amount *amount = &self->amounts[share->stack];

  amount->weight += self->sign * share->weight;
  amount->variance += self->sign * share->variance;
  amount->n_blocks += self->sign * (double) share->n_blocks;
}

static void
add_weight (Tally *self, RsWeight weight, int sign)
{
  RsHeapQuery query = make_query (self->scope, weight);

  self->sign = sign;
  rs_allocations_weigh (self->profile, &query, add_share, self);
}

/* Wrappers such as xmalloc serve the whole program, so their callers say more. So do those of a standard
 * library's templates, whose names may begin with any type. */
static gboolean
is_wrapper (const Tally *self, RsFuncIndex func)
{
  const RsProfile *profile = self->profile;
  const char *file = rs_profile_get_string (profile, profile->funcs.file[func]);

  return strstr (file, "/include/c++/") != NULL || g_str_has_prefix (file, "/rustc/")
         || g_regex_match (self->wrapper_names, rs_profile_get_func_name (profile, func), 0, NULL);
}

static Claim
get_claim (Tally *self, RsFuncIndex func)
{
  if (self->claims[func] != CLAIM_UNKNOWN)
    return self->claims[func];
  /* An installed program has nothing of the user's but the few lines that start it. */
  if (self->profile->funcs.flags[func] & RS_FUNC_JS && rs_profile_is_own_func (self->profile, func)
      && !g_str_equal (rs_profile_get_func_name (self->profile, func), "<module>"))
    return self->claims[func] = CLAIM_OWN_SCRIPT;
  if (rs_profile_is_runtime_func (self->profile, func) || is_wrapper (self, func))
    return self->claims[func] = CLAIM_NONE;
  return self->claims[func] = CLAIM_CODE;
}

/* The innermost function with the best claim; RS_NONE if the stack is all the runtime's. */
static Site
find_site (Tally *self, RsStackIndex stack)
{
  Site site = { RS_NONE, RS_NONE, self->amounts[stack], self->amounts[stack].weight };
  RsFuncIndex callee = RS_NONE;

  for (Claim best = CLAIM_NONE; stack != RS_NONE; stack = self->profile->stacks.prefix[stack])
    {
      RsFuncIndex func = rs_profile_get_stack_func (self->profile, stack);

      if (get_claim (self, func) > best)
        {
          best = get_claim (self, func);
          site.func = func;
          site.callee = callee;
        }
      if (!(self->profile->funcs.flags[func] & RS_FUNC_INTERPRETER))
        callee = func;
    }
  return site;
}

/* libc keeps these for good, and no program can free them. */
static gboolean
is_kept_by_libc (const RsProfile *profile, RsStackIndex stack)
{
  const char *name = rs_profile_get_func_name (profile, rs_profile_get_stack_func (profile, stack));

  return g_str_has_suffix (name, "_IO_file_doallocate");
}

static int
compare_heaviest (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const Site *) b)->amount.weight, ((const Site *) a)->amount.weight);
}

static void
merge_site (Site *into, const Site *site)
{
  into->amount.weight += site->amount.weight;
  into->amount.variance += site->amount.variance;
  into->amount.n_blocks += site->amount.n_blocks;
  if (site->heaviest <= into->heaviest)
    return;
  into->heaviest = site->heaviest;
  into->callee = site->callee;
}

/* The Sites of what was added, heaviest first. The tally is then empty again. */
static GArray *
take_sites (Tally *self, double *out_total)
{
  g_autofree guint32 *places = g_new0 (guint32, self->profile->funcs.rows.length);
  GArray *sites = g_array_new (FALSE, FALSE, sizeof (Site));

  *out_total = 0;
  for (RsStackIndex stack = 0; stack < self->profile->stacks.rows.length; stack++)
    {
      Site site = self->amounts[stack].weight > 0 ? find_site (self, stack) : (Site){ RS_NONE };

      *out_total += self->amounts[stack].weight;
      if (site.func == RS_NONE || is_kept_by_libc (self->profile, stack))
        continue;
      if (places[site.func] != 0)
        merge_site (&g_array_index (sites, Site, places[site.func] - 1), &site);
      else
        places[site.func] = g_array_append_val (sites, site)->len;
    }
  memset (self->amounts, 0, self->profile->stacks.rows.length * sizeof (Amount));
  g_array_sort (sites, compare_heaviest);
  return sites;
}

/* ---- Lines ---- */

static char *
describe_site (const RsProfile *profile, const Site *site)
{
  double error = 2 * sqrt (MAX (site->amount.variance, 0)) / site->amount.weight;
  double n_blocks = MAX (site->amount.n_blocks, 1);
  GString *detail = g_string_new (NULL);

  g_string_append_printf (detail, ngettext ("%s block", "%s blocks", (gulong) n_blocks),
                          rs_format_count (n_blocks).text);
  if (error >= MIN_SHOWN_ERROR)
    g_string_append_printf (detail, _ (", sampled to within %s"), rs_format_share (error, 1).text);
  if (profile->funcs.flags[site->func] & RS_FUNC_JS && profile->funcs.file[site->func] != RS_EMPTY_STRING)
    g_string_append_printf (detail, ", %s",
                            basename (rs_profile_get_string (profile, profile->funcs.file[site->func])));
  if (site->callee != RS_NONE)
    {
      g_autofree char *callee = rs_profile_dup_func_title (profile, site->callee);

      g_string_append_printf (detail, _ (", through %s"), callee);
    }
  return g_string_free (detail, FALSE);
}

/* @role comes before the function's name. */
static void
add_site (RsSummary *self, const Site *site, const char *role, RsWeight weight)
{
  g_autofree char *name = rs_profile_dup_func_title (self->profile, site->func);
  RsFigure figure = rs_mark_estimate (rs_format_bytes (site->amount.weight), site->amount.variance > 0);
  RsSummaryLine *line =
      rs_summary_add_line (self, RS_SUMMARY_MEMORY, figure, g_strdup_printf ("%s %s", role, name),
                           describe_site (self->profile, site), RS_PROOF_FUNCTIONS);

  line->proof.weight = weight;
  line->proof.func = site->func;
}

static void
add_peak (RsSummary *self, Tally *tally)
{
  const RsScope *scope = tally->scope;
  gint64 peak_ns = rs_heap_find_peak (self->profile, scope->threads, scope->n_threads, scope->range);
  gint64 elapsed_ns = MAX (peak_ns - rs_profile_get_range (self->profile).start_ns, 0);
  g_autoptr (GArray) sites = NULL;
  double total;

  add_weight (tally, RS_WEIGHT_PEAK, 1);
  sites = take_sites (tally, &total);
  if (total > 0)
    rs_summary_add_line (
        self, RS_SUMMARY_MEMORY, rs_format_bytes (total),
        g_strdup_printf (_ ("Peak of the heap, at %s"), rs_format_duration ((double) elapsed_ns).text), NULL,
        RS_PROOF_FLAME)
        ->proof.weight = RS_WEIGHT_PEAK;
  for (guint i = 0; i < MIN (sites->len, MAX_HOLDERS); i++)
    if (i == 0 || g_array_index (sites, Site, i).amount.weight >= total * MIN_SHARE)
      add_site (self, &g_array_index (sites, Site, i), _ ("Held at the peak by"), RS_WEIGHT_PEAK);
}

static void
add_leaks (RsSummary *self, Tally *tally)
{
  gboolean reaches_end = tally->scope->range.end_ns >= rs_profile_get_range (self->profile).end_ns;
  g_autoptr (GArray) sites = NULL;
  double total;

  add_weight (tally, RS_WEIGHT_RETAINED, 1);
  sites = take_sites (tally, &total);
  for (guint i = 0; i < MIN (sites->len, RS_SUMMARY_LINES); i++)
    add_site (self, &g_array_index (sites, Site, i),
              reaches_end ? _ ("Never freed by") : _ ("Not yet freed by"), RS_WEIGHT_RETAINED);
}

static int
compare_busiest (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const Site *) b)->amount.n_blocks, ((const Site *) a)->amount.n_blocks);
}

/* Those that free the most blocks, and the one that frees the most bytes. */
static void
add_churn (RsSummary *self, Tally *tally)
{
  g_autoptr (GArray) sites = NULL;
  RsFuncIndex heaviest;
  double total;

  add_weight (tally, RS_WEIGHT_BYTES, 1);
  add_weight (tally, RS_WEIGHT_RETAINED, -1);
  sites = take_sites (tally, &total);
  heaviest = sites->len > 0 ? g_array_index (sites, Site, 0).func : RS_NONE;
  g_array_sort (sites, compare_busiest);
  for (guint i = 0; i < sites->len; i++)
    {
      const Site *site = &g_array_index (sites, Site, i);
      gboolean is_busy =
          i < MAX_CHURNERS
          && site->amount.n_blocks >= g_array_index (sites, Site, 0).amount.n_blocks * MIN_SHARE;

      if (site->amount.n_blocks >= MIN_CHURNED_BLOCKS && (is_busy || site->func == heaviest))
        add_site (self, site, _ ("Allocated and freed again by"),
                  is_busy ? RS_WEIGHT_ALLOCATIONS : RS_WEIGHT_BYTES);
    }
}

void
rs_summary_add_heap (RsSummary *self, const RsScope *scope)
{
  RsHeapQuery query = make_query (scope, RS_WEIGHT_PEAK);
  Tally tally = { self->profile, scope };

  if (!rs_heap_query_has_rows (&query, self->profile)
      || !rs_profile_has_weight (self->profile, RS_WEIGHT_PEAK))
    return;
  g_free (self->titles[RS_SUMMARY_MEMORY]);
  self->titles[RS_SUMMARY_MEMORY] = g_strdup (_ ("Memory"));
  tally.amounts = g_new0 (Amount, self->profile->stacks.rows.length + 1);
  tally.claims = g_new0 (guint8, self->profile->funcs.rows.length);
  tally.wrapper_names = g_regex_new (WRAPPER_NAMES, G_REGEX_CASELESS, 0, NULL);
  add_peak (self, &tally);
  add_leaks (self, &tally);
  add_churn (self, &tally);
  g_free (tally.amounts);
  g_free (tally.claims);
  g_regex_unref (tally.wrapper_names);
}

/* ---- What was not seen ---- */

typedef struct
{
  double heap, resident;
} Sizes;

/* The greatest of each process. NULL if no heap was recorded. */
static Sizes *
measure_processes (const RsProfile *profile)
{
  g_autofree Sizes *sizes = g_new0 (Sizes, profile->n_processes);
  gboolean has_heap = FALSE;

  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *counter = profile->counters[i];
      const char *name = rs_profile_get_string (profile, counter->name);
      gboolean is_heap = g_str_equal (name, RS_HEAP_COUNTER_NAME);
      double *size;

      if (!is_heap && !g_str_equal (name, RS_RESIDENT_COUNTER_NAME))
        continue;
      size = is_heap ? &sizes[counter->process].heap : &sizes[counter->process].resident;
      *size = fmax (*size, rs_counter_find_peak (counter, RS_RANGE_ALL).level);
      has_heap |= is_heap;
    }
  return has_heap ? g_steal_pointer (&sizes) : NULL;
}

void
rs_summary_add_heap_caveats (RsSummary *self, const RsScope *scope)
{
  const RsProfile *profile = self->profile;
  g_autofree Sizes *sizes = profile->meta.flags & RS_PROFILE_RECORDED ? measure_processes (profile) : NULL;
  const RsProcess *worst = NULL;
  Sizes worst_sizes = { 0, MIN_UNSEEN_BYTES };

  for (guint32 i = 0; i < scope->n_threads && sizes != NULL; i++)
    {
      RsProcessIndex process = profile->threads[scope->threads[i]]->process;
      Sizes found = { sizes[process].heap, fmax (sizes[process].resident,
                                                 (double) profile->processes[process]->peak_resident_bytes) };

      if (found.heap < found.resident * MIN_SEEN_SHARE
          && found.resident - found.heap > worst_sizes.resident - worst_sizes.heap)
        {
          worst = profile->processes[process];
          worst_sizes = found;
        }
    }
  if (worst != NULL)
    rs_summary_add_line (
        self, RS_SUMMARY_CAVEATS, rs_format_bytes (worst_sizes.resident - worst_sizes.heap),
        g_strdup_printf (_ ("Memory of %s that no allocation explains"),
                         rs_profile_get_string (profile, worst->name)),
        g_strdup_printf (
            _ ("%s were resident, but the heap that Ringside saw reached only %s. The rest may be mapped "
               "files, memory from before a fork, or an allocator that Ringside cannot see."),
            rs_format_bytes (worst_sizes.resident).text, rs_format_bytes (worst_sizes.heap).text),
        RS_PROOF_NONE);
}
