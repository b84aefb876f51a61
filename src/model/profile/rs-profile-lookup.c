/* Small questions about a profile's tables. */
#include "model/profile/rs-profile.h"

#include <string.h>

/* The first of @length ascending values that is at least @value. */
static guint32
lower_bound (const guint32 *values, guint32 length, guint32 value)
{
  guint32 low = 0, high = length;

  while (low < high)
    {
      guint32 middle = low + (high - low) / 2;

      if (values[middle] < value)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

guint32
rs_profile_count_rows (const RsProfile *self, RsColumnKind kind)
{
  const guint32 lengths[] = {
    [RS_COLUMN_STRING] = self->strings.rows.length,
    [RS_COLUMN_CATEGORY] = self->categories.rows.length,
    [RS_COLUMN_SUBCATEGORY] = self->subcategories.rows.length,
    [RS_COLUMN_LIB] = self->libs.rows.length,
    [RS_COLUMN_FUNC] = self->funcs.rows.length,
    [RS_COLUMN_FRAME] = self->frames.rows.length,
    [RS_COLUMN_STACK] = self->stacks.rows.length,
    [RS_COLUMN_SCHEMA] = self->schemas.rows.length,
    [RS_COLUMN_PROCESS] = self->n_processes,
    [RS_COLUMN_THREAD] = self->n_threads,
    [RS_COLUMN_WEIGHT] = self->named_weights.rows.length,
  };

  return lengths[kind];
}

RsStringIndex
rs_profile_find_string (const RsProfile *self, const char *text)
{
  gsize length = strlen (text);

  for (RsStringIndex i = 0; i < self->strings.rows.length; i++)
    if (rs_profile_get_string_length (self, i) == length
        && memcmp (rs_profile_get_string (self, i), text, length) == 0)
      return i;
  return RS_NONE;
}

const char *
rs_profile_get_property (const RsProfile *self, const char *key)
{
  for (guint32 i = self->properties.rows.length; i-- > 0;)
    if (g_str_equal (rs_profile_get_string (self, self->properties.key[i]), key))
      return rs_profile_get_string (self, self->properties.json[i]);
  return NULL;
}

guint32
rs_profile_get_schema_fields (const RsProfile *self, RsSchemaIndex schema, guint32 *out_first)
{
  const RsSchemaFieldTable *fields = &self->schema_fields;

  *out_first = lower_bound (fields->schema, fields->rows.length, schema);
  if (schema == RS_NONE)
    return 0;
  return lower_bound (fields->schema, fields->rows.length, schema + 1) - *out_first;
}

guint32
rs_thread_find_marker_field (const RsThread *thread, guint32 marker, RsStringIndex key)
{
  guint32 first = thread->markers.first_field[marker];

  for (guint32 i = first; i < first + thread->markers.n_fields[marker]; i++)
    if (thread->fields.key[i] == key)
      return i;
  return RS_NONE;
}

guint32
rs_span_level_find_note (const RsSpanLevel *level, guint32 span)
{
  guint32 note = lower_bound (level->notes.span, level->notes.rows.length, span);

  return note < level->notes.rows.length && level->notes.span[note] == span ? note : RS_NONE;
}

guint32
rs_span_level_find (const RsSpanLevel *level, gint64 time_ns)
{
  guint32 span = rs_times_lower_bound (level->spans.start_ns, level->spans.rows.length, time_ns);

  return span > 0 && rs_span_level_get_end (level, span - 1) > time_ns ? span - 1 : span;
}

static void
include (RsRange *range, gint64 start_ns, gint64 end_ns)
{
  range->start_ns = MIN (range->start_ns, start_ns);
  range->end_ns = MAX (range->end_ns, end_ns);
}

static void
include_instants (RsRange *range, const gint64 *times_ns, guint32 length)
{
  if (length > 0)
    include (range, times_ns[0], times_ns[length - 1] + 1);
}

static void
include_thread (RsRange *range, const RsThread *thread, gboolean with_markers)
{
  const RsSampleTable *samples = &thread->samples;

  if (samples->rows.length > 0)
    {
      guint32 last = samples->rows.length - 1;

      include (range, samples->time_ns[0], samples->time_ns[last] + MAX (samples->wall_ns[last], 1));
    }
  for (guint32 i = 0; with_markers && i < thread->markers.rows.length; i++)
    include (range, thread->markers.start_ns[i],
             MAX (thread->markers.end_ns[i], thread->markers.start_ns[i] + 1));
  for (guint32 depth = 0; depth < thread->n_levels; depth++)
    {
      const RsSpanLevel *level = &thread->levels[depth];
      guint32 length = level->spans.rows.length;

      include_instants (range, level->spans.start_ns, length);
      if (length > 0)
        include (range, level->spans.start_ns[0], rs_span_level_get_end (level, length - 1));
    }
  include_instants (range, thread->allocations.time_ns, thread->allocations.rows.length);
  include_instants (range, thread->amounts.time_ns, thread->amounts.rows.length);
  if (thread->waits.rows.length > 0)
    include (range, thread->waits.start_ns[0], thread->waits.end_ns[thread->waits.rows.length - 1]);
  include_instants (range, thread->syscalls.time_ns, thread->syscalls.rows.length);
}

static gpointer
derive_range (const RsProfile *self, guint32 unused)
{
  RsRange range = { G_MAXINT64, G_MININT64 };

  if (self->meta.start_ns == RS_NO_TIME || self->meta.end_ns == RS_NO_TIME)
    {
      /* Firefox keeps markers from long before its samples; they would squeeze those into a corner. */
      for (guint32 i = 0; i < self->n_threads; i++)
        {
          const RsThread *thread = self->threads[i];

          include_thread (&range, thread, thread->samples.rows.length == 0 || thread->n_levels > 0);
        }
      if (range.start_ns > range.end_ns)
        for (guint32 i = 0; i < self->n_counters; i++)
          include_instants (&range, self->counters[i]->samples.time_ns,
                            self->counters[i]->samples.rows.length);
      if (range.start_ns > range.end_ns)
        range = (RsRange){ 0, 0 };
    }
  if (self->meta.start_ns != RS_NO_TIME)
    range.start_ns = self->meta.start_ns;
  if (self->meta.end_ns != RS_NO_TIME)
    range.end_ns = self->meta.end_ns;
  if (range.end_ns <= range.start_ns)
    range.end_ns = range.start_ns + RS_NS_PER_MS;
  return g_memdup2 (&range, sizeof range);
}

RsRange
rs_profile_get_range (const RsProfile *self)
{
  return *(const RsRange *) rs_profile_derive (self, derive_range, 0, g_free);
}

gboolean
rs_range_holds_life (RsRange range, const RsProfile *profile, gint64 start_ns, gint64 end_ns)
{
  RsRange whole = rs_profile_get_range (profile);

  return range.start_ns <= MAX (start_ns, whole.start_ns)
         && range.end_ns >= (end_ns != RS_NO_TIME ? MIN (end_ns, whole.end_ns) : whole.end_ns);
}

RsThreadIndex *
rs_profile_list_threads (const RsProfile *self)
{
  RsThreadIndex *threads = g_new (RsThreadIndex, self->n_threads);

  for (RsThreadIndex i = 0; i < self->n_threads; i++)
    threads[i] = i;
  return threads;
}

static gpointer
derive_stack_categories (const RsProfile *self, guint32 unused)
{
  RsCategoryIndex *categories = g_new (RsCategoryIndex, self->stacks.rows.length);

  for (RsStackIndex i = 0; i < self->stacks.rows.length; i++)
    {
      RsStackIndex prefix = self->stacks.prefix[i];
      RsFrameIndex frame = self->stacks.frame[i];

      categories[i] = self->frames.category[frame];
      /* An interpreter works for the script. */
      if (categories[i] == RS_NONE
          || (prefix != RS_NONE && (self->funcs.flags[self->frames.func[frame]] & RS_FUNC_INTERPRETER)))
        categories[i] = prefix == RS_NONE ? RS_CATEGORY_OTHER : categories[prefix];
    }
  return categories;
}

const RsCategoryIndex *
rs_profile_get_stack_categories (const RsProfile *self)
{
  return rs_profile_derive (self, derive_stack_categories, 0, g_free);
}

gboolean
rs_profile_has_funcs (const RsProfile *self, RsFuncFlags flag)
{
  for (RsFuncIndex i = 0; i < self->funcs.rows.length; i++)
    if (self->funcs.flags[i] & flag)
      return TRUE;
  return FALSE;
}

guint64
rs_thread_count_samples (const RsThread *thread)
{
  guint64 count = 0;

  for (guint32 row = 0; row < thread->samples.rows.length; row++)
    count += thread->samples.count[row];
  return count;
}
