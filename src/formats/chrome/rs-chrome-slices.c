/* Pairs begin and end events, and nests a thread's slices as spans. Spans cannot overlap, so slices that do
 * go to further threads, here called lanes. */
#include "formats/chrome/rs-chrome-private.h"

#include <glib/gi18n-lib.h>

#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"

#define MAX_DEPTH 100000
#define MAX_LANES 256
/* Writers round a start and a duration to microseconds separately, so slices may cross by this much. */
#define ROUNDING_NS RS_NS_PER_US

/* ---- Pairing ---- */

static inline RsChromeEdge *
get_edge (RsChromeEdge *edges, gsize stride, guint32 index)
{
  return (RsChromeEdge *) ((char *) edges + stride * index);
}

/* The begins that are open, as two linked lists through their indexes, each from the innermost outwards. */
typedef struct
{
  guint32 *newest; /* Per name; 1 + an index. */
  guint32 *older_namesake;
  guint32 *older;
  guint32 innermost;
} OpenBegins;

/* An end closes the innermost begin of its name. One without a name closes the innermost of all. So does one
 * whose name is not open if begins and ends are equal in number; otherwise it is likelier to be a stray, as
 * uftrace writes them. */
static guint32
find_begin (OpenBegins *open, const RsChromeEdge *end, const guint32 *partner, gboolean balanced)
{
  while (open->innermost != RS_NONE && partner[open->innermost] != RS_NONE)
    open->innermost = open->older[open->innermost];
  if (end->name != RS_EMPTY_STRING && open->newest[end->name] != 0)
    return open->newest[end->name] - 1;
  return end->name == RS_EMPTY_STRING || balanced ? open->innermost : RS_NONE;
}

/* A slice without length, whose end was written first. */
static gboolean
is_reversed (const OpenBegins *open, const RsChromeEdge *end, const RsChromeEdge *next)
{
  return end->name != RS_EMPTY_STRING && open->newest[end->name] == 0 && !next->is_end
         && next->name == end->name && next->time_ns == end->time_ns;
}

void
rs_chrome_pair_edges (RsChrome *self, RsChromeEdge *edges, gsize stride, guint32 n_edges, guint32 *partner)
{
  g_autofree guint32 *links = g_new (guint32, (gsize) n_edges * 2);
  OpenBegins open = { NULL, links, links + n_edges, RS_NONE };
  guint32 n_ends = 0;

  g_array_set_size (self->newest_open, rs_builder_peek (self->builder)->strings.rows.length);
  open.newest = (guint32 *) self->newest_open->data;
  for (guint32 i = 0; i < n_edges; i++)
    {
      n_ends += get_edge (edges, stride, i)->is_end;
      partner[i] = RS_NONE;
    }

  for (guint32 i = 0; i < n_edges; i++)
    {
      const RsChromeEdge *edge = get_edge (edges, stride, i);
      guint32 begin;

      if (partner[i] != RS_NONE)
        continue;
      if (!edge->is_end)
        {
          open.older_namesake[i] = open.newest[edge->name];
          open.newest[edge->name] = i + 1;
          open.older[i] = open.innermost;
          open.innermost = i;
          continue;
        }
      if (i + 1 < n_edges && is_reversed (&open, edge, get_edge (edges, stride, i + 1)))
        begin = i + 1;
      else if ((begin = find_begin (&open, edge, partner, n_ends * 2 == n_edges)) != RS_NONE)
        open.newest[get_edge (edges, stride, begin)->name] = open.older_namesake[begin];
      else
        continue;
      partner[begin] = i;
      partner[i] = begin;
    }
  for (; open.innermost != RS_NONE; open.innermost = open.older[open.innermost])
    open.newest[get_edge (edges, stride, open.innermost)->name] = 0;
}

static int
compare_edges (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (((const RsChromeEdge *) a)->time_ns, ((const RsChromeEdge *) b)->time_ns);
}

static void
sort_unless_sorted (GArray *array, GCompareFunc compare)
{
  gsize size = g_array_get_element_size (array);

  for (gsize i = 1; i < array->len; i++)
    if (compare (array->data + (i - 1) * size, array->data + i * size) > 0)
      {
        g_array_sort (array, compare);
        return;
      }
}

/* An end before any begin is of a slice that was open when tracing started. */
static void
add_lone_end (RsChrome *self, RsThread *thread, const RsChromeEdge *edge, gboolean is_leading)
{
  RsChromeSlice slice = { is_leading ? MIN (self->start_ns, edge->time_ns) : edge->time_ns, edge->time_ns,
                          edge->name, edge->category, edge->args };

  rs_chrome_add_marker (self, thread, &slice, is_leading ? RS_MARKER_UNSTARTED : RS_MARKER_INSTANT);
  self->n_lone_ends++;
}

static void
add_paired_slices (RsChrome *self, RsChromeTrack *track)
{
  RsChromeEdge *edges = (RsChromeEdge *) track->edges->data;
  guint32 n_edges = track->edges->len;
  g_autofree guint32 *partner = g_new (guint32, n_edges);
  gboolean has_begun = FALSE;

  sort_unless_sorted (track->edges, compare_edges);
  rs_chrome_pair_edges (self, edges, sizeof *edges, n_edges, partner);
  for (guint32 i = 0; i < n_edges; i++)
    {
      const RsChromeEdge *edge = &edges[i];
      RsChromeSlice slice = { edge->time_ns, self->end_ns, edge->name,  edge->category,
                              edge->args,    edge->order,  G_MAXUINT32, TRUE };

      if (edge->is_end)
        {
          if (partner[i] == RS_NONE)
            add_lone_end (self, track->thread, edge, !has_begun);
          continue;
        }
      if (partner[i] != RS_NONE)
        {
          const RsChromeEdge *end = &edges[partner[i]];

          slice.end_ns = end->time_ns;
          slice.end_order = end->order;
          slice.args = rs_chrome_join_args (track->thread, edge->args, track->thread, end->args);
          slice.unended = FALSE;
        }
      g_array_append_val (track->slices, slice);
      has_begun = TRUE;
    }
}

/* ---- Nesting ---- */

/* Callers first. The sort is stable, so the file's order decides between equal slices. */
static int
compare_slices (gconstpointer a, gconstpointer b)
{
  const RsChromeSlice *left = a, *right = b;

  if (left->start_ns != right->start_ns)
    return RS_COMPARE (left->start_ns, right->start_ns);
  return RS_COMPARE (right->end_ns, left->end_ns);
}

/* Begins in the file's order have callers first already, and only that order tells whether a slice without
 * length came before its neighbour or within it. */
static gboolean
has_callers_first (const GArray *slices)
{
  for (guint i = 1; i < slices->len; i++)
    {
      const RsChromeSlice *slice = &g_array_index (slices, RsChromeSlice, i), *before = slice - 1;

      if (compare_slices (before, slice) > 0
          && (before->start_ns != slice->start_ns || before->end_ns != before->start_ns))
        return FALSE;
    }
  return TRUE;
}

/* clang and others write a slice when it ends. Of two with the same times, the later is then the caller. */
static void
reverse_if_in_order_of_ends (GArray *array)
{
  RsChromeSlice *slices = (RsChromeSlice *) array->data;

  for (guint i = 1; i < array->len; i++)
    if (slices[i].end_ns + ROUNDING_NS < slices[i - 1].end_ns)
      return;
  for (guint i = 0, j = array->len - 1; i < j; i++, j--)
    {
      RsChromeSlice swapped = slices[i];

      slices[i] = slices[j];
      slices[j] = swapped;
    }
}

typedef struct
{
  gint64 start_ns, end_ns;
  guint32 end_order;
  RsStackIndex stack;
} Caller;

typedef struct
{
  RsThread *thread;
  Caller *callers;
  guint32 depth, capacity;
  gint64 earliest_ns; /* Starts must stay in order, even if an earlier slice's start was moved later. */
} Lane;

/* Where a slice would lie in a lane. */
typedef struct
{
  Lane *lane;
  guint32 depth;
  gint64 start_ns, end_ns;
} Fit;

/* Finds the innermost open slice that does not end before @slice. Fails if they only partly overlap. */
static gboolean
fit_slice (Lane *lane, const RsChromeSlice *slice, Fit *out)
{
  gint64 start_ns = MAX (slice->start_ns, lane->earliest_ns);
  gint64 end_ns = MAX (slice->end_ns, start_ns);
  guint32 depth;

  while (lane->depth > 0 && lane->callers[lane->depth - 1].end_ns < slice->start_ns)
    lane->depth--;
  for (depth = lane->depth; depth > 0; depth--)
    {
      const Caller *caller = &lane->callers[depth - 1];
      gint64 inside_ns = caller->end_ns - start_ns, beyond_ns = end_ns - caller->end_ns;

      if (inside_ns < 0 || (inside_ns == 0 && (beyond_ns > 0 || slice->order >= caller->end_order)))
        continue;
      if (beyond_ns <= 0 || slice->unended || (beyond_ns <= ROUNDING_NS && beyond_ns <= inside_ns))
        {
          end_ns = MIN (end_ns, caller->end_ns);
          break;
        }
      if (inside_ns > ROUNDING_NS)
        return FALSE;
      start_ns = caller->end_ns;
    }
  *out = (Fit){ lane, depth, start_ns, end_ns };
  return TRUE;
}

static gint64
get_caller_start (const Fit *fit)
{
  return fit->depth > 0 ? fit->lane->callers[fit->depth - 1].start_ns : G_MININT64;
}

/* A slice belongs to the caller that began last, in whichever lane; without one, to the first free lane. */
static Fit
choose_lane (GArray *lanes, const RsChromeSlice *slice)
{
  Fit best = { NULL }, fit;

  for (guint i = 0; i < lanes->len; i++)
    if (fit_slice (&g_array_index (lanes, Lane, i), slice, &fit)
        && (best.lane == NULL || get_caller_start (&fit) > get_caller_start (&best)))
      best = fit;
  return best;
}

static void
clear_lane (gpointer lane)
{
  g_free (((Lane *) lane)->callers);
}

static void
add_lane (RsChrome *self, GArray *lanes, const RsThread *first)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  g_autofree char *tid = g_strdup_printf ("%s.%u", rs_profile_get_string (profile, first->tid), lanes->len);
  g_autofree char *name = g_strdup_printf ("%s (overlapping)", rs_profile_get_string (profile, first->name));
  RsThreadIndex index =
      rs_builder_add_thread (self->builder, first->process, rs_builder_intern_string (self->builder, tid, -1),
                             rs_builder_intern_string (self->builder, name, -1));
  Lane lane = { rs_builder_get_thread (self->builder, index), .earliest_ns = -RS_MAX_TIME };

  g_array_append_val (lanes, lane);
}

static RsFrameIndex
find_frame (RsChrome *self, const RsChromeSlice *slice)
{
  guint32 *cell = rs_import_get_cell (self->frames, slice->name);

  if (*cell == 0 || rs_builder_peek (self->builder)->frames.category[*cell - 1] != slice->category)
    *cell = rs_builder_intern_label (self->builder, slice->name, slice->category) + 1;
  return *cell - 1;
}

/* The slice's args are in the fields of @owner. */
static void
add_span (RsChrome *self, const RsThread *owner, const Fit *fit, const RsChromeSlice *slice)
{
  Lane *lane = fit->lane;
  RsStackIndex caller = fit->depth > 0 ? lane->callers[fit->depth - 1].stack : RS_NONE;
  RsStackIndex stack = rs_builder_intern_stack (self->builder, caller, find_frame (self, slice));
  RsChromeArgs args = lane->thread == owner
                          ? slice->args
                          : rs_chrome_join_args (lane->thread, (RsChromeArgs){ 0, 0 }, owner, slice->args);
  RsSpanLevel *level = rs_thread_ensure_level (lane->thread, fit->depth);

  rs_span_level_add (level, fit->start_ns, fit->end_ns, stack);
  if (args.length > 0 || slice->unended)
    rs_span_level_add_note (level, args.first, args.length, slice->unended ? RS_SPAN_UNENDED : 0);
  if (fit->depth == lane->capacity)
    lane->callers = g_renew (Caller, lane->callers, lane->capacity = lane->capacity * 2 + 16);
  lane->callers[fit->depth] = (Caller){ fit->start_ns, fit->end_ns, slice->end_order, stack };
  lane->depth = fit->depth + 1;
  lane->earliest_ns = fit->start_ns;
  self->n_overlapping += lane->thread != owner && fit->depth == 0;
}

static gboolean
nest_slices (RsChrome *self, RsChromeTrack *track, GError **error)
{
  g_autoptr (GArray) lanes = g_array_new (FALSE, FALSE, sizeof (Lane));

  g_array_set_clear_func (lanes, clear_lane);
  g_array_append_vals (lanes, &(Lane){ track->thread, .earliest_ns = -RS_MAX_TIME }, 1);
  for (guint i = 0; i < track->slices->len; i++)
    {
      RsChromeSlice *slice = &g_array_index (track->slices, RsChromeSlice, i);
      Fit fit;

      slice->end_ns = MIN (slice->end_ns, self->end_ns);
      if (slice->name == RS_EMPTY_STRING)
        slice->name = rs_builder_intern_string (self->builder, "(unnamed)", -1);
      while ((fit = choose_lane (lanes, slice)).lane == NULL && lanes->len < MAX_LANES)
        add_lane (self, lanes, track->thread);
      if (fit.lane == NULL)
        {
          rs_chrome_add_marker (self, track->thread, slice, RS_MARKER_INTERVAL);
          self->n_crowded++;
        }
      else if (fit.depth < MAX_DEPTH)
        add_span (self, track->thread, &fit, slice);
      else
        {
          g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
                       _ ("Slices are nested more than %d deep"), MAX_DEPTH);
          return FALSE;
        }
    }
  return TRUE;
}

/* clang ends a trace with a thread for each kind of slice, whose one slice is as long as all of that kind. */
static gboolean
holds_a_total (RsChrome *self, const RsChromeTrack *track)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  const RsChromeSlice *slice = (const RsChromeSlice *) track->slices->data;

  if (track->slices->len != 1 || !g_str_has_prefix (rs_profile_get_string (profile, slice->name), "Total "))
    return FALSE;
  for (guint32 i = slice->args.first; i < slice->args.first + slice->args.length; i++)
    if (g_str_has_prefix (rs_profile_get_string (profile, track->thread->fields.key[i]), "avg "))
      return TRUE;
  return slice->start_ns == 0 && track->name == RS_EMPTY_STRING && track->thread != profile->threads[0];
}

gboolean
rs_chrome_finish_slices (RsChrome *self, RsChromeTrack *track, GError **error)
{
  gboolean ok;

  if (track->edges->len == 0 && !has_callers_first (track->slices))
    reverse_if_in_order_of_ends (track->slices);
  if (track->edges->len > 0)
    add_paired_slices (self, track);
  g_clear_pointer (&track->edges, g_array_unref);
  if (!has_callers_first (track->slices))
    g_array_sort (track->slices, compare_slices);
  if (holds_a_total (self, track))
    track->thread->flags |= RS_THREAD_TOTALS;
  ok = nest_slices (self, track, error);
  g_clear_pointer (&track->slices, g_array_unref);
  return ok;
}
