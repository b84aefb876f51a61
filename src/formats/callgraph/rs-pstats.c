/* The file is one marshalled dictionary:
 *
 *   (file, line, name): (outermost calls, calls, own seconds, total seconds, callers)
 *
 * callers has the same keys. Its values are (calls, outermost calls, own seconds, total seconds) from
 * cProfile, and only the calls from profile. */
#include "formats/callgraph/rs-pstats.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/callgraph/rs-call-graph.h"
#include "formats/callgraph/rs-marshal.h"
#include "formats/io/rs-id-map.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"

/* Python 3.15's sampling profiler adds an entry of this name, and then counts samples in place of calls. */
#define SAMPLED_MARK "__sampled__"

typedef struct
{
  RsMarshal marshal;
  RsBuilder *builder;
  RsCallGraph *graph;
  RsIdMap strings;  /* By their place in the file, as they are referred to again and again. */
  GArray *funcs;    /* By the number of a key: 1 + its function. */
  gsize end_offset; /* Of the functions, or 0 if they run to the end. */
  gboolean is_sampled;
  gboolean lacks_call_times;
} Reader;

gboolean
rs_pstats_sniff (const char *data, gsize size)
{
  g_auto (RsMarshal) marshal;

  rs_marshal_init (&marshal, data, size);
  rs_marshal_enter_dict (&marshal, rs_marshal_begin (&marshal));
  rs_marshal_enter_tuple (&marshal, rs_marshal_begin (&marshal), 3);
  rs_marshal_read_text (&marshal);
  rs_marshal_read_number (&marshal);
  rs_marshal_read_text (&marshal);
  rs_marshal_enter_tuple (&marshal, rs_marshal_begin (&marshal), 5);
  return !rs_marshal_failed (&marshal);
}

static RsStringIndex
read_string (Reader *self)
{
  RsText text = rs_marshal_read_text (&self->marshal);
  guint32 *string = rs_id_map_ensure (&self->strings, 0, (guintptr) text.data);

  if (*string == RS_NONE)
    *string = rs_builder_intern_string (self->builder, text.data, (gssize) text.length);
  return *string;
}

static RsFuncIndex
read_function (Reader *self)
{
  gboolean is_reference;
  guint32 number = rs_marshal_peek_number (&self->marshal, &is_reference);
  RsFunc func = { .lib = RS_NONE };
  RsMarshalValue key;
  RsFuncIndex index;
  double line;

  if (is_reference && (index = *rs_import_get_cell (self->funcs, number)) != 0)
    {
      rs_marshal_skip_reference (&self->marshal);
      return index - 1;
    }
  key = rs_marshal_begin (&self->marshal);
  rs_marshal_enter_tuple (&self->marshal, key, 3);
  func.file = read_string (self);
  line = rs_marshal_read_number (&self->marshal);
  func.line = line > 0 && line <= G_MAXINT32 ? (guint32) line : 0;
  func.name = read_string (self);
  rs_marshal_end (&self->marshal, key);
  /* The file of a function that is written in C. */
  if (g_str_equal (rs_profile_get_string (rs_builder_peek (self->builder), func.file), "~"))
    func.file = RS_EMPTY_STRING;
  index = rs_builder_intern_func (self->builder, &func);
  if (number != RS_NONE)
    *rs_import_get_cell (self->funcs, number) = index + 1;
  return index;
}

static double
read_time (Reader *self)
{
  return round (rs_marshal_read_number (&self->marshal) * RS_NS_PER_S);
}

/* pyinstrument has no counts, and writes -1. */
static double
read_count (Reader *self)
{
  double count = rs_marshal_read_number (&self->marshal);

  return MAX (count, 0);
}

/* Returns the number of calls. */
static double
read_caller (Reader *self, RsFuncIndex func, double func_calls, double func_total_ns)
{
  RsFuncIndex caller = read_function (self);
  RsMarshalValue value = rs_marshal_begin (&self->marshal);
  double n_calls, total_ns;

  if (rs_marshal_is_tuple (value))
    {
      rs_marshal_enter_tuple (&self->marshal, value, 4);
      n_calls = read_count (self);
      rs_marshal_read_number (&self->marshal);
      rs_marshal_read_number (&self->marshal);
      total_ns = read_time (self);
    }
  else
    {
      n_calls = fmax (rs_marshal_get_number (&self->marshal, value), 0);
      total_ns = round (func_total_ns * fmin (n_calls / fmax (func_calls, 1), 1));
      self->lacks_call_times = !self->is_sampled;
    }
  rs_marshal_end (&self->marshal, value);
  *rs_call_graph_add_calls (self->graph, caller, 0, func, self->is_sampled ? 0 : n_calls) += total_ns;
  return n_calls;
}

static void
read_entry (Reader *self)
{
  RsMarshal *marshal = &self->marshal;
  RsFuncIndex func = read_function (self);
  RsMarshalValue entry = rs_marshal_begin (marshal), callers;
  double n_outermost, n_calls, n_sharing, total_ns;

  rs_marshal_enter_tuple (marshal, entry, 5);
  n_outermost = read_count (self);
  n_calls = read_count (self);
  n_sharing = self->is_sampled ? n_calls : n_outermost;
  *rs_call_graph_get_own_costs (self->graph, func, 0) += read_time (self);
  total_ns = read_time (self);
  /* Who does not count calls cannot have told the outermost from the others. */
  if (n_calls > 0)
    rs_call_graph_set_total (self->graph, func, total_ns);

  callers = rs_marshal_begin (marshal);
  rs_marshal_enter_dict (marshal, callers);
  /* No writer shares them, and a file that did could have each read many times. */
  marshal->is_malformed |= entry.resume != 0 || callers.resume != 0;
  while (!rs_call_graph_is_full (self->graph) && rs_marshal_next_entry (marshal))
    n_calls -= read_caller (self, func, n_sharing, total_ns);
  if (!self->is_sampled)
    rs_call_graph_add_outside_calls (self->graph, func, fmax (n_calls, 0));
}

static gboolean
read_entries (Reader *self, RsInput *input, GError **error)
{
  RsMarshal *marshal = &self->marshal;
  gsize next_poll = 0;

  rs_marshal_enter_dict (marshal, rs_marshal_begin (marshal));
  while (!rs_call_graph_is_full (self->graph) && marshal->cursor.offset != self->end_offset
         && rs_marshal_next_entry (marshal))
    {
      if (!rs_input_poll_at (input, input->data + marshal->cursor.offset, &next_poll, error))
        return FALSE;
      read_entry (self);
    }
  if (marshal->is_malformed)
    g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT, _ ("The file is damaged near byte %zu"),
                 marshal->cursor.offset);
  else if (marshal->cursor.failed)
    g_set_error_literal (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_TRUNCATED, _ ("The file is cut short"));
  return !rs_marshal_failed (marshal);
}

/* The mark is the last entry, with a key of one item. Returns where it begins, or 0. */
static gsize
find_sampled_mark (const RsInput *input)
{
  gsize tail = MIN (input->size, 64);
  const char *mark = memmem (input->data + input->size - tail, tail, SAMPLED_MARK, strlen (SAMPLED_MARK));

  return mark != NULL && mark - input->data > 4 && mark[-3] == 1 ? mark - 4 - input->data : 0;
}

gboolean
rs_pstats_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) funcs = g_array_new (FALSE, TRUE, sizeof (guint32));
  Reader self = { .builder = builder, .funcs = funcs, .end_offset = find_sampled_mark (input) };
  RsNamedWeight weight = { .name = rs_builder_intern_string (builder, "time", -1),
                           .unit = rs_builder_intern_string (builder, RS_UNIT_NAME_NANOSECONDS, -1) };
  gboolean ok;

  self.is_sampled = self.end_offset != 0;
  rs_import_set_source (builder, "pstats");
  rs_builder_add_named_weight (builder, &weight);
  self.graph = rs_call_graph_new (builder);
  rs_call_graph_expect_no_repeats (self.graph);
  rs_marshal_init (&self.marshal, input->data, input->size);
  ok = read_entries (&self, input, error)
       && rs_call_graph_finish (self.graph, rs_import_add_lone_thread (builder, "python"),
                                input->options.cancellable, error);
  if (self.lacks_call_times)
    rs_builder_add_warning (builder, N_ ("The file has no times for single callers. A function’s time is "
                                         "divided among them by their calls, so their totals are inferred."));
  rs_call_graph_free (self.graph);
  rs_marshal_clear (&self.marshal);
  rs_id_map_clear (&self.strings);
  return ok;
}
