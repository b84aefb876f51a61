/* A Gecko profile's `meta` and libraries, and what Ringside adds to them. */
#include "formats/gecko/rs-gecko-writer.h"

#include "model/stacks/rs-source-file.h"

/* The name of the member of `meta` that holds the property @key, or NULL. */
static const char *
find_meta_name (const RsGeckoWriter *self, const char *key)
{
  const char *name;

  if (!g_str_has_prefix (key, RS_GECKO_META_PREFIX))
    return NULL;
  name = key + strlen (RS_GECKO_META_PREFIX);
  /* The property has the processed form. */
  if (g_str_equal (name, "extensions"))
    return self->processed && *rs_profile_get_property (self->profile, key) == '{' ? name : NULL;
  return g_strv_contains (rs_gecko_structural_meta, name) ? NULL : name;
}

static void
write_properties (RsGeckoWriter *self, gboolean of_meta)
{
  const RsPropertyTable *table = &self->profile->properties;
  g_autoptr (GHashTable) last_rows = g_hash_table_new (NULL, NULL);

  for (guint32 row = 0; row < table->rows.length; row++)
    g_hash_table_insert (last_rows, GUINT_TO_POINTER (table->key[row]), GUINT_TO_POINTER (row));
  for (guint32 row = 0; row < table->rows.length; row++)
    {
      const char *key = rs_profile_get_string (self->profile, table->key[row]);
      const char *name = find_meta_name (self, key);

      if (g_hash_table_lookup (last_rows, GUINT_TO_POINTER (table->key[row])) == GUINT_TO_POINTER (row)
          && (name != NULL) == of_meta
          && !g_str_equal (key, "pages")
          /* These files get uploaded, and nobody expects their source in one. */
          && !g_str_equal (key, RS_KEPT_CODE_PROPERTY) && !g_str_has_prefix (key, RS_GECKO_OVERHEAD_PREFIX))
        rs_json_write_raw (rs_json_key (self->out, name ?: key),
                           rs_profile_get_string (self->profile, table->json[row]));
    }
}

static void
write_processes (RsGeckoWriter *self)
{
  const RsProfile *profile = self->profile;
  RsProcess *const *processes = profile->processes;
  RsJsonWriter *out = self->out;
  guint32 n = profile->n_processes;

  rs_json_open (rs_json_key (out, "processes"), '{');
  RS_GECKO_WRITE_COLUMN (out, "pid", n, rs_json_write_interned (out, profile, processes[row]->pid));
  RS_GECKO_WRITE_COLUMN (out, "name", n, rs_json_write_interned (out, profile, processes[row]->name));
  RS_GECKO_WRITE_COLUMN (out, "type", n, rs_json_write_interned (out, profile, processes[row]->type));
  RS_GECKO_WRITE_COLUMN (out, "commandLine", n,
                         rs_json_write_interned (out, profile, processes[row]->command_line));
  RS_GECKO_WRITE_COLUMN (out, "parent", n, rs_gecko_write_index (out, processes[row]->parent));
  RS_GECKO_WRITE_COLUMN (out, "exitCode", n, rs_json_write_int (out, processes[row]->exit_code));
  RS_GECKO_WRITE_COLUMN (out, "exitSignal", n, rs_json_write_int (out, processes[row]->exit_signal));
  RS_GECKO_WRITE_COLUMN (out, "startTime", n, rs_gecko_write_time (out, processes[row]->start_ns));
  RS_GECKO_WRITE_COLUMN (out, "endTime", n, rs_gecko_write_time (out, processes[row]->end_ns));
  rs_gecko_close_columns (out, n);
}

static void
write_gaps (RsGeckoWriter *self)
{
  const RsGapTable *gaps = &self->profile->gaps;
  RsJsonWriter *out = self->out;
  guint32 n = gaps->rows.length;

  rs_json_open (rs_json_key (out, "gaps"), '{');
  RS_GECKO_WRITE_COLUMN (out, "startTime", n, rs_gecko_write_time (out, gaps->start_ns[row]));
  RS_GECKO_WRITE_COLUMN (out, "endTime", n, rs_gecko_write_time (out, gaps->end_ns[row]));
  RS_GECKO_WRITE_COLUMN (out, "kind", n, rs_json_write_uint (out, gaps->kind[row]));
  RS_GECKO_WRITE_COLUMN (out, "process", n, rs_gecko_write_index (out, gaps->process[row]));
  RS_GECKO_WRITE_COLUMN (out, "thread", n,
                         rs_gecko_write_index (out, gaps->thread[row] != RS_NONE
                                                        ? self->thread_place[gaps->thread[row]]
                                                        : RS_NONE));
  rs_gecko_close_columns (out, n);
}

static void
write_named_weights (RsGeckoWriter *self)
{
  const RsProfile *profile = self->profile;
  const RsNamedWeightTable *table = &profile->named_weights;
  RsJsonWriter *out = self->out;
  guint32 n = table->rows.length;

  rs_json_open (rs_json_key (out, "weights"), '{');
  RS_GECKO_WRITE_COLUMN (out, "name", n, rs_json_write_interned (out, profile, table->name[row]));
  RS_GECKO_WRITE_COLUMN (out, "unit", n, rs_json_write_interned (out, profile, table->unit[row]));
  RS_GECKO_WRITE_COLUMN (out, "standsFor", n, rs_json_write_interned (out, profile, table->stands_for[row]));
  RS_GECKO_WRITE_COLUMN (out, "flags", n, rs_json_write_uint (out, table->flags[row]));
  rs_gecko_close_columns (out, n);
}

static void
write_own_meta (RsGeckoWriter *self)
{
  const RsProfile *profile = self->profile;
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "ringside"), '{');
  rs_json_write_uint (rs_json_key (out, "flags"), profile->meta.flags);
  rs_json_write_uint (rs_json_key (out, "lostRecords"), profile->meta.lost_records);
  rs_gecko_write_time (rs_json_key (out, "interval"), profile->meta.interval_ns);
  rs_gecko_write_time (rs_json_key (out, "startTime"), profile->meta.start_ns);
  rs_gecko_write_time (rs_json_key (out, "endTime"), profile->meta.end_ns);
  RS_GECKO_WRITE_COLUMN (out, "warnings", profile->warnings.rows.length,
                         rs_json_write_interned (out, profile, profile->warnings.text[row]));
  rs_json_write_uint (rs_json_key (out, "threadCount"), profile->n_threads);
  write_processes (self);
  RS_GECKO_WRITE_COLUMN (out, "processMembers", profile->n_processes,
                         rs_gecko_write_own_record (self, RS_RECORD_PROCESS, profile->processes[row]));
  write_gaps (self);
  if (profile->named_weights.rows.length > 0)
    write_named_weights (self);
  rs_json_open (rs_json_key (out, "properties"), '{');
  write_properties (self, FALSE);
  rs_json_close (out, '}');
  rs_json_close (out, '}');
}

static void
open_meta (RsGeckoWriter *self)
{
  RsJsonWriter *out = self->out;

  rs_json_open (rs_json_key (out, "meta"), '{');
  rs_json_write_int (rs_json_key (out, "version"), RS_GECKO_RAW_VERSION);
  rs_gecko_write_time (rs_json_key (out, "interval"), self->interval_ns);
  rs_json_write_double (rs_json_key (out, "startTime"), self->profile->meta.start_time_ms);
  rs_json_write_null (rs_json_key (out, "shutdownTime"));
}

void
rs_gecko_write_child_meta (RsGeckoWriter *self)
{
  open_meta (self);
  rs_json_write_raw (rs_json_key (self->out, "categories"), "[]");
  rs_json_write_raw (rs_json_key (self->out, "markerSchema"), "[]");
  rs_json_close (self->out, '}');
}

/* Otherwise the Firefox Profiler asks a server, and renames what has a name already. */
static gboolean
has_symbols (const RsProfile *profile)
{
  gboolean has_addresses = FALSE;

  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    if (profile->funcs.lib[func] != RS_NONE)
      {
        if (!(profile->funcs.flags[func] & RS_FUNC_UNNAMED))
          return TRUE;
        has_addresses = TRUE;
      }
  return !has_addresses || profile->meta.flags & RS_PROFILE_RECORDED;
}

void
rs_gecko_write_meta (RsGeckoWriter *self)
{
  RsJsonWriter *out = self->out;

  open_meta (self);
  if (self->processed)
    {
      rs_json_write_int (rs_json_key (out, "preprocessedProfileVersion"), RS_GECKO_PROCESSED_VERSION);
      rs_json_write_bool (rs_json_key (out, "symbolicated"), has_symbols (self->profile));
    }
  else
    rs_json_write_bool (rs_json_key (out, "presymbolicated"), TRUE);
  rs_gecko_write_text (self, "product", self->profile->meta.product);
  rs_gecko_write_optional_text (self, "importedFrom", self->profile->meta.imported_from);
  rs_json_write_int (rs_json_key (out, "processType"), 0);
  rs_json_write_int (rs_json_key (out, "stackwalk"), 1);
  rs_gecko_write_time (rs_json_key (out, "profilingStartTime"), self->range.start_ns);
  rs_gecko_write_time (rs_json_key (out, "profilingEndTime"), MIN (self->range.end_ns, RS_MAX_TIME));
  rs_json_write_raw (rs_json_key (out, "sampleUnits"),
                     "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
  write_properties (self, TRUE);
  rs_gecko_write_categories (self);
  rs_gecko_write_schemas (self);
  write_own_meta (self);
  rs_json_close (out, '}');
}

static void
write_lib (RsGeckoWriter *self, RsLibIndex index)
{
  RsLib lib = rs_profile_get_lib (self->profile, index);

  rs_json_open (self->out, '{');
  rs_gecko_write_text (self, "name", lib.name);
  rs_gecko_write_text (self, "path", lib.path);
  rs_gecko_write_text (self, "debugName", lib.debug_name);
  rs_gecko_write_text (self, "debugPath", lib.debug_path);
  rs_gecko_write_text (self, "breakpadId", lib.breakpad_id);
  rs_gecko_write_optional_text (self, "codeId", lib.code_id);
  rs_gecko_write_text (self, "arch", lib.arch);
  /* Frames name their library, so it needs no addresses. */
  if (!self->processed)
    rs_json_writer_append (self->out, ",\"start\":0,\"end\":0,\"offset\":0", -1);
  rs_json_close (self->out, '}');
}

void
rs_gecko_write_libs (RsGeckoWriter *self)
{
  RS_GECKO_WRITE_COLUMN (self->out, "libs", self->profile->libs.rows.length, write_lib (self, row));
}
