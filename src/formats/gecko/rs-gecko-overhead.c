/* `profilerOverhead`: what sampling cost Firefox. Ringside does not show it. It is kept as a property for
 * each process, in the processed form, whose times are milliseconds; the raw form has microseconds. */
#include "formats/gecko/rs-gecko-reader.h"
#include "formats/gecko/rs-gecko-writer.h"

enum
{
  TIME,
  N_COLUMNS = 5
};

static const RsCellColumn columns[N_COLUMNS + 1] = {
  { "time", RS_CELL_REAL },     { "locking", RS_CELL_REAL }, { "expiredMarkerCleaning", RS_CELL_REAL },
  { "counters", RS_CELL_REAL }, { "threads", RS_CELL_REAL },
};

typedef struct
{
  RsCellTable samples;
  RsText statistics;
  gint64 thread;
} Overhead;

static void
overhead_clear (Overhead *self)
{
  rs_cell_table_clear (&self->samples);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Overhead, overhead_clear)

static Overhead
parse (const RsCellSource *source, gboolean processed)
{
  Overhead overhead = { .statistics = { "null", 4 }, .thread = -1 };
  RsText key;

  rs_json_enter_object (source->json);
  while (rs_json_next_member (source->json, &key))
    if (rs_text_is (key, "samples"))
      (processed ? rs_cell_table_read_columns : rs_cell_table_read_rows) (&overhead.samples, columns, source);
    else if (rs_text_is (key, "statistics"))
      overhead.statistics = rs_json_skip (source->json);
    else if (rs_text_is (key, "mainThreadIndex"))
      overhead.thread = rs_json_read_int (source->json);
    else
      rs_json_skip (source->json);
  return overhead;
}

static double
get_cell (const Overhead *self, guint column, guint32 row, double time_scale, double time_offset)
{
  double value = rs_cell_get_real (&self->samples, column, row, 0);

  return column == TIME ? value * time_scale + time_offset : value;
}

static void
write_statistics (const Overhead *self, RsJsonWriter *out)
{
  rs_json_write_raw (rs_json_key (out, "statistics"), "");
  rs_json_writer_append (out, self->statistics.data, self->statistics.length);
}

static void
write_columns (const Overhead *self, RsJsonWriter *out, double time_scale, double time_offset)
{
  rs_json_open (rs_json_key (out, "samples"), '{');
  for (guint i = 0; i < N_COLUMNS; i++)
    RS_GECKO_WRITE_COLUMN (out, columns[i].name, self->samples.length,
                           rs_json_write_double (out, get_cell (self, i, row, time_scale, time_offset)));
  rs_gecko_close_columns (out, self->samples.length);
}

static void
write_rows (const Overhead *self, RsJsonWriter *out)
{
  const char *names[N_COLUMNS + 1];

  for (guint i = 0; i <= N_COLUMNS; i++)
    names[i] = columns[i].name;
  rs_gecko_open_rows (out, "samples", names);
  for (guint32 row = 0; row < self->samples.length; row++)
    {
      rs_json_open (out, '[');
      for (guint i = 0; i < N_COLUMNS; i++)
        rs_json_write_double (out, get_cell (self, i, row, 1000, 0));
      rs_json_close (out, ']');
    }
  rs_gecko_close_rows (out);
}

static char *
name_property (const RsProfile *profile, RsProcessIndex process)
{
  return g_strconcat (RS_GECKO_OVERHEAD_PREFIX,
                      rs_profile_get_string (profile, profile->processes[process]->pid), NULL);
}

static void
read_overhead (RsGeckoReader *self)
{
  g_auto (Overhead) overhead = parse (&self->source, self->processed);
  guint64 thread = self->processed ? overhead.thread : self->scope.first_thread;
  g_autofree char *key = NULL;
  RsJsonWriter out;

  if (rs_json_failed (self->json) || thread >= self->profile->n_threads)
    return;
  key = name_property (self->profile, self->profile->threads[thread]->process);
  rs_import_begin_property (&out);
  rs_json_open (&out, '{');
  write_columns (&overhead, &out, self->processed ? 1 : 0.001, (double) self->scope.offset_ns / RS_NS_PER_MS);
  write_statistics (&overhead, &out);
  rs_json_close (&out, '}');
  rs_import_end_property (self->builder, key, &out);
}

void
rs_gecko_read_overhead (RsGeckoReader *self)
{
  if (rs_json_peek (self->json) == RS_JSON_OBJECT)
    read_overhead (self);
  else if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_overhead (self);
}

void
rs_gecko_write_overhead (RsGeckoWriter *self, RsThreadIndex main_thread)
{
  RsProcessIndex process = self->profile->threads[main_thread]->process;
  g_autofree char *key = name_property (self->profile, process);
  const char *text = rs_profile_get_property (self->original, key);
  g_auto (Overhead) overhead = { 0 };
  g_auto (RsJson) json = { 0 };

  if (text == NULL)
    return;
  rs_json_init (&json, text, strlen (text));
  overhead = parse (&(RsCellSource){ &json }, TRUE);
  if (rs_json_failed (&json))
    return;
  rs_json_open (self->processed ? self->out : rs_json_key (self->out, "profilerOverhead"), '{');
  if (self->processed)
    {
      write_columns (&overhead, self->out, 1, 0);
      rs_gecko_write_pid (self, process);
      rs_json_write_uint (rs_json_key (self->out, "mainThreadIndex"), main_thread);
    }
  else
    write_rows (&overhead, self->out);
  write_statistics (&overhead, self->out);
  rs_json_close (self->out, '}');
}
