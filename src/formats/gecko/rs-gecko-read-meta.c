/* A Gecko profile's `meta`, pages and pauses, and what Ringside adds to them. */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"

#define OLDEST_RAW 3
#define NEWEST_RAW 37
#define NEWEST_PROCESSED 77

const char *const rs_gecko_structural_meta[] = {
  "version",
  "preprocessedProfileVersion",
  "interval",
  "startTime",
  "shutdownTime",
  "product",
  "processType",
  "stackwalk",
  "categories",
  "markerSchema",
  "sampleUnits",
  "profilingStartTime",
  "profilingEndTime",
  "importedFrom",
  "symbolicated",
  "presymbolicated",
  "initialVisibleThreads",
  "initialSelectedThreads",
  "ringside",
  NULL,
};

static void
read_property (RsGeckoReader *self, const char *prefix, RsText key)
{
  g_autofree char *name = g_strdup_printf ("%s%.*s", prefix, (int) MIN (key.length, G_MAXINT), key.data);
  RsText json = rs_json_skip_compactly (self->json);

  if (!rs_json_failed (self->json))
    rs_builder_set_property (self->builder, name, json.data, json.length);
}

static double
read_number (RsGeckoReader *self)
{
  return rs_json_read_null (self->json) ? 0 : rs_json_read_double (self->json);
}

static void
read_sample_units (RsGeckoReader *self)
{
  RsText key;

  if (rs_json_read_null (self->json))
    return;
  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "threadCPUDelta"))
      {
        const char *unit = rs_gecko_read_word (self);

        self->cpu_unit_ns = g_str_equal (unit, "ns") ? 1 : strstr (unit, "cycles") != NULL ? 0 : RS_NS_PER_US;
      }
    else if (rs_text_is (key, "time"))
      self->measures_size = g_str_equal (rs_gecko_read_word (self), "bytes");
    else
      rs_json_skip (self->json);
}

/* The property has the processed form, which is columns. */
static void
read_extensions (RsGeckoReader *self)
{
  static const RsCellColumn columns[] = {
    { "id", RS_CELL_TEXT }, { "name", RS_CELL_TEXT }, { "baseURL", RS_CELL_TEXT }, { NULL }
  };
  g_auto (RsCellTable) table = { 0 };
  RsJsonWriter out;

  rs_gecko_read_table (self, &table, columns);
  if (table.length == 0)
    return;
  rs_import_begin_property (&out);
  rs_json_open (&out, '{');
  for (guint column = 0; columns[column].name != NULL; column++)
    {
      rs_json_open (rs_json_key (&out, columns[column].name), '[');
      for (guint32 row = 0; row < table.length; row++)
        rs_json_write_interned (&out, self->profile, rs_cell_get (&table, column, row, RS_EMPTY_STRING));
      rs_json_close (&out, ']');
    }
  rs_json_write_int (rs_json_key (&out, "length"), table.length);
  rs_json_close (&out, '}');
  rs_import_end_property (self->builder, RS_GECKO_META_PREFIX "extensions", &out);
}

static void
read_own_processes (RsGeckoReader *self)
{
  enum
  {
    PID,
    NAME,
    TYPE,
    COMMAND_LINE,
    PARENT,
    EXIT_CODE,
    EXIT_SIGNAL,
    START,
    END
  };
  static const RsCellColumn columns[] = {
    { "pid", RS_CELL_TEXT },
    { "name", RS_CELL_TEXT },
    { "type", RS_CELL_TEXT },
    { "commandLine", RS_CELL_TEXT },
    { "parent" },
    { "exitCode" },
    { "exitSignal" },
    { "startTime", RS_CELL_TIME },
    { "endTime", RS_CELL_TIME },
    { NULL },
  };
  g_auto (RsCellTable) table = { 0 };

  rs_cell_table_read_columns (&table, columns, &self->source);
  for (guint32 row = 0; row < table.length && rs_gecko_check_count (self, self->profile->n_processes); row++)
    {
      RsProcessIndex index = rs_builder_add_process (self->builder, rs_cell_get (&table, PID, row, 0),
                                                     rs_cell_get (&table, NAME, row, 0));
      RsProcess *process = self->profile->processes[index];
      gint64 parent = rs_cell_get (&table, PARENT, row, -1);

      process->type = rs_cell_get (&table, TYPE, row, 0);
      process->command_line = rs_cell_get (&table, COMMAND_LINE, row, 0);
      if (parent >= 0 && rs_gecko_check_index (self, &table, "process", parent, table.length))
        process->parent = parent;
      process->exit_code = rs_cell_get (&table, EXIT_CODE, row, -1);
      process->exit_signal = rs_cell_get (&table, EXIT_SIGNAL, row, 0);
      process->start_ns = rs_cell_get (&table, START, row, RS_NO_TIME);
      process->end_ns = rs_cell_get (&table, END, row, RS_NO_TIME);
    }
}

void
rs_gecko_read_own_process_members (RsGeckoReader *self)
{
  rs_json_enter_array (self->json);
  for (RsProcessIndex i = 0; i < self->profile->n_processes && rs_json_next_element (self->json); i++)
    rs_gecko_read_own_record (self, RS_RECORD_PROCESS, self->profile->processes[i]);
}

static void
read_named_weights (RsGeckoReader *self)
{
  enum
  {
    NAME,
    UNIT,
    STANDS_FOR,
    FLAGS
  };
  static const RsCellColumn columns[] = {
    { "name", RS_CELL_TEXT }, { "unit", RS_CELL_TEXT }, { "standsFor", RS_CELL_TEXT }, { "flags" }, { NULL },
  };
  g_auto (RsCellTable) table = { 0 };

  rs_cell_table_read_columns (&table, columns, &self->source);
  for (guint32 row = 0; row < table.length && rs_gecko_check_count (self, row); row++)
    rs_builder_add_named_weight (self->builder, &(RsNamedWeight){ rs_cell_get (&table, NAME, row, 0),
                                                                  rs_cell_get (&table, UNIT, row, 0),
                                                                  rs_cell_get (&table, STANDS_FOR, row, 0),
                                                                  rs_cell_get (&table, FLAGS, row, 0) });
}

static void
read_interval (RsGeckoReader *self)
{
  gint64 interval_ns = rs_gecko_read_time (self);

  if (interval_ns > 0)
    self->profile->meta.interval_ns = interval_ns;
}

static void
read_own_member (RsGeckoReader *self, RsText key)
{
  RsProfileMeta *meta = &self->profile->meta;
  RsJson *json = self->json;

  if (rs_text_is (key, "flags"))
    meta->flags = rs_json_read_int (json);
  else if (rs_text_is (key, "lostRecords"))
    meta->lost_records = rs_json_read_int (json);
  else if (rs_text_is (key, "interval"))
    read_interval (self);
  else if (rs_text_is (key, "startTime"))
    meta->start_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "endTime"))
    meta->end_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "threadCount"))
    self->n_own_threads = rs_json_read_int (json);
  else if (rs_text_is (key, "processes"))
    read_own_processes (self);
  else if (rs_text_is (key, "weights"))
    read_named_weights (self);
  else if (rs_text_is (key, "processMembers"))
    self->own_process_members = rs_json_skip (json).data;
  else if (rs_text_is (key, "gaps"))
    self->own_gaps = rs_json_skip (json).data;
  else if (rs_text_is (key, "warnings") && rs_json_enter_array (json))
    while (rs_json_next_element (json))
      rs_builder_add_warning_text (self->builder, rs_gecko_read_word (self));
  else if (rs_text_is (key, "properties") && rs_json_enter_object (json))
    while (rs_json_next_member (json, &key))
      read_property (self, "", key);
  else
    rs_json_skip (json);
}

static void
read_own_meta (RsGeckoReader *self)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    read_own_member (self, key);
}

/* The members whose meaning depends on the version. */
typedef struct
{
  const char *own, *schemas, *extensions;
  gint64 raw_version;
} Noted;

static gboolean
is_structural (RsText key)
{
  for (const char *const *name = rs_gecko_structural_meta; *name != NULL; name++)
    if (rs_text_is (key, *name))
      return TRUE;
  return FALSE;
}

static void
read_top_member (RsGeckoReader *self, RsText key, Noted *noted)
{
  RsProfileMeta *meta = &self->profile->meta;

  if (rs_text_is (key, "version") && rs_json_peek (self->json) == RS_JSON_NUMBER)
    noted->raw_version = rs_json_read_int (self->json);
  else if (rs_text_is (key, "preprocessedProfileVersion"))
    {
      self->version = rs_json_read_int (self->json);
      self->processed = TRUE;
    }
  else if (rs_text_is (key, "interval"))
    read_interval (self);
  else if (rs_text_is (key, "startTime"))
    meta->start_time_ms = read_number (self);
  else if (rs_text_is (key, "shutdownTime"))
    self->scope.shutdown_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "profilingStartTime"))
    meta->start_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "profilingEndTime"))
    meta->end_ns = rs_gecko_read_time (self);
  else if (rs_text_is (key, "product"))
    meta->product = rs_gecko_read_text (self);
  else if (rs_text_is (key, "importedFrom"))
    meta->imported_from = rs_gecko_read_text (self);
  else if (rs_text_is (key, "sampleUnits"))
    read_sample_units (self);
  else if (rs_text_is (key, "categories"))
    rs_gecko_read_categories (self);
  else if (rs_text_is (key, "markerSchema"))
    noted->schemas = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "extensions"))
    noted->extensions = rs_json_skip (self->json).data;
  else if (rs_text_is (key, "ringside"))
    noted->own = rs_json_skip (self->json).data;
  else if (is_structural (key))
    rs_json_skip (self->json);
  else
    read_property (self, RS_GECKO_META_PREFIX, key);
}

static void
check_version (RsGeckoReader *self, const char *place)
{
  int newest = self->processed ? NEWEST_PROCESSED : NEWEST_RAW;

  if (self->version > newest)
    rs_builder_add_warning (
        self->builder,
        N_ ("This profile has version %zu, and the newest that Ringside knows is %d. Parts of "
            "it may be missing."),
        (gsize) self->version, newest);
  if (self->processed || self->version >= OLDEST_RAW)
    return;
  rs_json_seek (self->json, place);
  if (self->version < 0)
    rs_json_fail (self->json, RS_FORMAT_ERROR_FOREIGN,
                  _ ("This is not a Gecko profile: its “meta” has no version"));
  else
    rs_json_fail (self->json, RS_FORMAT_ERROR_VERSION,
                  _ ("Version %d of the Gecko format is too old: Ringside reads it from version %d on"),
                  (int) self->version, OLDEST_RAW);
}

void
rs_gecko_read_top_meta (RsGeckoReader *self)
{
  RsProfileMeta *meta = &self->profile->meta;
  const char *place = self->json->at;
  Noted noted = { .raw_version = -1 };
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    read_top_member (self, key, &noted);
  if (!self->processed)
    self->version = noted.raw_version;
  check_version (self, place);

  self->own = noted.own != NULL
              && self->version == (self->processed ? RS_GECKO_PROCESSED_VERSION : RS_GECKO_RAW_VERSION);
  rs_gecko_read_at (self, self->own ? noted.own : NULL, read_own_meta);
  rs_gecko_read_at (self, noted.schemas, rs_gecko_read_schemas);
  rs_gecko_read_at (self, noted.extensions, read_extensions);

  self->samples_sleepers =
      rs_profile_get_property (self->profile, RS_GECKO_META_PREFIX "configuration") != NULL;
  self->counts_calls = g_str_equal (rs_profile_get_string (self->profile, meta->imported_from), "JS Tracer");
  if (self->counts_calls && !self->own)
    {
      meta->flags |= RS_PROFILE_UNTIMED;
      rs_builder_add_warning (self->builder, N_ ("This JS tracer profile counts calls. It holds no times."));
    }
}

void
rs_gecko_read_child_meta (RsGeckoReader *self)
{
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "startTime"))
      {
        double start_ms = read_number (self), top_ms = self->profile->meta.start_time_ms;
        double offset_ns = start_ms != 0 && top_ms != 0 ? (start_ms - top_ms) * RS_NS_PER_MS : 0;

        self->scope.offset_ns = (offset_ns < 0 ? -1 : 1) * rs_gecko_round_duration (fabs (offset_ns));
      }
    else if (rs_text_is (key, "shutdownTime"))
      self->scope.shutdown_ns = rs_gecko_read_time (self);
    else if (rs_text_is (key, "markerSchema"))
      rs_gecko_read_schemas (self);
    else
      rs_json_skip (self->json);
}

void
rs_gecko_read_pages (RsGeckoReader *self)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      {
        RsText page = rs_json_skip_compactly (self->json);

        g_string_append_c (self->pages, self->pages->len == 0 ? '[' : ',');
        g_string_append_len (self->pages, page.data, page.length);
      }
}

static void
read_pause (RsGeckoReader *self, RsProcessIndex process)
{
  RsRange range = { RS_NO_TIME, RS_NO_TIME };
  RsGapKind kind = RS_GAP_PAUSED;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    if (rs_text_is (key, "startTime"))
      range.start_ns = rs_gecko_shift (self, rs_gecko_read_time (self));
    else if (rs_text_is (key, "endTime"))
      range.end_ns = rs_gecko_shift (self, rs_gecko_read_time (self));
    else if (rs_text_is (key, "reason"))
      kind = g_str_equal (rs_gecko_read_word (self), "collecting") ? RS_GAP_COLLECTING : RS_GAP_PAUSED;
    else
      rs_json_skip (self->json);
  if (range.start_ns != RS_NO_TIME || range.end_ns != RS_NO_TIME)
    rs_builder_add_gap (self->builder, kind, process, RS_NONE, range);
}

void
rs_gecko_read_pauses (RsGeckoReader *self, RsProcessIndex process)
{
  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      read_pause (self, process);
}

void
rs_gecko_close_pauses (RsGeckoReader *self)
{
  const RsProfile *profile = self->profile;
  const RsGapTable *gaps = &profile->gaps;
  g_autofree RsRange *sampled = g_new0 (RsRange, profile->n_processes);
  RsRange all = { profile->meta.start_ns, profile->meta.end_ns };

  for (RsProcessIndex i = 0; i < profile->n_processes; i++)
    sampled[i] = (RsRange){ RS_MAX_TIME, -RS_MAX_TIME };
  for (RsThreadIndex i = 0; i < profile->n_threads; i++)
    {
      const RsSampleTable *samples = &profile->threads[i]->samples;
      RsRange *range = &sampled[profile->threads[i]->process];

      if (samples->rows.length > 0)
        *range = (RsRange){ MIN (range->start_ns, samples->time_ns[0]),
                            MAX (range->end_ns, samples->time_ns[samples->rows.length - 1]) };
    }
  for (guint32 row = 0; row < gaps->rows.length; row++)
    {
      RsRange own = gaps->process[row] != RS_NONE ? sampled[gaps->process[row]] : (RsRange){ RS_MAX_TIME };

      if (gaps->start_ns[row] == RS_NO_TIME)
        gaps->start_ns[row] = MIN (gaps->end_ns[row], all.start_ns != RS_NO_TIME ? all.start_ns : 0);
      /* A pause that began before the first sample must have ended, even if the file gives it no end. */
      if (gaps->end_ns[row] == RS_NO_TIME)
        gaps->end_ns[row] = own.start_ns != RS_MAX_TIME && own.start_ns > gaps->start_ns[row]
                                ? own.start_ns
                                : MAX (all.end_ns, own.end_ns);
      gaps->end_ns[row] = MAX (gaps->end_ns[row], gaps->start_ns[row]);
    }
}

void
rs_gecko_read_own_gaps (RsGeckoReader *self)
{
  enum
  {
    START,
    END,
    KIND,
    PROCESS,
    THREAD
  };
  static const RsCellColumn columns[] = {
    { "startTime", RS_CELL_TIME },
    { "endTime", RS_CELL_TIME },
    { "kind" },
    { "process" },
    { "thread" },
    { NULL },
  };
  g_auto (RsCellTable) table = { 0 };

  rs_cell_table_read_columns (&table, columns, &self->source);
  for (guint32 row = 0; row < table.length; row++)
    {
      gint64 start_ns = rs_cell_get (&table, START, row, 0), kind = rs_cell_get (&table, KIND, row, -1);
      gint64 process = rs_cell_get (&table, PROCESS, row, -1), thread = rs_cell_get (&table, THREAD, row, -1);

      if (rs_gecko_check_index (self, &table, "kind", kind, RS_N_GAPS)
          && (process == -1
              || rs_gecko_check_index (self, &table, "process", process, self->profile->n_processes))
          && (thread == -1
              || rs_gecko_check_index (self, &table, "thread", thread, self->profile->n_threads)))
        rs_builder_add_gap (self->builder, kind, process, thread,
                            (RsRange){ start_ns, MAX (rs_cell_get (&table, END, row, 0), start_ns) });
    }
}
