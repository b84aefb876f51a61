#include "rs-test-profiles.h"

#include <string.h>

#define N_LIBS 8
#define N_MARKER_NAMES 40
#define THREADS_PER_PROCESS 50

RsStackIndex
rs_test_intern_stack (RsBuilder *builder, const char *names)
{
  g_auto (GStrv) parts = g_strsplit (names, ";", -1);
  RsStackIndex stack = RS_NONE;

  for (char **name = parts; *name != NULL; name++)
    {
      RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (builder, *name, -1));
      RsFrame frame;

      func.flags = g_str_has_suffix (*name, ".js") ? RS_FUNC_JS : 0;
      frame = RS_FRAME_INIT (rs_builder_intern_func (builder, &func));
      stack = rs_builder_intern_stack (builder, stack, rs_builder_intern_frame (builder, &frame));
    }
  return stack;
}

RsProfile *
rs_test_profile_from_text (const char *stacks)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_auto (GStrv) parts = g_strsplit (stacks, " ", -1);
  RsStringIndex id = rs_builder_intern_string (builder, "7", -1),
                name = rs_builder_intern_string (builder, "main", -1);
  RsThreadIndex index = rs_builder_add_thread (builder, rs_builder_add_process (builder, id, name), id, name);
  RsThread *thread = rs_builder_get_thread (builder, index);

  thread->flags = RS_THREAD_MAIN | RS_THREAD_HAS_CPU;
  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  for (guint i = 0; parts[i] != NULL; i++)
    rs_thread_add_sample (thread, &(RsSample){ i * RS_NS_PER_MS, rs_test_intern_stack (builder, parts[i]),
                                               RS_NS_PER_MS, RS_NS_PER_MS, 1, .count = 1 });
  return rs_builder_finish (builder, NULL);
}

typedef struct
{
  const RsTestShape *shape;
  RsBuilder *builder;
  GRand *random;
  guint32 n_frames;
  guint32 n_stacks;
  gint64 length_ns;
  RsSchemaIndex schema;
  RsStringIndex size_key, path_key;
  RsStringIndex marker_names[N_MARKER_NAMES];
} Generator;

static guint32
below (Generator *self, guint32 limit)
{
  return (guint64) g_rand_int (self->random) * limit >> 32;
}

/* Low numbers come up far more often, as hot code does. */
static guint32
skewed (Generator *self, guint32 limit)
{
  return below (self, below (self, below (self, limit) + 1) + 1);
}

static void
add_frames (Generator *self)
{
  RsCategoryIndex categories[] = { RS_NONE,
                                   rs_builder_intern_category (self->builder, "Layout", RS_COLOR_PURPLE),
                                   rs_builder_intern_category (self->builder, "Script", RS_COLOR_YELLOW) };

  for (guint i = 0; i < N_LIBS; i++)
    rs_builder_intern_lib (self->builder,
                           &(RsLib){ .name = rs_builder_intern_printf (self->builder, "libpart%u.so", i) });
  for (guint i = 0; i < self->shape->n_funcs; i++)
    {
      gboolean is_script = i % 4 == 3;
      RsFunc func = { rs_builder_intern_printf (self->builder, "module%u::step_%u", i % 37, i),
                      is_script ? RS_NONE : below (self, N_LIBS),
                      rs_builder_intern_printf (self->builder, is_script ? "page%u.js" : "part%u.c", i % 3),
                      i + 1,
                      0,
                      is_script ? RS_FUNC_JS : 0 };
      RsFrame frame = RS_FRAME_INIT (rs_builder_add_func (self->builder, &func));

      frame.category = categories[is_script ? 2 : i % 2];
      for (frame.line = func.line; frame.line < func.line + 2; frame.line++)
        self->n_frames = rs_builder_add_frame (self->builder, &frame) + 1;
    }
}

static void
add_stacks (Generator *self)
{
  g_autoptr (GArray) depths = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < self->shape->n_stacks; i++)
    {
      /* The first stacks make one chain of the full depth; later ones mostly continue the newest. */
      RsStackIndex prefix = depths->len - 1;
      guint depth;

      if (i >= self->shape->max_depth
          && (below (self, 4) == 0 || g_array_index (depths, guint, prefix) >= self->shape->max_depth))
        prefix = skewed (self, depths->len + 1) - 1;
      if (prefix != RS_NONE && g_array_index (depths, guint, prefix) >= self->shape->max_depth)
        prefix = RS_NONE;
      depth = prefix == RS_NONE ? 1 : g_array_index (depths, guint, prefix) + 1;
      if (rs_builder_intern_stack (self->builder, prefix, skewed (self, self->n_frames)) == depths->len)
        g_array_append_val (depths, depth);
    }
  self->n_stacks = depths->len;
}

static void
add_schema (Generator *self)
{
  RsBuilder *builder = self->builder;
  RsSchemaField fields[] = {
    { .key = rs_builder_intern_string (builder, "size", -1), .format = RS_FIELD_FORMAT_BYTES },
    { .key = rs_builder_intern_string (builder, "path", -1), .format = RS_FIELD_FORMAT_FILE_PATH },
  };
  RsSchema schema = { .name = rs_builder_intern_string (builder, "Read", -1),
                      .chart_label = rs_builder_intern_string (builder, "{marker.data.size}", -1),
                      .display =
                          RS_DISPLAY_MARKER_CHART | RS_DISPLAY_MARKER_TABLE | RS_DISPLAY_TIMELINE_OVERVIEW,
                      .declared = TRUE };

  self->schema = rs_builder_intern_schema (builder, &schema, fields, G_N_ELEMENTS (fields));
  self->size_key = fields[0].key;
  self->path_key = fields[1].key;
  for (guint i = 0; i < N_MARKER_NAMES; i++)
    self->marker_names[i] = rs_builder_intern_printf (builder, "Event %u", i);
}

static void
add_samples (Generator *self, RsThread *thread, guint count)
{
  RsSample sample = { .weight = 1, .count = 1 };

  for (guint i = 0; i < count; i++)
    {
      if (i == 0 || below (self, 3) == 0)
        {
          sample.stack = below (self, 2) ? skewed (self, self->n_stacks) : below (self, self->n_stacks);
          sample.state = below (self, 4) == 0 ? below (self, RS_N_STATES) : RS_STATE_RUNNING;
        }
      sample.wall_ns = self->length_ns / count * (i + 1) - below (self, 1000) - sample.time_ns;
      sample.cpu_ns = sample.state == RS_STATE_RUNNING ? sample.wall_ns : 0;
      rs_thread_add_sample (thread, &sample);
      sample.time_ns += sample.wall_ns;
    }
}

static void
add_markers (Generator *self, RsThread *thread, guint count)
{
  for (guint i = 0; i < count; i++)
    {
      RsMarker marker = RS_MARKER_INIT (self->marker_names[skewed (self, N_MARKER_NAMES)]);

      marker.phase = below (self, 4) == 0 ? RS_MARKER_INSTANT : RS_MARKER_INTERVAL;
      marker.start_ns = marker.end_ns = self->length_ns / count * i;
      if (marker.phase == RS_MARKER_INTERVAL)
        marker.end_ns += 1 + self->length_ns / count * skewed (self, 4096) / 256;
      marker.category = below (self, 3);
      if (below (self, 2) == 0)
        {
          marker.schema = self->schema;
          marker.stack = below (self, self->n_stacks);
          marker.first_field = thread->fields.rows.length;
          marker.n_fields = 2;
          rs_thread_add_field (thread, self->size_key, RS_VALUE_INTEGER,
                               (RsValue){ .integer = skewed (self, 1 << 20) });
          rs_thread_add_field (thread, self->path_key, RS_VALUE_STRING,
                               (RsValue){ .string = self->marker_names[below (self, N_MARKER_NAMES)] });
        }
      rs_thread_add_marker (thread, &marker);
    }
}

/* Fills @range with @count spans, nested up to 12 deep. */
static void
add_spans (Generator *self, RsThread *thread, RsRange range, guint count, RsStackIndex caller, guint depth)
{
  guint fan_out = 2 + below (self, 6);
  guint n_here = depth == 11 ? count : MIN (count, fan_out);

  for (guint i = 0; i < n_here; i++)
    {
      gint64 room_ns = (range.end_ns - range.start_ns) / n_here;
      RsRange own = { range.start_ns + room_ns * i,
                      range.start_ns + room_ns * i + room_ns / 16 * (12 + below (self, 4)) };
      RsStackIndex stack =
          rs_builder_intern_stack (self->builder, caller, (depth * 3 + below (self, 2)) % self->n_frames);
      RsSpanLevel *level;

      add_spans (self, thread, own, (count - n_here + i) / n_here, stack, depth + 1);
      level = rs_thread_ensure_level (thread, depth);
      rs_span_level_add (level, own.start_ns, own.end_ns, stack);
      if (below (self, 64) == 0)
        {
          rs_thread_add_field (thread, self->size_key, RS_VALUE_INTEGER, (RsValue){ .integer = i });
          rs_span_level_add_note (level, thread->fields.rows.length - 1, 1, 0);
        }
    }
}

static void
add_allocations (Generator *self, RsThread *thread, guint count)
{
  for (guint i = 0; i < count; i++)
    rs_thread_add_allocation (
        thread, &(RsAllocation){ .time_ns = self->length_ns / count * i + below (self, 100000),
                                 .stack = below (self, self->n_stacks),
                                 .bytes = (below (self, 3) ? 1 : -1) * (gint64) (1 + below (self, 4096)),
                                 .address = 16 * (guint64) below (self, count) });
}

static RsProcessIndex
add_process (Generator *self, guint pid)
{
  RsBuilder *builder = self->builder;
  RsProcessIndex process = rs_builder_add_process (builder, rs_builder_intern_printf (builder, "%u", pid),
                                                   rs_builder_intern_string (builder, "server", -1));
  RsCounter *counter =
      rs_builder_add_counter (builder, process, rs_builder_intern_string (builder, "RSS", -1));

  counter->category = rs_builder_intern_string (builder, "Memory", -1);
  counter->unit = rs_builder_intern_string (builder, "bytes", -1);
  counter->flags = RS_COUNTER_ACCUMULATED;
  for (guint i = 0; i < 200; i++)
    rs_counter_add_sample (counter, self->length_ns / 200 * i, i == 0 ? 1e7 : below (self, 3000000) - 1e6, 0);
  return process;
}

RsProfile *
rs_test_profile_generate (const RsTestShape *shape)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (shape->seed);
  Generator self = { shape, builder, random,
                     .length_ns = MAX (shape->n_samples / shape->n_threads, 10000) * RS_NS_PER_MS };
  RsProcessIndex process = 0;

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  rs_builder_peek (builder)->meta.product = rs_builder_intern_string (builder, "server", -1);
  add_frames (&self);
  add_stacks (&self);
  add_schema (&self);
  for (guint i = 0; i < shape->n_threads; i++)
    {
      gboolean is_main = i % THREADS_PER_PROCESS == 0;
      RsThread *thread;

      if (is_main)
        process = add_process (&self, 100 + i);
      thread = rs_builder_get_thread (
          builder,
          rs_builder_add_thread (builder, process, rs_builder_intern_printf (builder, "%u", 100 + i),
                                 rs_builder_intern_printf (builder, is_main ? "main" : "worker %u", i)));
      thread->flags = RS_THREAD_HAS_CPU | (is_main ? RS_THREAD_MAIN : 0);
      add_samples (&self, thread, shape->n_samples / shape->n_threads);
      add_markers (&self, thread, shape->n_markers / shape->n_threads);
      add_spans (&self, thread, (RsRange){ 0, self.length_ns }, shape->n_spans / shape->n_threads, RS_NONE,
                 0);
      add_allocations (&self, thread, shape->n_allocations / shape->n_threads);
    }
  return rs_builder_finish (builder, NULL);
}

static void
assert_same_tables (gconstpointer actual, gconstpointer expected, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    {
      const RsRows *ours = rs_table_slot_get (slot, actual), *theirs = rs_table_slot_get (slot, expected);

      g_assert_cmpuint (ours->length, ==, theirs->length);
      for (guint i = 0; i < slot->layout->n_columns && ours->length > 0; i++)
        {
          const RsColumn *column = &slot->layout->columns[i];

          if (memcmp (rs_table_get_column (ours, column), rs_table_get_column (theirs, column),
                      (gsize) ours->length * column->size)
              != 0)
            g_error ("The %s tables differ in %s", slot->layout->name, column->name);
        }
    }
}

void
rs_test_assert_same_profile (const RsProfile *actual, const RsProfile *expected)
{
  assert_same_tables (actual, expected, rs_profile_slots);
  g_assert_cmpuint (actual->meta.product, ==, expected->meta.product);
  g_assert_cmpuint (actual->meta.flags, ==, expected->meta.flags);
  g_assert_cmpint (actual->meta.start_ns, ==, expected->meta.start_ns);
  g_assert_cmpuint (actual->n_processes, ==, expected->n_processes);
  g_assert_cmpuint (actual->n_threads, ==, expected->n_threads);
  g_assert_cmpuint (actual->n_counters, ==, expected->n_counters);
  for (guint32 i = 0; i < actual->n_threads; i++)
    {
      const RsThread *ours = actual->threads[i], *theirs = expected->threads[i];

      g_assert_cmpmem (ours, offsetof (RsThread, weight_unit), theirs, offsetof (RsThread, weight_unit));
      g_assert_cmpuint (ours->samplers, ==, theirs->samplers);
      assert_same_tables (ours, theirs, rs_thread_slots);
      g_assert_cmpuint (ours->n_levels, ==, theirs->n_levels);
      for (guint32 depth = 0; depth < ours->n_levels; depth++)
        assert_same_tables (&ours->levels[depth], &theirs->levels[depth], rs_span_level_slots);
    }
  for (guint32 i = 0; i < actual->n_counters; i++)
    {
      g_assert_cmpmem (actual->counters[i], offsetof (RsCounter, flags), expected->counters[i],
                       offsetof (RsCounter, flags));
      assert_same_tables (actual->counters[i], expected->counters[i], rs_counter_slots);
    }
}
