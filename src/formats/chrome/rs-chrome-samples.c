/* A trace's counters, and its samples of both kinds: V8 profiles, and those that name one of "stackFrames".
 */
#include "formats/chrome/rs-chrome-private.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/chrome/rs-v8-profile.h"
#include "formats/io/rs-gauge.h"
#include "formats/io/rs-import.h"
#include "model/markers/rs-marker.h"

/* In StackFrame.stack. */
#define UNVISITED RS_NONE
#define VISITING (RS_NONE - 1)

typedef struct
{
  RsStringIndex pid, name, id, series;
} CounterKey;

typedef struct
{
  RsStringIndex pid, id;
  gint64 time_ns;
  RsThread *thread;
  const char *args;
  gboolean is_chunk; /* If not, the event begins a profile. */
} V8Part;

typedef struct
{
  RsStringIndex parent_id;
  RsFrameIndex frame;
  RsStackIndex stack;
} StackFrame;

typedef struct
{
  RsThread *thread;
  gint64 time_ns;
  RsStringIndex frame_id;
  double weight;
} FrameSample;

struct RsChromeSamples
{
  GArray *counter_keys; /* CounterKey, in the order of the profile's counters. */
  RsRowIndex counter_index;
  GArray *v8_parts;
  GArray *frame_samples;
  GHashTable *stack_frames; /* The string of an id, to a StackFrame. */
};

RsChromeSamples *
rs_chrome_samples_new (void)
{
  RsChromeSamples *samples = g_new0 (RsChromeSamples, 1);

  samples->counter_keys = g_array_new (FALSE, FALSE, sizeof (CounterKey));
  samples->v8_parts = g_array_new (FALSE, FALSE, sizeof (V8Part));
  samples->frame_samples = g_array_new (FALSE, FALSE, sizeof (FrameSample));
  samples->stack_frames = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return samples;
}

void
rs_chrome_samples_free (RsChromeSamples *samples)
{
  g_array_unref (samples->counter_keys);
  rs_row_index_clear (&samples->counter_index);
  g_array_unref (samples->v8_parts);
  g_array_unref (samples->frame_samples);
  g_hash_table_unref (samples->stack_frames);
  g_free (samples);
}

/* ---- Counters ---- */

static gboolean
is_counter (gconstpointer key, guint32 row, gconstpointer table)
{
  return memcmp (key, &g_array_index ((const GArray *) table, CounterKey, row), sizeof (CounterKey)) == 0;
}

/* "NAME[ID] SERIES", without the parts that are empty or redundant. */
static RsStringIndex
name_counter (RsBuilder *builder, const CounterKey *key)
{
  const RsProfile *profile = rs_builder_peek (builder);
  const char *series = rs_profile_get_string (profile, key->series);
  g_autoptr (GString) name = g_string_new (rs_profile_get_string (profile, key->name));

  if (key->id != RS_EMPTY_STRING)
    g_string_append_printf (name, "[%s]", rs_profile_get_string (profile, key->id));
  if (name->len == 0 || (key->series != key->name && *series != '\0' && strcmp (series, "value") != 0))
    g_string_append_printf (name, name->len > 0 ? " %s" : "%s", series);
  return rs_builder_intern_string (builder, name->str, name->len);
}

static RsCounter *
find_counter (RsChrome *self, const RsChromeEvent *event, RsStringIndex series)
{
  RsChromeSamples *samples = self->samples;
  CounterKey key = { event->track->pid, event->name, event->id, series };
  guint32 hash = rs_hash_add (rs_hash_pair (key.pid, key.name), rs_hash_pair (key.id, key.series));
  RsRowSlot *slot =
      rs_row_index_find (&samples->counter_index, hash, is_counter, &key, samples->counter_keys);

  if (slot->row == RS_NONE)
    {
      RsCounter *counter = rs_builder_add_counter (self->builder, event->track->thread->process,
                                                   name_counter (self->builder, &key));

      counter->category = rs_builder_peek (self->builder)->categories.name[event->category];
      counter->flags = RS_COUNTER_ACCUMULATED;
      rs_row_index_fill (&samples->counter_index, slot, hash, samples->counter_keys->len);
      g_array_append_val (samples->counter_keys, key);
    }
  return rs_builder_peek (self->builder)->counters[slot->row];
}

static double
get_counter_value (const RsProfile *profile, const RsFieldTable *fields, guint32 row)
{
  const char *text;
  char *end;
  double value;

  if (fields->kind[row] != RS_VALUE_STRING)
    return rs_field_get_number (fields, row);
  text = rs_profile_get_string (profile, fields->value[row].string);
  value = g_ascii_strtod (text, &end);
  return end > text && *end == '\0' ? value : NAN;
}

void
rs_chrome_add_counters (RsChrome *self, const RsChromeEvent *event)
{
  RsFieldTable *fields = &event->track->thread->fields;
  RsChromeArgs args = rs_chrome_read_args (self, event);

  for (guint32 row = args.first; row < args.first + args.length; row++)
    {
      double value = get_counter_value (rs_builder_peek (self->builder), fields, row);

      if (fabs (value) <= RS_MAX_IMPORTED_WEIGHT)
        rs_counter_add_sample (find_counter (self, event, fields->key[row]), event->time_ns, value, 0);
    }
  fields->rows.length -= args.length;
}

/* ---- V8 profiles ---- */

gboolean
rs_chrome_add_v8_part (RsChrome *self, const RsChromeEvent *event)
{
  const char *name = rs_profile_get_string (rs_builder_peek (self->builder), event->name);
  V8Part part = { event->track->pid, event->id, event->time_ns, event->track->thread, event->args };

  part.is_chunk = strcmp (name, "ProfileChunk") == 0;
  if (event->phase == 'P' ? !part.is_chunk && strcmp (name, "Profile") != 0
                          : strcmp (name, "CpuProfile") != 0 || event->args == NULL)
    return FALSE;
  g_array_append_val (self->samples->v8_parts, part);
  return TRUE;
}

static gboolean
is_same_profile (const V8Part *a, const V8Part *b)
{
  return a->pid == b->pid && a->id == b->id;
}

static int
compare_parts (gconstpointer a, gconstpointer b)
{
  const V8Part *left = a, *right = b;

  if (!is_same_profile (left, right))
    return left->pid != right->pid ? RS_COMPARE (left->pid, right->pid) : RS_COMPARE (left->id, right->id);
  if (left->time_ns != right->time_ns)
    return RS_COMPARE (left->time_ns, right->time_ns);
  return RS_COMPARE (left->is_chunk, right->is_chunk);
}

/* Chunks are written by V8's sampling thread. They belong to the thread of the event that began the profile.
 */
static gboolean
read_v8_profile (RsChrome *self, const V8Part *parts, guint n_parts, guint *n_orphans, GError **error)
{
  g_autoptr (RsV8Profile) profile = rs_v8_profile_new (self->builder, parts->time_ns);
  g_auto (RsJson) json = { 0 };

  rs_json_init (&json, self->input->data, self->input->size);
  for (guint i = 0; i < n_parts; i++)
    if (parts[i].args != NULL)
      {
        rs_json_seek (&json, parts[i].args);
        rs_v8_profile_read (profile, &json);
      }
  return rs_json_check (&json, error) && rs_v8_profile_finish (profile, parts->thread, n_orphans, error);
}

static gboolean
finish_v8_profiles (RsChrome *self, guint *n_orphans, GError **error)
{
  GArray *array = self->samples->v8_parts;
  const V8Part *parts = (const V8Part *) array->data;

  g_array_sort (array, compare_parts);
  for (guint first = 0, end; first < array->len; first = end)
    {
      for (end = first + 1;
           end < array->len && parts[end].is_chunk && is_same_profile (&parts[first], &parts[end]);)
        end++;
      if (!read_v8_profile (self, &parts[first], end - first, n_orphans, error))
        return FALSE;
    }
  return TRUE;
}

/* ---- Stack frames ---- */

void
rs_chrome_add_sample (RsChrome *self, const RsChromeEvent *event)
{
  FrameSample sample = { event->track->thread, event->time_ns, event->stack_frame, event->weight };

  g_array_append_val (self->samples->frame_samples, sample);
}

static StackFrame *
read_stack_frame (RsChrome *self)
{
  RsJson *json = &self->json;
  StackFrame *stack_frame = g_new0 (StackFrame, 1);
  RsFunc func = RS_FUNC_INIT (RS_EMPTY_STRING);
  RsFrame frame;
  RsText key;

  rs_json_enter_object (json);
  while (rs_json_next_member (json, &key))
    if (rs_text_is (key, "name"))
      func.name = rs_json_read_interned (json, self->builder);
    else if (rs_text_is (key, "parent"))
      stack_frame->parent_id = rs_json_read_interned (json, self->builder);
    else
      rs_json_skip (json);
  frame = RS_FRAME_INIT (rs_builder_intern_func (self->builder, &func));
  stack_frame->frame = rs_builder_intern_frame (self->builder, &frame);
  stack_frame->stack = UNVISITED;
  return stack_frame;
}

void
rs_chrome_read_stack_frames (RsChrome *self)
{
  RsText key;

  rs_json_enter_object (&self->json);
  while (rs_json_next_member (&self->json, &key))
    {
      RsStringIndex id = rs_builder_intern_string (self->builder, key.data, key.length);

      g_hash_table_insert (self->samples->stack_frames, GUINT_TO_POINTER (id), read_stack_frame (self));
    }
}

static StackFrame *
find_stack_frame (RsChrome *self, RsStringIndex id)
{
  return id != RS_EMPTY_STRING ? g_hash_table_lookup (self->samples->stack_frames, GUINT_TO_POINTER (id))
                               : NULL;
}

/* RS_NONE if there is no such frame, and VISITING if its callers form a cycle. */
static RsStackIndex
find_stack (RsChrome *self, RsStringIndex id, GPtrArray *pending)
{
  StackFrame *frame = find_stack_frame (self, id);
  RsStackIndex stack;

  for (; frame != NULL && frame->stack == UNVISITED; frame = find_stack_frame (self, frame->parent_id))
    {
      frame->stack = VISITING;
      g_ptr_array_add (pending, frame);
    }
  stack = frame != NULL ? frame->stack : RS_NONE;
  while (pending->len > 0 && stack != VISITING)
    {
      frame = g_ptr_array_steal_index_fast (pending, pending->len - 1);
      stack = frame->stack = rs_builder_intern_stack (self->builder, stack, frame->frame);
    }
  return stack;
}

static gboolean
finish_frame_samples (RsChrome *self, guint *n_orphans, GError **error)
{
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  GArray *samples = self->samples->frame_samples;

  for (guint i = 0; i < samples->len; i++)
    {
      const FrameSample *sample = &g_array_index (samples, FrameSample, i);
      RsStackIndex stack = find_stack (self, sample->frame_id, pending);

      if (stack == VISITING)
        {
          g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_CORRUPT,
                       _ ("The callers of stack frame %.40s form a cycle"),
                       rs_profile_get_string (rs_builder_peek (self->builder), sample->frame_id));
          return FALSE;
        }
      *n_orphans += stack == RS_NONE;
      sample->thread->flags |= RS_THREAD_LACKS_CPU;
      rs_thread_add_sample (sample->thread, &(RsSample){ sample->time_ns, stack, RS_UNKNOWN_LENGTH,
                                                         .weight = sample->weight, .count = 1 });
    }
  return TRUE;
}

gboolean
rs_chrome_finish_samples (RsChrome *self, GError **error)
{
  guint n_orphans = 0;

  rs_gauges_finish (self->builder);
  if (!finish_v8_profiles (self, &n_orphans, error) || !finish_frame_samples (self, &n_orphans, error))
    return FALSE;
  rs_import_settle_samples (rs_builder_peek (self->builder), 0);
  if (n_orphans > 0)
    rs_builder_add_plural_warning (self->builder, "%u sample names a stack that the trace does not have.",
                                   "%u samples name stacks that the trace does not have.", n_orphans,
                                   n_orphans);
  return TRUE;
}
