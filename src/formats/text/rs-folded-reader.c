#include "formats/text/rs-folded-reader.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-file-bytes.h"
#include "formats/io/rs-import.h"
#include "formats/io/rs-lines.h"
#include "model/profile/rs-compared-runs.h"

#define SNIFFED_LINES 100
/* This many lines keep their order, for the stack chart. Later ones are added up by stack, to bound memory.
 */
#define MAX_ORDERED_LINES (1 << 20)

/* A frame of the line before. Lines are mostly sorted, so the next one begins with the same frames. */
typedef struct
{
  RsText name;
  RsStackIndex stack;
} Step;

typedef struct
{
  RsBuilder *builder;
  GArray *steps;
  GArray *frames; /* For the string of a name as the file has it: its RsFrameIndex + 1, or 0. */
  GArray *rows;   /* For a stack and a side: the sample that holds its sum, or 0. */
  guint n_sides;  /* The counts in a line, and the threads that they go to. */
} Reader;

/* The marks that FlameGraph's scripts and async-profiler put after a name. */
static const struct
{
  const char *suffix;
  const char *category;
  RsColor color;
  gboolean dropped;
} kinds[] = {
  { "_[k]", "Kernel", RS_COLOR_ORANGE, FALSE },   { "_[j]", "JIT", RS_COLOR_GREEN, TRUE },
  { "_[i]", "JIT", RS_COLOR_GREEN, FALSE },       { "_[1]", "JIT", RS_COLOR_GREEN, FALSE },
  { "_[0]", "Interpreter", RS_COLOR_RED, FALSE },
};

static gboolean
is_comment (RsText line)
{
  return rs_text_has_prefix (line, "# ") || rs_text_has_prefix (line, "// ")
         || ((*line.data == '#' || rs_text_has_prefix (line, "//")) && !memchr (line.data, ';', line.length));
}

/* A line is followed by white space or the NUL, where the conversion stops. */
static gboolean
parse_count (RsText word, double *out_count)
{
  guint64 whole = 0;
  gsize digits = 0;
  char *end;

  while (digits < word.length && g_ascii_isdigit (word.data[digits]))
    whole = whole * 10 + (word.data[digits++] - '0');
  *out_count = (double) whole;
  if (digits == word.length && digits < 19)
    return digits > 0;
  if (strspn (word.data, "0123456789.eE+-") != word.length)
    return FALSE;
  *out_count = g_ascii_strtod (word.data, &end);
  return end == rs_text_end (word) && fabs (*out_count) <= RS_MAX_IMPORTED_WEIGHT;
}

static gboolean
parse_line (RsText line, guint n_counts, RsText *out_stack, double *out_counts)
{
  while (n_counts-- > 0)
    if (!parse_count (rs_text_take_last_word (&line), &out_counts[n_counts]))
      return FALSE;
  *out_stack = rs_text_trim (line);
  return out_stack->length > 0;
}

/* Whether a stack without a semicolon is the name of one function, and no sentence or row of figures. */
static gboolean
is_lone_name (RsText stack)
{
  RsText word = rs_text_take_word (&stack);
  double count;

  stack = rs_text_trim (stack);
  return !g_ascii_isdigit (*word.data) && !rs_text_has_suffix (word, ":") && !rs_text_has_suffix (word, "=")
         && !rs_text_has_suffix (word, ",") && (stack.length == 0 || parse_count (stack, &count));
}

/* The head of a long file ends within a line. */
static gboolean
is_cut_stack (RsText line, RsText rest, gsize head_size)
{
  return rest.length == 0 && head_size >= RS_FILE_BYTES_HEAD_SIZE
         && memchr (line.data, ';', line.length) != NULL;
}

gboolean
rs_folded_sniff (const char *data, gsize size)
{
  RsText rest = { data, size };
  RsText line, stack;
  guint n_nested = 0, n_lone = 0, n_doubtful = 0, n_bad = 0;
  double count = 0;

  while (n_nested + n_lone + n_doubtful + n_bad < SNIFFED_LINES && rs_text_take_line (&rest, &line))
    {
      if (!rs_text_is_one_line (line))
        return FALSE;
      if (line.length == 0 || is_comment (line))
        continue;
      if (!parse_line (line, 1, &stack, &count) && !is_cut_stack (line, rest, size))
        n_bad++;
      else if (memchr (line.data, ';', line.length) != NULL)
        n_nested++;
      else if (count != 0 && is_lone_name (stack))
        n_lone++;
      else
        n_doubtful++;
    }
  /* Many lines of a log or of a table of counters end in a number too. */
  return n_nested + n_lone > 0 && n_nested >= n_bad && n_nested + (n_nested > 0 ? n_lone : 0) >= n_doubtful;
}

/* Names may end in a number too, as "step 1" and "step 2" do. But not all of them, and then a stack without
 * its number would come twice. */
static gboolean
has_two_counts (RsText rest)
{
  g_autoptr (GHashTable) seen =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  RsText line, stack;
  double counts[2];

  while (rs_text_take_line (&rest, &line))
    if (line.length == 0 || is_comment (line) || !parse_line (line, 1, &stack, counts))
      continue;
    else if (!parse_line (line, 2, &stack, counts)
             || (g_hash_table_size (seen) < SNIFFED_LINES
                 && !g_hash_table_add (seen, g_bytes_new_static (stack.data, stack.length))))
      return FALSE;
  return g_hash_table_size (seen) > 0;
}

static RsFrameIndex
make_frame (Reader *self, RsText name)
{
  RsCategoryIndex category = RS_CATEGORY_OTHER;
  RsFunc func;
  RsFrame frame;

  for (gsize i = 0; i < G_N_ELEMENTS (kinds) && category == RS_CATEGORY_OTHER; i++)
    if (rs_text_has_suffix (name, kinds[i].suffix))
      {
        category = rs_builder_intern_category (self->builder, kinds[i].category, kinds[i].color);
        name.length -= kinds[i].dropped ? strlen (kinds[i].suffix) : 0;
      }
  func = RS_FUNC_INIT (rs_builder_intern_string (self->builder, name.data, name.length));
  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  frame.category = category;
  return rs_builder_add_frame (self->builder, &frame);
}

static RsFrameIndex
find_frame (Reader *self, RsText name)
{
  guint32 *cell =
      rs_import_get_cell (self->frames, rs_builder_intern_string (self->builder, name.data, name.length));

  if (*cell == 0)
    *cell = make_frame (self, name) + 1;
  return *cell - 1;
}

/* RS_NONE if it is too deep. */
static RsStackIndex
read_stack (Reader *self, RsText text)
{
  const char *end = rs_text_end (text);
  RsStackIndex stack = RS_NONE;
  gboolean as_before = TRUE;
  guint depth = 0;

  for (const char *at = text.data; at < end; depth++)
    {
      const char *separator = memchr (at, ';', end - at);
      RsText name = rs_text_between (at, separator != NULL ? separator : end);
      Step *step;

      if (depth == RS_MAX_IMPORTED_DEPTH)
        return RS_NONE;
      if (depth + 1 >= self->steps->len)
        g_array_set_size (self->steps, depth * 2 + 2);
      step = &g_array_index (self->steps, Step, depth);
      as_before = as_before && step->name.data != NULL && rs_text_equal (step->name, name);
      if (!as_before)
        *step = (Step){ name, rs_builder_intern_stack (self->builder, stack, find_frame (self, name)) };
      stack = step->stack;
      at = rs_text_end (name) + 1;
    }
  g_array_index (self->steps, Step, depth).name.data = NULL;
  return stack;
}

static void
add_sample (Reader *self, guint side, const RsSample *sample)
{
  RsThread *thread = rs_builder_get_thread (self->builder, side);

  if (thread->samples.rows.length >= MAX_ORDERED_LINES)
    {
      guint32 *row = rs_import_get_cell (self->rows, sample->stack * self->n_sides + side);

      if (*row != 0)
        {
          thread->samples.weight[*row] += sample->weight;
          return;
        }
      *row = thread->samples.rows.length;
    }
  rs_thread_add_sample (thread, sample);
}

static void
add_threads (Reader *self)
{
  RsProfile *profile = rs_builder_peek (self->builder);

  for (guint side = 0; side < self->n_sides; side++)
    rs_import_add_lone_thread (self->builder, "all");
  if (self->n_sides == 1)
    return;
  for (guint side = 0; side < self->n_sides; side++)
    profile->processes[side]->name = rs_builder_intern_string (self->builder, rs_side_names[side], -1);
  rs_builder_set_property (self->builder, RS_COMPARISON_PROPERTY, "[1,2,0,1]", -1);
}

static void
finish_thread (RsThread *thread)
{
  for (guint32 row = 0; row < thread->samples.rows.length; row++)
    thread->samples.count[row] = rs_import_count_samples (thread->samples.weight[row]);
  rs_import_lay_out_by_weight (thread, RS_NS_PER_MS);
}

gboolean
rs_folded_read (RsInput *input, RsBuilder *builder, GError **error)
{
  g_autoptr (GArray) steps = g_array_new (FALSE, TRUE, sizeof (Step));
  g_autoptr (GArray) frames = g_array_new (FALSE, TRUE, sizeof (guint32));
  g_autoptr (GArray) rows = g_array_new (FALSE, TRUE, sizeof (guint32));
  RsText rest = { input->data, input->size };
  Reader reader = { builder, steps, frames, rows, has_two_counts (rest) ? 2 : 1 };
  RsText line, stack;
  guint line_number = 0, first_bad = 0, n_bad = 0;
  gsize next_poll = 0;

  rs_import_set_source (builder, "Folded stacks");
  rs_builder_peek (builder)->meta.flags |= RS_PROFILE_UNTIMED;
  add_threads (&reader);
  while (rs_text_take_line (&rest, &line))
    {
      double counts[2];

      line_number++;
      if (!rs_input_poll_at (input, line.data, &next_poll, error))
        return FALSE;
      if (line.length == 0 || is_comment (line))
        continue;
      if (parse_line (line, reader.n_sides, &stack, counts))
        {
          RsStackIndex index = read_stack (&reader, stack);

          if (index == RS_NONE)
            return rs_import_fail_too_deep (line_number, error);
          for (guint side = 0; side < reader.n_sides; side++)
            add_sample (&reader, side, &(RsSample){ .stack = index, .weight = counts[side] });
        }
      else if (n_bad++ == 0)
        first_bad = line_number;
    }

  for (guint side = 0; side < reader.n_sides; side++)
    finish_thread (rs_builder_get_thread (builder, side));
  if (n_bad > 0)
    rs_builder_add_plural_warning (builder, "%u line is not a stack with a count, and was left out: line %u.",
                                   "%u lines are not a stack with a count, and were left out. The first "
                                   "is line %u.",
                                   n_bad, n_bad, first_bad);
  return TRUE;
}
