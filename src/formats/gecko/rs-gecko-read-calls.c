/* Firefox's execution tracing takes a sample at each entry and exit, so a stack holds until the next sample.
 * This turns such samples into spans, with the arguments of each call as its fields. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"
#include "formats/gecko/rs-gecko-values.h"

/* In place of an offset. */
#define ARGUMENTS_EXPIRED (-1)
/* In a true trace each sample changes one frame. Samples that leap between deep stacks are something else. */
#define MAX_STEPS_PER_SAMPLE 64

typedef struct
{
  RsStackIndex stack;
  RsStackIndex sampled; /* Where the latest sample had it: its line or tier may have changed. */
  gint64 start_ns;
  guint32 first_field, n_fields;
} Call;

typedef struct
{
  RsGeckoReader *reader;
  RsThread *thread;
  RsTracedValues *values;
  GArray *open; /* Call, outermost first. */
  GArray *path;
  GHashTable *depth_of_sampled; /* Counting from 1. */
} Tracer;

static Call *
get_call (const Tracer *self, guint depth)
{
  return &g_array_index (self->open, Call, depth);
}

static void
close_calls (Tracer *self, guint depth, gint64 time_ns, RsSpanFlags flags)
{
  for (; self->open->len > depth; g_array_set_size (self->open, self->open->len - 1))
    {
      const Call *call = get_call (self, self->open->len - 1);
      RsSpanLevel *level = rs_thread_ensure_level (self->thread, self->open->len - 1);

      rs_span_level_add (level, call->start_ns, time_ns, call->stack);
      if (flags != 0 || call->n_fields > 0)
        rs_span_level_add_note (level, call->first_field, call->n_fields, flags);
    }
}

static void
open_call (Tracer *self, RsStackIndex sampled, gint64 time_ns)
{
  const RsStackTable *stacks = &self->reader->profile->stacks;
  RsStackIndex caller = self->open->len > 0 ? get_call (self, self->open->len - 1)->stack : RS_NONE;
  Call call = { sampled, sampled, time_ns };

  if (stacks->prefix[sampled] != caller)
    call.stack = rs_builder_intern_stack (self->reader->builder, caller, stacks->frame[sampled]);
  g_array_append_val (self->open, call);
}

static void
add_arguments (Tracer *self, Call *call, gint64 offset)
{
  RsBuilder *builder = self->reader->builder;
  RsStringIndex texts[RS_TRACED_MAX_ARGUMENTS];

  call->first_field = self->thread->fields.rows.length;
  if (offset == ARGUMENTS_EXPIRED)
    texts[call->n_fields++] = rs_builder_intern_string (builder, "<expired>", -1);
  else if (offset >= 0)
    call->n_fields = rs_traced_values_print (self->values, offset, builder, texts);
  for (guint i = 0; i < call->n_fields; i++)
    rs_thread_add_field (self->thread, rs_builder_intern_printf (builder, "arg%u", i + 1), RS_VALUE_STRING,
                         (RsValue){ .string = texts[i] });
}

/* Fills the path with the frames of @stack that the open calls do not have as they are, innermost first, and
 * returns how many they do have. */
static guint
find_changes (Tracer *self, RsStackIndex stack, gboolean is_entry)
{
  g_array_set_size (self->path, 0);
  for (; stack != RS_NONE; stack = self->reader->profile->stacks.prefix[stack], is_entry = FALSE)
    {
      guint depth = GPOINTER_TO_UINT (g_hash_table_lookup (self->depth_of_sampled, GUINT_TO_POINTER (stack)));

      if (!is_entry && depth > 0 && depth <= self->open->len && get_call (self, depth - 1)->sampled == stack)
        return depth;
      g_array_append_val (self->path, stack);
    }
  return 0;
}

static void
follow_sample (Tracer *self, RsStackIndex stack, gint64 time_ns, gint64 arguments)
{
  const RsProfile *profile = self->reader->profile;
  gboolean is_entry = arguments != RS_CELL_NULL && stack != RS_NONE;
  guint depth = find_changes (self, stack, is_entry);

  for (guint i = self->path->len; i-- > 0; depth++)
    {
      RsStackIndex sampled = g_array_index (self->path, RsStackIndex, i);

      if (depth == self->open->len || (i == 0 && is_entry)
          || rs_profile_get_stack_func (profile, sampled)
                 != rs_profile_get_stack_func (profile, get_call (self, depth)->stack))
        {
          close_calls (self, depth, time_ns, 0);
          open_call (self, sampled, time_ns);
        }
      get_call (self, depth)->sampled = sampled;
      g_hash_table_insert (self->depth_of_sampled, GUINT_TO_POINTER (sampled), GUINT_TO_POINTER (depth + 1));
    }
  close_calls (self, depth, time_ns, 0);
  if (is_entry)
    add_arguments (self, get_call (self, depth - 1), arguments);
}

static void
follow_samples (Tracer *self)
{
  RsGeckoReader *reader = self->reader;
  const RsSampleTable *samples = &self->thread->samples;
  gint64 steps_left = (gint64) samples->rows.length * MAX_STEPS_PER_SAMPLE + reader->names.stacks.length;
  gint64 time_ns = samples->time_ns[0];

  for (guint32 row = 0; row < samples->rows.length && steps_left >= 0; row++, steps_left -= self->path->len)
    {
      gint64 next_ns = samples->time_ns[MIN (row + 1, samples->rows.length - 1)];

      time_ns = MAX (time_ns, samples->time_ns[row]);
      samples->wall_ns[row] = samples->cpu_ns[row] = CLAMP (next_ns - time_ns, 0, RS_MAX_TIME);
      follow_sample (self, samples->stack[row], time_ns, rs_gecko_get_arguments (reader, row));
    }
  if (steps_left < 0)
    rs_builder_add_warning (reader->builder,
                            N_ ("Some traced calls are left out, as their stacks do not follow each other."));
  close_calls (self, 0, time_ns, RS_SPAN_UNENDED);
}

void
rs_gecko_add_calls (RsGeckoReader *self, RsThread *thread, const char *buffer, const char *shapes)
{
  g_autoptr (RsTracedValues) values = rs_traced_values_new ();
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (Call));
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (RsStackIndex));
  g_autoptr (GHashTable) depth_of_sampled = g_hash_table_new (NULL, NULL);

  if (buffer != NULL)
    {
      rs_json_seek (self->json, buffer);
      rs_traced_values_read_buffer (values, self->json);
    }
  if (shapes != NULL)
    {
      rs_json_seek (self->json, shapes);
      rs_traced_values_read_shapes (values, self->json);
    }
  follow_samples (&(Tracer){ self, thread, values, open, path, depth_of_sampled });
}
