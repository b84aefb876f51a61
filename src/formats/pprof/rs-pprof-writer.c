/* Encoded messages that follow one another merge into one. So each sample, location and function is written
 * as a profile of its own, and nothing large is ever held in memory. */
#include "formats/pprof/rs-pprof.h"

#include <math.h>

#include "formats/io/rs-json-writer.h"
#include "formats/pprof/pprof.pb-c.h"
#include "model/analysis/rs-shown-stacks.h"
#include "model/base/rs-sparse.h"

/* Ids are those of the profile's own rows, plus this. Mapping 1 is for code of no library. */
#define FIRST_ID 1
#define FIRST_LIB_ID 2

/* Where Go and Parca have another name for a weight. */
static const char *const measure_names[RS_N_BUILTIN_WEIGHTS] = {
  [RS_WEIGHT_WAIT] = "delay",
  [RS_WEIGHT_BYTES] = "alloc_space",
  [RS_WEIGHT_RETAINED] = "inuse_space",
  [RS_WEIGHT_PEAK] = "peak_space",
  [RS_WEIGHT_ALLOCATIONS] = "alloc_objects",
};

static const char *const unit_names[] = {
  [RS_UNIT_SAMPLES] = "count", [RS_UNIT_MILLISECONDS] = "nanoseconds", [RS_UNIT_BYTES] = "bytes",
  [RS_UNIT_CALLS] = "count",   [RS_UNIT_NANOSECONDS] = "nanoseconds",  [RS_UNIT_COUNT] = "count",
};

typedef struct
{
  ProtobufCBuffer buffer; /* First, so that the callback can find the rest. */
  RsJsonWriter out;
  const RsProfile *profile;
  const RsStackIndex *shown_stacks; /* What to write for each stack, or NULL for itself. */
  RsWeight *weights;                /* Per measure of the file. */
  int64_t *values;                  /* Room for those of one sample. */
  guint n_weights;

  gint64 n_strings;
  guint32 *strings; /* Per string of the profile: its index in the file, or 0. */
  guint8 *has_location, *has_function, *has_mapping;
  GArray *location_ids;
} Writer;

static void
append_bytes (ProtobufCBuffer *buffer, size_t length, const uint8_t *data)
{
  rs_json_writer_append (&((Writer *) buffer)->out, (const char *) data, length);
}

#define WRITE_PART(self, ...)                                                                                \
  rs_pprof__profile__pack_to_buffer (                                                                        \
      &(RsPprof__Profile){ PROTOBUF_C_MESSAGE_INIT (&rs_pprof__profile__descriptor), __VA_ARGS__ },          \
      &(self)->buffer)

static gint64
write_text (Writer *self, const char *text)
{
  WRITE_PART (self, .n_strings = 1, .strings = &(ProtobufCBinaryData){ strlen (text), (uint8_t *) text });
  return self->n_strings++;
}

static gint64
write_string (Writer *self, RsStringIndex string)
{
  if (string != RS_EMPTY_STRING && self->strings[string] == 0)
    self->strings[string] = write_text (self, rs_profile_get_string (self->profile, string));
  return self->strings[string];
}

/* The mapping is marked as symbolized, so that pprof does not look for the binary. */
static guint64
write_mapping (Writer *self, RsLibIndex lib)
{
  const RsLibTable *libs = &self->profile->libs;
  RsPprof__Mapping mapping = RS_PPROF__MAPPING__INIT;

  mapping.id = lib != RS_NONE ? FIRST_LIB_ID + (guint64) lib : FIRST_ID;
  if (self->has_mapping[mapping.id])
    return mapping.id;
  self->has_mapping[mapping.id] = TRUE;
  if (lib != RS_NONE)
    {
      mapping.path =
          write_string (self, libs->path[lib] != RS_EMPTY_STRING ? libs->path[lib] : libs->name[lib]);
      mapping.build_id = write_string (self, libs->code_id[lib]);
    }
  mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_calls = TRUE;
  WRITE_PART (self, .n_mappings = 1, .mappings = &(RsPprof__Mapping *){ &mapping });
  return mapping.id;
}

static guint64
write_function (Writer *self, RsFuncIndex func)
{
  const RsFuncTable *funcs = &self->profile->funcs;
  RsPprof__Function function = RS_PPROF__FUNCTION__INIT;

  function.id = FIRST_ID + (guint64) func;
  if (self->has_function[func])
    return function.id;
  self->has_function[func] = TRUE;
  function.name = write_string (self, funcs->name[func]);
  function.file = write_string (self, funcs->file[func]);
  function.first_line = funcs->line[func];
  WRITE_PART (self, .n_functions = 1, .functions = &(RsPprof__Function *){ &function });
  return function.id;
}

static guint64
write_location (Writer *self, RsFrameIndex frame)
{
  RsFuncIndex func = self->profile->frames.func[frame];
  RsPprof__Location location = RS_PPROF__LOCATION__INIT;
  RsPprof__Line line = RS_PPROF__LINE__INIT, *lines = &line;

  location.id = FIRST_ID + (guint64) frame;
  if (self->has_location[frame])
    return location.id;
  self->has_location[frame] = TRUE;
  line.function_id = write_function (self, func);
  line.line = self->profile->frames.line[frame];
  location.mapping_id = write_mapping (self, self->profile->funcs.lib[func]);
  location.n_lines = 1;
  location.lines = &lines;
  WRITE_PART (self, .n_locations = 1, .locations = &(RsPprof__Location *){ &location });
  return location.id;
}

static gint64
get_value (const RsStackWeights *weights, RsStackIndex stack)
{
  double value = weights->weight[stack] * (weights->unit == RS_UNIT_MILLISECONDS ? RS_NS_PER_MS : 1);

  return llround (fmax (fmin (value, RS_MAX_TIME), -RS_MAX_TIME));
}

static void
write_sample (Writer *self, RsStackWeights **weights, RsStackIndex stack, RsPprof__Sample sample)
{
  const RsStackTable *stacks = &self->profile->stacks;

  for (guint i = 0; i < self->n_weights; i++)
    self->values[i] = get_value (weights[i], stack);
  if (self->shown_stacks != NULL && (stack = self->shown_stacks[stack]) == RS_NONE)
    return;
  g_array_set_size (self->location_ids, 0);
  for (; stack != RS_NONE; stack = stacks->prefix[stack])
    {
      guint64 id = write_location (self, stacks->frame[stack]);

      g_array_append_val (self->location_ids, id);
    }
  sample.n_values = self->n_weights;
  sample.values = self->values;
  sample.n_location_ids = self->location_ids->len;
  sample.location_ids = (uint64_t *) self->location_ids->data;
  WRITE_PART (self, .n_samples = 1, .samples = &(RsPprof__Sample *){ &sample });
}

static gboolean
is_in_earlier_weights (RsStackWeights **weights, guint n_weights, RsStackIndex stack)
{
  for (guint i = 0; i < n_weights; i++)
    if (rs_stack_weights_has_stack (weights[i], stack))
      return TRUE;
  return FALSE;
}

static void
write_thread (Writer *self, RsThreadIndex index, const RsSaveOptions *options, const gint64 label_keys[3])
{
  RsRange range = rs_save_options_get_range (options);
  const RsThread *thread = self->profile->threads[index];
  RsStringIndex texts[] = { thread->name, self->profile->processes[thread->process]->pid, thread->tid };
  RsPprof__Label labels[G_N_ELEMENTS (texts)], *label_list[G_N_ELEMENTS (texts)];
  RsPprof__Sample sample = RS_PPROF__SAMPLE__INIT;
  g_autofree RsStackWeights **weights = g_new (RsStackWeights *, self->n_weights);

  sample.labels = label_list;
  for (guint i = 0; i < G_N_ELEMENTS (texts); i++)
    if (texts[i] != RS_EMPTY_STRING)
      {
        rs_pprof__label__init (&labels[i]);
        labels[i].key = label_keys[i];
        labels[i].text = write_string (self, texts[i]);
        label_list[sample.n_labels++] = &labels[i];
      }

  for (guint i = 0; i < self->n_weights; i++)
    weights[i] =
        rs_save_options_weigh (options, self->profile, &(RsScope){ &index, 1, range, self->weights[i] });
  for (guint i = 0; i < self->n_weights; i++)
    for (guint32 j = 0; j < weights[i]->n_stacks && !rs_json_writer_failed (&self->out); j++)
      if (!is_in_earlier_weights (weights, i, weights[i]->stacks[j]))
        write_sample (self, weights, weights[i]->stacks[j], sample);
  for (guint i = 0; i < self->n_weights; i++)
    rs_stack_weights_unref (weights[i]);
}

static const char *
get_unit_name (const RsProfile *profile, RsWeight weight)
{
  g_autofree RsThreadIndex *threads = NULL;

  if (weight >= RS_N_BUILTIN_WEIGHTS)
    return rs_named_weight_get_unit_name (profile, weight);
  threads = g_new (RsThreadIndex, profile->n_threads);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    threads[i] = i;
  return unit_names[rs_scope_get_unit (&(RsScope){ threads, profile->n_threads, .weight = weight }, profile)];
}

static const char *
get_measure_name (const RsProfile *profile, RsWeight weight)
{
  return (weight < RS_N_BUILTIN_WEIGHTS ? measure_names[weight] : NULL)
             ?: rs_weight_get_name (profile, weight);
}

/* Writes the weights that a menu would offer, each under one name. */
static void
write_measures (Writer *self, RsWeight chosen)
{
  const RsProfile *profile = self->profile;
  g_autoptr (GArray) weights = rs_profile_list_weights (profile);
  g_autoptr (GHashTable) written = g_hash_table_new (g_str_hash, g_str_equal);
  RsWeight in_samples = rs_profile_find_flagged_weight (profile, RS_NAMED_WEIGHT_IN_SAMPLES);

  chosen = rs_weight_get_builtin (profile,
                                  chosen == RS_WEIGHT_SAMPLES && in_samples != RS_NONE ? in_samples : chosen);
  if (!rs_profile_has_weight (profile, chosen))
    chosen = rs_profile_get_default_weight (profile);
  /* A file must measure something. */
  if (weights->len == 0)
    g_array_append_val (weights, chosen);
  for (guint i = 0; i < weights->len; i++)
    {
      RsWeight weight = g_array_index (weights, RsWeight, i);
      const char *name = get_measure_name (profile, weight);
      RsPprof__Measure measure = RS_PPROF__MEASURE__INIT;

      if (!g_hash_table_add (written, (gpointer) name))
        continue;
      measure.name = write_text (self, name);
      measure.unit = write_text (self, get_unit_name (profile, weight));
      WRITE_PART (self, .n_measures = 1, .measures = &(RsPprof__Measure *){ &measure },
                  .default_measure = weight == chosen ? measure.name : 0);
      self->weights[self->n_weights++] = weight;
    }
}

static void
write_header (Writer *self, RsWeight chosen, RsRange part)
{
  const RsProfile *profile = self->profile;
  RsRange range = rs_ranges_intersect (rs_profile_get_range (profile), part);
  double start_ns = profile->meta.start_time_ms * RS_NS_PER_MS + (double) range.start_ns;
  RsWeight clock = rs_profile_has_weight (profile, RS_WEIGHT_CPU) ? RS_WEIGHT_CPU : RS_WEIGHT_WALL;
  RsPprof__Measure period = RS_PPROF__MEASURE__INIT;

  write_text (self, "");
  write_measures (self, chosen);
  if (rs_profile_has_weight (profile, clock))
    {
      period.name = write_text (self, get_measure_name (profile, clock));
      period.unit = write_text (self, unit_names[RS_UNIT_NANOSECONDS]);
      WRITE_PART (self, .period_measure = &period, .period = profile->meta.interval_ns);
    }
  if (!(profile->meta.flags & RS_PROFILE_UNTIMED))
    WRITE_PART (self, .duration_ns = range.end_ns - range.start_ns,
                .start_ns = profile->meta.start_time_ms > 0 && fabs (start_ns) < (double) G_MAXINT64
                                ? (gint64) start_ns
                                : 0);
}

static gboolean
write_profile (const RsProfile *profile, const RsStackIndex *shown_stacks, GOutputStream *stream,
               const RsSaveOptions *options, GError **error)
{
  g_autofree guint8 *has_location = g_new0 (guint8, profile->frames.rows.length);
  g_autofree guint8 *has_function = g_new0 (guint8, profile->funcs.rows.length);
  g_autofree guint8 *has_mapping = g_new0 (guint8, profile->libs.rows.length + FIRST_LIB_ID);
  g_autoptr (GArray) location_ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autofree RsWeight *weights = g_new (RsWeight, rs_profile_count_weights (profile));
  g_autofree int64_t *values = g_new (int64_t, rs_profile_count_weights (profile));
  Writer self = { .buffer.append = append_bytes,
                  .profile = profile,
                  .shown_stacks = shown_stacks,
                  .weights = weights,
                  .values = values,
                  .strings = rs_sparse_new (guint32, profile->strings.rows.length),
                  .has_location = has_location,
                  .has_function = has_function,
                  .has_mapping = has_mapping,
                  .location_ids = location_ids };
  gint64 label_keys[3];
  gboolean ok;

  rs_json_writer_init (&self.out, stream, options->cancellable);
  write_header (&self, options->weight, rs_save_options_get_range (options));
  label_keys[0] = write_text (&self, RS_PPROF_THREAD_LABEL);
  label_keys[1] = write_text (&self, RS_PPROF_PID_LABEL);
  label_keys[2] = write_text (&self, RS_PPROF_TID_LABEL);
  for (guint32 i = 0; i < rs_save_options_count_threads (options, profile); i++)
    write_thread (&self, rs_save_options_get_thread (options, i), options, label_keys);
  ok = rs_json_writer_finish (&self.out, error);
  rs_json_writer_clear (&self.out);
  rs_sparse_free (self.strings);
  return ok;
}

gboolean
rs_pprof_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options, GError **error)
{
  g_autofree RsStackIndex *shown_stacks = NULL;
  g_autoptr (RsProfile) shown =
      options->paths != NULL ? rs_profile_with_shown_stacks (options->paths, &shown_stacks) : NULL;

  return write_profile (shown ?: profile, shown_stacks, stream, options, error);
}
