/* What the readers of other tools' formats share. */
#pragma once

#include "formats/io/rs-json-writer.h"
#include "formats/io/rs-json.h"

G_BEGIN_DECLS

/* No count or weight in a file may be larger. Sums of them stay finite. */
#define RS_MAX_IMPORTED_WEIGHT 1e30
/* Frames in one stack: more than the 8 MB that Ringside records can hold. */
#define RS_MAX_IMPORTED_DEPTH 1000000

/* The number of samples in a row that a file says is @weight samples. */
static inline guint32
rs_import_count_samples (double weight)
{
  double size = ABS (weight);

  return size == 0 ? 0 : (guint32) CLAMP (size + 0.5, 1, G_MAXUINT32);
}

/* Returns FALSE. */
gboolean rs_import_fail_too_deep (guint line_number, GError **error);

/* Of an array of guint32 that is cleared as it grows, as a map from strings or stacks. */
static inline guint32 *
rs_import_get_cell (GArray *cells, guint32 index)
{
  if (G_UNLIKELY (index >= cells->len))
    g_array_set_size (cells, index + index / 2 + 1);
  return &g_array_index (cells, guint32, index);
}

/* As rs_table_reserve (), but without the memory reading fails, not the program. */
gboolean rs_import_reserve (RsJson *json, RsRows *table, const RsTableLayout *layout, guint32 n_rows);

/* Says which format the profile comes from. */
void rs_import_set_source (RsBuilder *builder, const char *format_name);
/* Sets a property to the JSON that is written between these two calls. */
void rs_import_begin_property (RsJsonWriter *out);
void rs_import_end_property (RsBuilder *builder, const char *key, RsJsonWriter *out);
/* Sets a property to a string. */
void rs_import_set_text_property (RsBuilder *builder, const char *key, RsText text);
/* For a format without threads: a thread with no id, in a process of its own. */
RsThread *rs_import_add_lone_thread (RsBuilder *builder, const char *name);
/* A library that is known only by its path. */
RsLibIndex rs_import_intern_lib (RsBuilder *builder, RsText path, RsStringIndex build_id);
/* The category of that name, with the next colour if it is new. Other for no name, and after the 200th. */
RsCategoryIndex rs_import_intern_category (RsBuilder *builder, RsStringIndex name);

/* @processes remembers them, by the string of the pid. */
RsProcessIndex rs_import_find_process (RsBuilder *builder, GHashTable *processes, RsStringIndex pid);

/* As a sample's wall_ns, until rs_import_settle_samples (). */
#define RS_UNKNOWN_LENGTH (-1)

/* Sorts the samples and sets the interval; if @interval_ns is 0, to the median time between two. A sample of
 * unknown length then runs for the interval, or until the next if that comes sooner. Samples without length
 * count for neither. */
void rs_import_settle_samples (RsProfile *profile, gint64 interval_ns);
/* For a format without times: lays the samples end to end, each as long as it is heavy. The thread then
 * lacks CPU and wall time. */
void rs_import_lay_out_by_weight (RsThread *thread, gint64 ns_per_weight);

G_END_DECLS
