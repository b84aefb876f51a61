/* The top of a Gecko profile and of each raw subprocess: what is read when, and the readers' small helpers.
 */
#include <glib/gi18n-lib.h>

#include "formats/gecko/rs-gecko-reader.h"
#include "model/markers/rs-network.h"

#define MAX_PROCESS_DEPTH 16
#define MAX_TRACKS 1000000
/* From this processed version on, threads need `libs`, and from the next `shared` too. */
#define FIRST_WITH_SHARED_LIBS 41
#define FIRST_WITH_SHARED_STRINGS 56

static const char *const word_texts[RS_N_WORDS] = {
  [RS_WORD_START_TIME] = "startTime",
  [RS_WORD_END_TIME] = "endTime",
  [RS_WORD_FETCH_START] = "fetchStart",
  [RS_WORD_INTERVAL] = "interval",
  [RS_WORD_START] = "start",
  [RS_WORD_END] = "end",
  [RS_WORD_TRACING] = "tracing",
  [RS_WORD_NETWORK] = RS_NETWORK_TYPE,
  [RS_WORD_ID] = "id",
  [RS_WORD_STATUS] = "status",
  [RS_WORD_STATUS_START] = "STATUS_START",
  [RS_WORD_SCREENSHOT] = RS_SCREENSHOT_TYPE,
  [RS_WORD_WINDOW_ID] = "windowID",
  [RS_WORD_WINDOW_SIZE] = "windowSize",
  [RS_WORD_WINDOW_DESTROYED] = "CompositorScreenshotWindowDestroyed",
  [RS_WORD_JS_ALLOCATION] = RS_GECKO_JS_ALLOCATION_TYPE,
  [RS_WORD_NATIVE_ALLOCATION] = RS_GECKO_NATIVE_ALLOCATION_TYPE,
  [RS_WORD_SIZE] = "size",
  [RS_WORD_ADDRESS] = "memoryAddress",
  [RS_WORD_CLASS_NAME] = "className",
  [RS_WORD_UNTYPED] = RS_GECKO_UNTYPED_TYPE,
};

void
rs_gecko_fail (RsGeckoReader *self, const char *place, const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list arguments;

  if (rs_json_failed (self->json))
    return;
  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  if (place != NULL)
    rs_json_seek (self->json, place);
  rs_json_fail (self->json, RS_FORMAT_ERROR_CORRUPT, "%s", message);
}

void
rs_gecko_fail_index (RsGeckoReader *self, const RsCellTable *table, const char *target, gint64 index,
                     guint32 length)
{
  if (index < 0)
    rs_gecko_fail (self, table->place, _ ("A row of this table lacks its “%s” index"), target);
  else
    rs_gecko_fail (self, table->place,
                   _ ("A “%s” index in this table is out of range: it is %zu, and there are %u"), target,
                   (gsize) index, length);
}

gboolean
rs_gecko_check_count (RsGeckoReader *self, guint32 count)
{
  if (count >= MAX_TRACKS)
    rs_json_fail (self->json, RS_FORMAT_ERROR_LIMIT,
                  _ ("There are more than %d threads, processes or counters"), MAX_TRACKS);
  return !rs_json_failed (self->json);
}

void
rs_gecko_read_at (RsGeckoReader *self, const char *place, RsGeckoReadFunc read)
{
  const char *after = self->json->at;

  if (place == NULL || rs_json_failed (self->json))
    return;
  rs_json_seek (self->json, place);
  read (self);
  rs_json_seek (self->json, after);
}

void
rs_gecko_read_quoted (RsGeckoReader *self, RsGeckoReadFunc read)
{
  RsJson *outer = self->json;
  RsText quoted = rs_json_read_string (outer);
  g_autoptr (GString) text = g_string_new_len (quoted.data, quoted.length);
  g_auto (RsJson) inner = { 0 };

  if (rs_json_failed (outer))
    return;
  rs_json_init (&inner, text->str, text->len);
  self->json = self->source.json = &inner;
  read (self);
  self->json = self->source.json = outer;
  if (!rs_json_finish (&inner, NULL))
    rs_gecko_fail (self, NULL, _ ("Within the string that ends here: %s"), inner.error->message);
}

gboolean
rs_gecko_enter_list (RsGeckoReader *self)
{
  return !rs_json_read_null (self->json) && rs_json_enter_array (self->json);
}

void
rs_gecko_read_table (RsGeckoReader *self, RsCellTable *table, const RsCellColumn *columns)
{
  (self->processed ? rs_cell_table_read_columns : rs_cell_table_read_rows) (table, columns, &self->source);
}

gint64
rs_gecko_read_time (RsGeckoReader *self)
{
  return rs_json_read_null (self->json) ? RS_NO_TIME
                                        : rs_json_read_scaled (self->json, RS_GECKO_TIME_DECIMALS);
}

const char *
rs_gecko_read_word (RsGeckoReader *self)
{
  return rs_profile_get_string (self->profile, rs_gecko_read_text (self));
}

/* Where the members of one profile are. */
typedef struct
{
  const char *meta, *libs, *shared, *threads, *processes, *counters, *pauses, *pages, *tasks, *overhead,
      *wrapped;
  gboolean has_threads;
  gboolean prepared;
  GPtrArray *quoted_children;
} Members;

static void read_child (RsGeckoReader *self);

/* Only the tables tell version 0 of the processed form from the raw one. */
static void
detect_first_processed (RsGeckoReader *self)
{
  RsText key;

  if (rs_gecko_enter_list (self) && rs_json_next_element (self->json)
      && rs_json_peek (self->json) == RS_JSON_OBJECT && rs_json_enter_object (self->json))
    while (rs_json_next_member (self->json, &key))
      {
        if (rs_text_is (key, "stringArray"))
          {
            self->processed = TRUE;
            self->version = 0;
          }
        rs_json_skip (self->json);
      }
}

static gboolean
can_read_threads (const RsGeckoReader *self, const Members *members)
{
  if (members->meta == NULL || !self->processed)
    return members->meta != NULL && members->libs != NULL;
  return (members->libs != NULL || self->version < FIRST_WITH_SHARED_LIBS)
         && (members->shared != NULL || self->version < FIRST_WITH_SHARED_STRINGS);
}

static void
read_threads (RsGeckoReader *self, Members *members)
{
  const char *start = self->json->at;

  /* In Ringside's own files, the top profile's libraries serve all. */
  if (!members->prepared && (!self->own || self->scope.depth == 0))
    {
      g_array_set_size (self->names.libs, 0);
      rs_gecko_read_at (self, members->libs, rs_gecko_read_libs);
      rs_gecko_read_at (self, self->processed ? members->shared : NULL, rs_gecko_read_shared);
    }
  members->prepared = TRUE;
  rs_json_enter_array (self->json);
  while (rs_json_next_element (self->json))
    if (rs_json_peek (self->json) == RS_JSON_STRING && !self->processed)
      g_ptr_array_add (members->quoted_children, (gpointer) rs_json_skip (self->json).data);
    else if (self->profile->n_threads >= self->n_own_threads && !self->keeps_traced_samples)
      rs_json_skip (self->json);
    else
      {
        rs_gecko_read_thread (self);
        if (members->quoted_children->len == 0)
          rs_json_discard (self->json, start);
      }
}

static void
read_quoted_child (RsGeckoReader *self)
{
  rs_gecko_read_quoted (self, read_child);
}

static void
read_children (RsGeckoReader *self)
{
  const char *start = self->json->at;

  if (rs_gecko_enter_list (self))
    while (rs_json_next_element (self->json))
      {
        (rs_json_peek (self->json) == RS_JSON_STRING ? read_quoted_child : read_child) (self);
        rs_json_discard (self->json, start);
      }
}

static void
read_scope_pauses (RsGeckoReader *self)
{
  rs_gecko_read_pauses (self, self->scope.first_process);
}

/* Reads the small members that the parser has skipped since the last call. */
static void
read_details (RsGeckoReader *self, Members *members)
{
  rs_gecko_read_at (self, self->processed ? NULL : g_steal_pointer (&members->tasks), rs_gecko_read_tasks);
  rs_gecko_read_at (self, g_steal_pointer (&members->counters), rs_gecko_read_counters);
  rs_gecko_read_at (self, g_steal_pointer (&members->overhead), rs_gecko_read_overhead);
  rs_gecko_read_at (self, g_steal_pointer (&members->pages), rs_gecko_read_pages);
  rs_gecko_read_at (self, self->own ? NULL : g_steal_pointer (&members->pauses), read_scope_pauses);
}

static const char **
find_place (Members *members, RsText key)
{
  static const struct
  {
    const char *key;
    gsize offset;
  } places[] = {
    { "libs", offsetof (Members, libs) },         { "shared", offsetof (Members, shared) },
    { "threads", offsetof (Members, threads) },   { "processes", offsetof (Members, processes) },
    { "counters", offsetof (Members, counters) }, { "pausedRanges", offsetof (Members, pauses) },
    { "pages", offsetof (Members, pages) },       { "tasktracer", offsetof (Members, tasks) },
    { "profile", offsetof (Members, wrapped) },   { "profilerOverhead", offsetof (Members, overhead) },
  };

  for (guint i = 0; i < G_N_ELEMENTS (places); i++)
    if (rs_text_is (key, places[i].key))
      return G_STRUCT_MEMBER_P (members, places[i].offset);
  return NULL;
}

static gboolean
is_read_later (const RsGeckoReader *self, const Members *members, const char *const *place)
{
  return place == &members->threads || (place == &members->shared && self->processed && !members->prepared);
}

/* Reads each member whose prerequisites have come. In the order that Firefox writes, that is every large one.
 */
static void
read_members (RsGeckoReader *self, Members *members)
{
  const char **place;
  RsText key;

  rs_json_enter_object (self->json);
  while (rs_json_next_member (self->json, &key))
    {
      members->has_threads |= rs_text_is (key, "threads");
      if (rs_text_is (key, "meta") && members->meta == NULL)
        {
          members->meta = self->json->at;
          (self->scope.depth == 0 ? rs_gecko_read_top_meta : rs_gecko_read_child_meta) (self);
        }
      else if (rs_text_is (key, "threads") && can_read_threads (self, members))
        read_threads (self, members);
      else if (rs_text_is (key, "processes") && members->prepared && !self->processed)
        {
          read_details (self, members);
          read_children (self);
        }
      else if ((place = find_place (members, key)) != NULL)
        *place = *place == NULL && is_read_later (self, members, place) ? rs_json_postpone (self->json)
                                                                        : rs_json_skip (self->json).data;
      else
        rs_json_skip (self->json);
    }
}

static void
read_noted_members (RsGeckoReader *self, Members *members)
{
  const char *after = self->json->at;

  if (!self->processed && members->libs == NULL && self->scope.depth == 0)
    rs_gecko_read_at (self, members->threads, detect_first_processed);
  if (members->threads != NULL)
    {
      rs_json_seek (self->json, members->threads);
      read_threads (self, members);
      rs_json_seek (self->json, after);
    }
  read_details (self, members);
  for (guint i = 0; i < members->quoted_children->len; i++)
    rs_gecko_read_at (self, members->quoted_children->pdata[i], read_quoted_child);
  rs_gecko_read_at (self, self->processed ? NULL : members->processes, read_children);
}

static void
read_profile (RsGeckoReader *self)
{
  g_autoptr (GPtrArray) quoted_children = g_ptr_array_new ();
  Members members = { .quoted_children = quoted_children };
  const char *start = self->json->at;

  read_members (self, &members);
  if (members.meta == NULL && members.wrapped != NULL && self->scope.depth == 0 && start == self->json->start)
    rs_gecko_read_at (self, members.wrapped, read_profile);
  else if (members.meta == NULL || !members.has_threads)
    {
      rs_json_seek (self->json, start);
      rs_json_fail (self->json, self->scope.depth == 0 ? RS_FORMAT_ERROR_FOREIGN : RS_FORMAT_ERROR_CORRUPT,
                    _ ("This is not a Gecko profile: it has no “%s”"),
                    members.meta == NULL ? "meta" : "threads");
    }
  else
    read_noted_members (self, &members);
}

static void
forget_processes (RsGeckoReader *self)
{
  g_hash_table_remove_all (self->process_of_pid);
  g_hash_table_remove_all (self->names.tag_of_func);
  g_hash_table_remove_all (self->names.twins);
}

static void
read_child (RsGeckoReader *self)
{
  RsGeckoScope outer = self->scope;

  if (outer.depth == MAX_PROCESS_DEPTH)
    {
      rs_json_fail (self->json, RS_FORMAT_ERROR_LIMIT, _ ("Processes are nested more than %d levels deep"),
                    MAX_PROCESS_DEPTH);
      return;
    }
  self->scope = (RsGeckoScope){
    .shutdown_ns = RS_NO_TIME,
    .parent = outer.first_process,
    .first_process = RS_NONE,
    .first_thread = self->profile->n_threads,
    .depth = outer.depth + 1,
  };
  forget_processes (self);
  read_profile (self);
  self->scope = outer;
}

static void
reader_init (RsGeckoReader *self, RsJson *json, RsSlabs *slabs, RsBuilder *builder)
{
  *self = (RsGeckoReader){
    .source = { json, builder, slabs, rs_gecko_read_payload, self },
    .json = json,
    .builder = builder,
    .profile = rs_builder_peek (builder),
    .n_own_threads = G_MAXUINT64,
    .keeps_traced_samples = json->input->options.keeps_traced_samples,
    .cpu_unit_ns = RS_NS_PER_US,
    .categories = g_array_new (FALSE, FALSE, sizeof (RsGeckoCategory)),
    .subcategories = g_array_new (FALSE, FALSE, sizeof (guint32)),
    .special_fields = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref),
    .process_of_pid = g_hash_table_new (NULL, NULL),
    .idle_stacks = g_array_new (FALSE, FALSE, 1),
    .pages = g_string_new (NULL),
    .scope = { .shutdown_ns = RS_NO_TIME, .parent = RS_NONE, .first_process = RS_NONE },
    .keys = g_new0 (RsGeckoKey, RS_GECKO_N_KEYS),
    .backtrace_head = g_string_new (NULL),
    .backtrace_tail = g_string_new (NULL),
    .payloads = g_array_new (FALSE, FALSE, sizeof (RsGeckoPayload)),
  };
  for (guint i = 0; i < RS_N_WORDS; i++)
    self->words[i] = rs_builder_intern_string (builder, word_texts[i], -1);
  rs_gecko_names_init (&self->names);
  rs_gecko_add_builtin_fields (self);
}

static void
reader_clear (RsGeckoReader *self)
{
  g_array_unref (self->categories);
  g_array_unref (self->subcategories);
  g_hash_table_unref (self->special_fields);
  g_hash_table_unref (self->process_of_pid);
  g_array_unref (self->idle_stacks);
  g_string_free (self->pages, TRUE);
  rs_gecko_names_clear (&self->names);
  rs_cell_table_clear (&self->samples);
  rs_cell_table_clear (&self->own_samples);
  rs_cell_table_clear (&self->markers);
  rs_cell_table_clear (&self->spans);
  rs_cell_table_clear (&self->backtrace);
  g_array_unref (self->payloads);
  g_free (self->keys);
  g_string_free (self->backtrace_head, TRUE);
  g_string_free (self->backtrace_tail, TRUE);
  rs_table_clear (&self->scratch.fields.rows, &rs_field_layout);
}

static void
finish_profile (RsGeckoReader *self)
{
  rs_gecko_resolve_types (self);
  rs_gecko_read_at (self, self->own_gaps, rs_gecko_read_own_gaps);
  rs_gecko_read_at (self, self->own_process_members, rs_gecko_read_own_process_members);
  if (!self->own)
    rs_gecko_close_pauses (self);
  if (self->cpu_unit_ns == 0)
    rs_gecko_convert_cycles (self);
  (self->own ? rs_gecko_check_own_columns : rs_gecko_mark_lacking_times) (self);
  if (self->pages->len > 0)
    rs_builder_set_property (self->builder, "pages", g_string_append_c (self->pages, ']')->str, -1);
}

gboolean
rs_gecko_read_with_slabs (RsInput *input, RsSlabs *slabs, RsBuilder *builder, GError **error)
{
  g_auto (RsJson) json;
  RsGeckoReader reader;

  rs_json_init_input (&json, input);
  reader_init (&reader, &json, slabs, builder);
  read_profile (&reader);
  if (!rs_json_failed (&json))
    finish_profile (&reader);
  reader_clear (&reader);
  return rs_json_finish (&json, error);
}

gboolean
rs_gecko_read (RsInput *input, RsBuilder *builder, GError **error)
{
  return rs_gecko_read_with_slabs (input, NULL, builder, error);
}
