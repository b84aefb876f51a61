#include "formats/io/rs-import.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "formats/io/rs-lines.h"
#include "model/markers/rs-marker.h"

/* A median needs no more, and sorting millions would show in the loading time. */
#define MAX_GAPS_PER_THREAD 1024
/* The Firefox Profiler keeps a category in a byte. */
#define MAX_CATEGORIES 200

gboolean
rs_import_fail_too_deep (guint line_number, GError **error)
{
  g_set_error (error, RS_FORMAT_ERROR, RS_FORMAT_ERROR_LIMIT,
               _ ("Line %u: A stack is more than %d frames deep"), line_number, RS_MAX_IMPORTED_DEPTH);
  return FALSE;
}

gboolean
rs_import_reserve (RsJson *json, RsRows *table, const RsTableLayout *layout, guint32 n_rows)
{
  if (!rs_json_failed (json) && !rs_table_try_reserve (table, layout, n_rows))
    rs_json_fail (json, RS_FORMAT_ERROR_LIMIT, _ ("There is not enough memory for a table of %u rows"),
                  n_rows);
  return !rs_json_failed (json);
}

void
rs_import_set_source (RsBuilder *builder, const char *format_name)
{
  RsProfileMeta *meta = &rs_builder_peek (builder)->meta;

  meta->imported_from = rs_builder_intern_string (builder, format_name, -1);
  meta->product = meta->imported_from;
  meta->interval_ns = RS_NS_PER_MS;
}

void
rs_import_begin_property (RsJsonWriter *out)
{
  rs_json_writer_init (out, g_memory_output_stream_new_resizable (), NULL);
}

void
rs_import_end_property (RsBuilder *builder, const char *key, RsJsonWriter *out)
{
  g_autoptr (GMemoryOutputStream) memory = G_MEMORY_OUTPUT_STREAM (out->stream);

  if (rs_json_writer_finish (out, NULL))
    rs_builder_set_property (builder, key, g_memory_output_stream_get_data (memory),
                             g_memory_output_stream_get_data_size (memory));
  rs_json_writer_clear (out);
}

void
rs_import_set_text_property (RsBuilder *builder, const char *key, RsText text)
{
  g_autofree char *valid = g_utf8_make_valid (text.data, text.length);
  RsJsonWriter out;

  rs_import_begin_property (&out);
  rs_json_write_string (&out, valid);
  rs_import_end_property (builder, key, &out);
}

RsThread *
rs_import_add_lone_thread (RsBuilder *builder, const char *name)
{
  RsStringIndex text = rs_builder_intern_string (builder, name, -1);
  RsProcessIndex process = rs_builder_add_process (builder, RS_EMPTY_STRING, text);
  RsThread *thread =
      rs_builder_get_thread (builder, rs_builder_add_thread (builder, process, RS_EMPTY_STRING, text));

  thread->flags |= RS_THREAD_MAIN;
  return thread;
}

RsLibIndex
rs_import_intern_lib (RsBuilder *builder, RsText path, RsStringIndex build_id)
{
  const char *slash = memrchr (path.data, '/', path.length);
  RsText name = slash != NULL ? rs_text_between (slash + 1, rs_text_end (path)) : path;
  RsLib lib = { .code_id = build_id };

  lib.name = lib.debug_name = rs_builder_intern_string (builder, name.data, name.length);
  lib.path = lib.debug_path = rs_builder_intern_string (builder, path.data, path.length);
  return rs_builder_intern_lib (builder, &lib);
}

RsCategoryIndex
rs_import_intern_category (RsBuilder *builder, RsStringIndex name)
{
  static const RsColor colors[] = { RS_COLOR_BLUE,    RS_COLOR_GREEN, RS_COLOR_PURPLE,   RS_COLOR_LIGHTBLUE,
                                    RS_COLOR_MAGENTA, RS_COLOR_BROWN, RS_COLOR_LIGHTRED, RS_COLOR_ORANGE };
  const RsProfile *profile = rs_builder_peek (builder);
  guint32 n_known = profile->categories.rows.length;
  g_autofree char *text = NULL;

  for (RsCategoryIndex category = 0; category < n_known; category++)
    if (profile->categories.name[category] == name)
      return category;
  if (name == RS_EMPTY_STRING || n_known > MAX_CATEGORIES)
    return RS_CATEGORY_OTHER;
  text = g_strdup (rs_profile_get_string (profile, name));
  return rs_builder_intern_category (builder, text, colors[(n_known - 1) % G_N_ELEMENTS (colors)]);
}

RsProcessIndex
rs_import_find_process (RsBuilder *builder, GHashTable *processes, RsStringIndex pid)
{
  gpointer index;

  if (!g_hash_table_lookup_extended (processes, GUINT_TO_POINTER (pid), NULL, &index))
    {
      index = GUINT_TO_POINTER (rs_builder_add_process (builder, pid, RS_EMPTY_STRING));
      g_hash_table_insert (processes, GUINT_TO_POINTER (pid), index);
    }
  return GPOINTER_TO_UINT (index);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return RS_COMPARE (*(const gint64 *) a, *(const gint64 *) b);
}

static void
collect_gaps (const RsSampleTable *samples, GArray *gaps)
{
  guint32 stride = samples->rows.length / MAX_GAPS_PER_THREAD + 1;
  guint32 previous = RS_NONE;
  guint32 next_wanted = 0;

  for (guint32 i = 0; i < samples->rows.length; i++)
    {
      if (samples->wall_ns[i] == 0)
        continue;
      if (previous != RS_NONE && i >= next_wanted && samples->time_ns[i] > samples->time_ns[previous])
        {
          gint64 gap_ns = MIN (samples->time_ns[i] - samples->time_ns[previous], RS_MAX_TIME);

          g_array_append_val (gaps, gap_ns);
          next_wanted = i + stride;
        }
      previous = i;
    }
}

static gint64
estimate_interval (const RsProfile *profile)
{
  g_autoptr (GArray) gaps = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    collect_gaps (&profile->threads[i]->samples, gaps);
  g_array_sort (gaps, compare_times);
  return gaps->len > 0 ? g_array_index (gaps, gint64, (gaps->len - 1) / 2) : RS_NS_PER_MS;
}

static void
set_unknown_lengths (RsSampleTable *samples, gint64 interval_ns)
{
  gint64 next_ns = RS_MAX_TIME;

  for (guint32 i = samples->rows.length; i-- > 0;)
    {
      if (samples->wall_ns[i] == 0)
        continue;
      if (samples->wall_ns[i] == RS_UNKNOWN_LENGTH)
        samples->wall_ns[i] = samples->cpu_ns[i] = MIN (interval_ns, next_ns - samples->time_ns[i]);
      next_ns = samples->time_ns[i];
    }
}

void
rs_import_settle_samples (RsProfile *profile, gint64 interval_ns)
{
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      RsSampleTable *samples = &profile->threads[i]->samples;

      rs_table_sort (&samples->rows, &rs_sample_layout, samples->time_ns);
    }
  profile->meta.interval_ns = interval_ns > 0 ? interval_ns : estimate_interval (profile);
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    set_unknown_lengths (&profile->threads[i]->samples, profile->meta.interval_ns);
}

void
rs_import_lay_out_by_weight (RsThread *thread, gint64 ns_per_weight)
{
  RsSampleTable *samples = &thread->samples;
  double total = 0;
  double scale;
  gint64 time_ns = 0;

  thread->flags |= RS_THREAD_LACKS_CPU | RS_THREAD_LACKS_WALL;
  for (guint32 i = 0; i < samples->rows.length; i++)
    total += fabs (samples->weight[i]);
  scale = MIN ((double) ns_per_weight, (double) RS_MAX_TIME / 2 / MAX (total, 1));

  for (guint32 i = 0; i < samples->rows.length; i++)
    {
      samples->time_ns[i] = time_ns;
      samples->wall_ns[i] = samples->cpu_ns[i] = (gint64) (fabs (samples->weight[i]) * scale + 0.5);
      time_ns += samples->wall_ns[i];
    }
}
