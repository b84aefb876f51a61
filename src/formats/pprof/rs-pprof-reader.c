#include "formats/pprof/rs-pprof.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-import.h"
#include "formats/pprof/rs-pprof-wire.h"
#include "model/base/rs-row-index.h"
#include "model/profile/rs-weight.h"

/* A location with many inlined calls, named by many samples, would let a small file take any amount of
 * memory. */
#define MAX_FRAMES_PER_BYTE 16
#define MAX_MEASURES 1000
#define NO_MEASURE G_MAXSIZE

typedef struct
{
  guint32 first; /* In Reader.frames, outermost first. */
  guint32 length;
} FrameRun;

typedef struct
{
  gsize place;             /* In the list of measures. */
  gint64 scale;            /* From its unit to that of its weight. */
  gboolean counts_samples; /* It counts events, and the file has no other count of samples. */
} NamedMeasure;

typedef struct
{
  const RsPprof__Profile *file;
  RsBuilder *builder;
  RsStringIndex *strings;
  GError *error;

  /* From an id to 1 + its place in the file's list. */
  GHashTable *mappings, *functions, *locations;
  FrameRun *runs; /* Per location. */
  GArray *frames;
  guint64 n_frames_left;

  GHashTable *processes;
  RsRowIndex threads;
  RsStringIndex label_keys[3];

  /* Places in the list of measures. */
  gsize weight_measure, length_measure, wall_measure, cpu_measure, count_measure;
  GArray *named; /* NamedMeasure, per row of the named weights. */
  RsUnit weight_unit;
  guint8 state;
  guint32 thread_flags;
} Reader;

static void
fail (Reader *self, RsFormatError code, const char *message)
{
  if (self->error == NULL)
    self->error = g_error_new_literal (RS_FORMAT_ERROR, code, message);
}

static RsStringIndex
get_string (Reader *self, gint64 index)
{
  if ((guint64) index < self->file->n_strings)
    return self->strings[index];
  fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The pprof file names a string that it does not have"));
  return RS_EMPTY_STRING;
}

static const char *
get_text (Reader *self, gint64 index)
{
  return rs_profile_get_string (rs_builder_peek (self->builder), get_string (self, index));
}

/* G_MAXSIZE if there is none. */
static gsize
find_place (GHashTable *places, guint64 id)
{
  return GPOINTER_TO_SIZE (g_hash_table_lookup (places, GSIZE_TO_POINTER (id))) - 1;
}

static void
index_ids (Reader *self)
{
  const RsPprof__Profile *file = self->file;

  for (gsize i = 0; i < file->n_mappings; i++)
    g_hash_table_insert (self->mappings, GSIZE_TO_POINTER (file->mappings[i]->id), GSIZE_TO_POINTER (i + 1));
  for (gsize i = 0; i < file->n_functions; i++)
    g_hash_table_insert (self->functions, GSIZE_TO_POINTER (file->functions[i]->id),
                         GSIZE_TO_POINTER (i + 1));
  for (gsize i = 0; i < file->n_locations; i++)
    g_hash_table_insert (self->locations, GSIZE_TO_POINTER (file->locations[i]->id),
                         GSIZE_TO_POINTER (i + 1));
}

static RsLibIndex
make_lib (Reader *self, const RsPprof__Mapping *mapping)
{
  ProtobufCBinaryData path;

  if (get_string (self, mapping->path) == RS_EMPTY_STRING)
    return RS_NONE;
  path = self->file->strings[mapping->path];
  return rs_import_intern_lib (self->builder, (RsText){ (const char *) path.data, path.len },
                               get_string (self, mapping->build_id));
}

static guint32
get_line (gint64 line)
{
  return line > 0 && line <= G_MAXINT32 ? line : 0;
}

static void
add_frame (Reader *self, const RsFunc *func, gint64 line, gsize inline_depth)
{
  RsFrame frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, func));
  RsFrameIndex index;

  frame.line = get_line (line);
  frame.inline_depth = MIN (inline_depth, G_MAXUINT16);
  index = rs_builder_intern_frame (self->builder, &frame);
  g_array_append_val (self->frames, index);
}

static void
add_line (Reader *self, const RsPprof__Line *line, RsLibIndex lib, gsize inline_depth)
{
  gsize place = find_place (self->functions, line->function_id);
  const RsPprof__Function *function;
  RsFunc func = { .lib = lib };

  if (place == G_MAXSIZE)
    {
      fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The pprof file names a function that it does not have"));
      return;
    }
  function = self->file->functions[place];
  func.name = get_string (self, function->name != 0 ? function->name : function->linker_name);
  func.file = get_string (self, function->file);
  func.line = get_line (function->first_line);
  add_frame (self, &func, line->line, inline_depth);
}

static void
make_frames (Reader *self)
{
  const RsPprof__Profile *file = self->file;
  g_autofree RsLibIndex *libs = g_new (RsLibIndex, file->n_mappings);

  for (gsize i = 0; i < file->n_mappings; i++)
    libs[i] = make_lib (self, file->mappings[i]);
  for (gsize i = 0; i < file->n_locations; i++)
    {
      const RsPprof__Location *location = file->locations[i];
      gsize mapping = find_place (self->mappings, location->mapping_id);
      RsLibIndex lib = mapping != G_MAXSIZE ? libs[mapping] : RS_NONE;

      self->runs[i].first = self->frames->len;
      for (gsize depth = 0; depth < location->n_lines; depth++)
        add_line (self, location->lines[location->n_lines - 1 - depth], lib, depth);
      if (location->n_lines == 0)
        add_frame (self,
                   &(RsFunc){ rs_builder_intern_printf (self->builder, "0x%" G_GINT64_MODIFIER "x",
                                                        location->address),
                              lib },
                   0, 0);
      self->runs[i].length = self->frames->len - self->runs[i].first;
    }
}

static RsStackIndex
make_stack (Reader *self, const RsPprof__Sample *sample)
{
  RsStackIndex stack = RS_NONE;

  for (gsize i = sample->n_location_ids; i-- > 0 && self->error == NULL;)
    {
      gsize place = find_place (self->locations, sample->location_ids[i]);

      if (place == G_MAXSIZE)
        fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The pprof file names a location that it does not have"));
      else if (self->runs[place].length > self->n_frames_left)
        fail (self, RS_FORMAT_ERROR_LIMIT,
              _ ("The pprof file has far more frames than its size can explain"));
      else
        {
          FrameRun run = self->runs[place];

          self->n_frames_left -= run.length;
          for (guint32 j = run.first; j < run.first + run.length; j++)
            stack =
                rs_builder_intern_stack (self->builder, stack, g_array_index (self->frames, RsFrameIndex, j));
        }
    }
  return stack;
}

/* ---- Measures ---- */

/* Nanoseconds in the measure's unit, or 0 if it is no time. */
static gint64
get_time_scale (Reader *self, gsize measure)
{
  static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds", "seconds" };
  const char *unit = get_text (self, self->file->measures[measure]->unit);
  gint64 scale = 1;

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++, scale *= 1000)
    if (g_str_equal (unit, units[i]))
      return scale;
  return 0;
}

static gsize
find_measure (Reader *self, const char *name, gboolean is_time)
{
  for (gsize i = 0; i < self->file->n_measures; i++)
    if (g_str_equal (get_text (self, self->file->measures[i]->name), name)
        && (get_time_scale (self, i) != 0) == is_time)
      return i;
  return NO_MEASURE;
}

static gsize
find_default_measure (Reader *self)
{
  for (gsize i = 0; i < self->file->n_measures && self->file->default_measure != 0; i++)
    if (get_string (self, self->file->measures[i]->name) == get_string (self, self->file->default_measure))
      return i;
  return self->file->n_measures - 1;
}

/* A sample has a length, a CPU time and one weight: the file's count of samples, or else its default measure.
 * The length is the wall time, or else whichever time the file has. */
static void
choose_measures (Reader *self, gsize chosen)
{
  gsize wall = find_measure (self, "wall", TRUE), cpu = find_measure (self, "cpu", TRUE);

  /* As Datadog's profilers call them. */
  wall = wall != NO_MEASURE ? wall : find_measure (self, "wall-time", TRUE);
  cpu = cpu != NO_MEASURE ? cpu : find_measure (self, "cpu-time", TRUE);
  self->count_measure = find_measure (self, "samples", FALSE);
  self->weight_measure = self->count_measure != NO_MEASURE ? self->count_measure : chosen;
  self->wall_measure = wall;
  self->cpu_measure = cpu;
  self->length_measure = wall != NO_MEASURE ? wall : cpu;
  self->thread_flags =
      (wall == NO_MEASURE ? RS_THREAD_LACKS_WALL : 0) | (cpu == NO_MEASURE ? RS_THREAD_LACKS_CPU : 0);
  if (self->length_measure == NO_MEASURE
      && (self->length_measure = find_measure (self, "delay", TRUE)) != NO_MEASURE)
    self->state = RS_STATE_BLOCKED;
  if (self->state == RS_STATE_BLOCKED || self->thread_flags == 0)
    self->thread_flags |= RS_THREAD_HAS_CPU;

  if (get_time_scale (self, self->weight_measure) != 0)
    self->weight_unit = RS_UNIT_MILLISECONDS;
  else if (g_str_equal (get_text (self, self->file->measures[self->weight_measure]->unit),
                        RS_UNIT_NAME_BYTES))
    self->weight_unit = RS_UNIT_BYTES;
  else if (self->weight_measure == find_measure (self, "calls", FALSE))
    self->weight_unit = RS_UNIT_CALLS;
}

/* The built-in weight that means the same as a measure, or RS_NONE. */
static RsWeight
find_builtin (const char *name, const char *unit)
{
  static const struct
  {
    const char *name, *unit;
    RsWeight builtin;
  } meanings[] = {
    { "cpu-time", RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_CPU },
    { "wall-time", RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_WALL },
    { "delay", RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_WAIT },
    { "traced", RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_TRACED },
    { "critical", RS_UNIT_NAME_NANOSECONDS, RS_WEIGHT_CRITICAL },
    { "calls", RS_UNIT_NAME_COUNT, RS_WEIGHT_CALLS },
    { "alloc_space", RS_UNIT_NAME_BYTES, RS_WEIGHT_BYTES },
    { "alloc_objects", RS_UNIT_NAME_COUNT, RS_WEIGHT_ALLOCATIONS },
    { "inuse_space", RS_UNIT_NAME_BYTES, RS_WEIGHT_RETAINED },
    { "peak_space", RS_UNIT_NAME_BYTES, RS_WEIGHT_PEAK },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (meanings); i++)
    if ((g_str_equal (name, meanings[i].name)
         || g_str_equal (name, rs_builtin_weight_names[meanings[i].builtin]))
        && g_str_equal (unit, meanings[i].unit))
      return meanings[i].builtin;
  return RS_NONE;
}

/* Whether the samples' own times add up to the built-in weight. */
static gboolean
is_in_times (const Reader *self, RsWeight builtin)
{
  return builtin == RS_WEIGHT_WAIT ? (self->thread_flags & RS_THREAD_HAS_CPU) != 0
                                   : rs_weight_is_sampled_time (builtin);
}

/* Every measure becomes a named weight, but for those that the samples carry under the same name. */
static void
add_named_weights (Reader *self, gsize chosen)
{
  guint32 taken_builtins = 0; /* A bit each: two measures must not add up in one. */

  for (gsize i = 0; i < self->file->n_measures; i++)
    {
      const RsPprof__Measure *measure = self->file->measures[i];
      g_autofree char *name = g_strdup (get_text (self, measure->name));
      g_autofree char *unit = g_strdup (get_time_scale (self, i) != 0 ? RS_UNIT_NAME_NANOSECONDS
                                                                      : get_text (self, measure->unit));
      RsWeight builtin = find_builtin (name, unit);
      gboolean is_time_of_samples = i == self->wall_measure || i == self->cpu_measure;
      RsNamedWeight weight = { .flags = (i == chosen ? RS_NAMED_WEIGHT_DEFAULT : 0)
                                        | (i == self->weight_measure ? RS_NAMED_WEIGHT_IN_SAMPLES : 0) };

      if (i == self->count_measure
          || (is_time_of_samples && i != self->weight_measure
              && g_strv_contains (rs_builtin_weight_names, name)))
        continue;
      if (builtin != RS_NONE && !(taken_builtins >> builtin & 1)
          && (is_time_of_samples || (builtin != RS_WEIGHT_CPU && builtin != RS_WEIGHT_WALL)))
        {
          taken_builtins |= 1u << builtin;
          weight.stands_for = rs_builder_intern_string (self->builder, rs_builtin_weight_names[builtin], -1);
          weight.flags |= is_in_times (self, builtin) ? RS_NAMED_WEIGHT_IN_TIMES : 0;
        }
      weight.unit = rs_builder_intern_string (self->builder, unit, -1);
      weight.name =
          weight.stands_for != RS_EMPTY_STRING && weight.stands_for == get_string (self, measure->name)
              ? weight.stands_for
              : rs_builder_choose_weight_name (self->builder, name);
      rs_builder_add_named_weight (self->builder, &weight);
      g_array_append_vals (
          self->named,
          &(NamedMeasure){ i, MAX (get_time_scale (self, i), 1),
                           self->count_measure == NO_MEASURE && g_str_equal (unit, RS_UNIT_NAME_COUNT) },
          1);
    }
}

/* ---- Samples ---- */

static gboolean
is_thread (gconstpointer key, guint32 row, gconstpointer table)
{
  const RsProfile *profile = table;
  const RsThread *thread = profile->threads[row];
  const RsStringIndex *labels = key;

  return thread->name == labels[0] && profile->processes[thread->process]->pid == labels[1]
         && thread->tid == labels[2];
}

static RsThread *
find_thread (Reader *self, const RsPprof__Sample *sample, RsStringIndex default_name)
{
  RsStringIndex labels[3] = { default_name };
  RsRowSlot *slot;
  guint32 hash;

  for (gsize i = 0; i < sample->n_labels; i++)
    for (gsize j = 0; j < G_N_ELEMENTS (labels); j++)
      if (get_string (self, sample->labels[i]->key) == self->label_keys[j])
        labels[j] =
            sample->labels[i]->text != 0
                ? get_string (self, sample->labels[i]->text)
                : rs_builder_intern_printf (self->builder, "%" G_GINT64_FORMAT, sample->labels[i]->number);
  hash = rs_hash_add (rs_hash_pair (labels[0], labels[1]), labels[2]);
  slot = rs_row_index_find (&self->threads, hash, is_thread, labels, rs_builder_peek (self->builder));
  if (slot->row == RS_NONE)
    {
      RsProcessIndex process = rs_import_find_process (self->builder, self->processes, labels[1]);
      RsThread *thread;

      rs_row_index_fill (&self->threads, slot, hash,
                         rs_builder_add_thread (self->builder, process, labels[2], labels[0]));
      thread = rs_builder_get_thread (self->builder, slot->row);
      thread->weight_unit = self->weight_unit;
      thread->flags = self->thread_flags | (labels[1] == labels[2] ? RS_THREAD_MAIN : 0);
    }
  return rs_builder_get_thread (self->builder, slot->row);
}

static double
get_time (Reader *self, const RsPprof__Sample *sample, gsize measure)
{
  return (double) sample->values[measure] * (double) get_time_scale (self, measure);
}

/* Until place_amounts (), their time is the row of the thread's samples that is to come next. */
static void
add_amounts (Reader *self, const RsPprof__Sample *source, const RsSample *sample, RsThread *thread)
{
  for (guint32 row = 0; row < self->named->len; row++)
    {
      NamedMeasure measure = g_array_index (self->named, NamedMeasure, row);
      double value = (double) source->values[measure.place] * (double) measure.scale;
      guint32 count = measure.counts_samples ? rs_import_count_samples (value) : MAX (sample->count, 1);

      if (value != 0)
        rs_thread_add_amount (thread,
                              &(RsAmount){ thread->samples.rows.length, sample->stack, row, value, count });
    }
}

static void
place_amounts (RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  gint64 *times_ns = thread->amounts.time_ns;

  for (guint32 i = 0; i < thread->amounts.rows.length && samples->rows.length > 0; i++)
    times_ns[i] = samples->time_ns[MIN (times_ns[i], samples->rows.length - 1)];
}

/* Samples are laid end to end. */
static void
add_sample (Reader *self, const RsPprof__Sample *source, RsThread *thread)
{
  const RsSampleTable *samples = &thread->samples;
  guint32 n_samples = samples->rows.length;
  RsSample sample = { .time_ns = n_samples > 0
                                     ? samples->time_ns[n_samples - 1] + samples->wall_ns[n_samples - 1]
                                     : 0,
                      .stack = make_stack (self, source),
                      .weight = (double) source->values[self->weight_measure],
                      .state = self->state };

  sample.count = self->weight_unit == RS_UNIT_SAMPLES ? rs_import_count_samples (sample.weight) : 1;
  if (self->weight_unit == RS_UNIT_MILLISECONDS)
    sample.weight = get_time (self, source, self->weight_measure) / RS_NS_PER_MS;
  if (self->length_measure != NO_MEASURE)
    {
      double wall_ns = fmax (get_time (self, source, self->length_measure), 0);
      double cpu_ns =
          self->cpu_measure != NO_MEASURE ? fmax (get_time (self, source, self->cpu_measure), 0) : wall_ns;

      if (fmax (wall_ns, cpu_ns) + (double) sample.time_ns > (double) RS_MAX_TIME / 2)
        {
          fail (self, RS_FORMAT_ERROR_LIMIT, _ ("The times in the pprof file add up to more than 36 years"));
          return;
        }
      sample.wall_ns = (gint64) wall_ns;
      sample.cpu_ns = self->state == RS_STATE_RUNNING ? (gint64) cpu_ns : 0;
    }
  add_amounts (self, source, &sample, thread);
  if (sample.weight != 0 || sample.wall_ns != 0 || sample.cpu_ns != 0)
    rs_thread_add_sample (thread, &sample);
}

static void
add_samples (Reader *self, GCancellable *cancellable)
{
  const RsPprof__Profile *file = self->file;
  RsProfile *profile = rs_builder_peek (self->builder);
  RsStringIndex default_name = rs_builder_intern_string (self->builder, "all", -1);

  self->label_keys[0] = rs_builder_intern_string (self->builder, RS_PPROF_THREAD_LABEL, -1);
  self->label_keys[1] = rs_builder_intern_string (self->builder, RS_PPROF_PID_LABEL, -1);
  self->label_keys[2] = rs_builder_intern_string (self->builder, RS_PPROF_TID_LABEL, -1);
  for (gsize i = 0; i < file->n_samples && self->error == NULL; i++)
    if (file->samples[i]->n_values != file->n_measures)
      fail (self, RS_FORMAT_ERROR_CORRUPT,
            _ ("A sample of the pprof file lacks a value, or has one too many"));
    else if (!g_cancellable_set_error_if_cancelled (cancellable, &self->error))
      add_sample (self, file->samples[i], find_thread (self, file->samples[i], default_name));

  profile->meta.flags |= RS_PROFILE_UNTIMED | (self->length_measure != NO_MEASURE ? RS_PROFILE_SUMMED : 0);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      if (self->length_measure == NO_MEASURE)
        rs_import_lay_out_by_weight (profile->threads[i], RS_NS_PER_MS);
      place_amounts (profile->threads[i]);
    }
}

static void
read_profile (Reader *self, GCancellable *cancellable)
{
  const RsPprof__Profile *file = self->file;
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;

  if (file->n_measures == 0)
    {
      fail (self, RS_FORMAT_ERROR_CORRUPT, _ ("The pprof file does not say what its samples measure"));
      return;
    }
  if (file->n_measures > MAX_MEASURES)
    {
      fail (self, RS_FORMAT_ERROR_LIMIT, _ ("The pprof file has more than 1000 sample types"));
      return;
    }
  for (gsize i = 0; i < file->n_strings; i++)
    self->strings[i] =
        rs_builder_intern_string (self->builder, (const char *) file->strings[i].data, file->strings[i].len);
  rs_import_set_source (self->builder, "pprof");
  meta->start_time_ms = (double) MAX (file->start_ns, 0) / RS_NS_PER_MS;
  if (file->period_measure != NULL && g_str_equal (get_text (self, file->period_measure->unit), "nanoseconds")
      && file->period > 0 && file->period <= RS_MAX_TIME)
    meta->interval_ns = file->period;
  index_ids (self);
  make_frames (self);
  choose_measures (self, find_default_measure (self));
  add_named_weights (self, find_default_measure (self));
  add_samples (self, cancellable);
}

gboolean
rs_pprof_read (RsInput *input, RsBuilder *builder, GError **error)
{
  RsPprof__Profile *file = rs_pprof_unpack (input, error);
  Reader self = { .file = file,
                  .builder = builder,
                  .n_frames_left = MIN (input->size * MAX_FRAMES_PER_BYTE, RS_MAX_ROWS) };

  if (file == NULL)
    return FALSE;
  self.strings = g_new (RsStringIndex, file->n_strings);
  self.runs = g_new (FrameRun, file->n_locations);
  self.frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  self.named = g_array_new (FALSE, FALSE, sizeof (NamedMeasure));
  self.mappings = g_hash_table_new (NULL, NULL);
  self.functions = g_hash_table_new (NULL, NULL);
  self.locations = g_hash_table_new (NULL, NULL);
  self.processes = g_hash_table_new (NULL, NULL);

  read_profile (&self, input->options.cancellable);

  g_free (self.strings);
  g_free (self.runs);
  g_array_unref (self.frames);
  g_array_unref (self.named);
  g_hash_table_unref (self.mappings);
  g_hash_table_unref (self.functions);
  g_hash_table_unref (self.locations);
  g_hash_table_unref (self.processes);
  rs_row_index_clear (&self.threads);
  rs_pprof__profile__free_unpacked (file, NULL);
  if (self.error != NULL)
    g_propagate_error (error, self.error);
  return self.error == NULL;
}
