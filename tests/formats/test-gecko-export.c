/* Writing Gecko profiles: reopening loses nothing, and a reader that ignores `ringside` still sees the truth.
 */
#include "gecko-texts.h"
#include "import-helpers.h"
#include "model/profile/rs-profile-records.h"
#include "rs-test-markers.h"
#include "rs-test-profiles.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

/* Describes rows by what they refer to, as a saved file numbers them afresh. */
typedef struct
{
  const RsProfile *profile;
  const RsThread *thread;
  GString *text;
} Describer;

static void describe_row (Describer *self, const RsRows *table, const RsTableLayout *layout, guint32 row);

static void
describe_cell (Describer *self, const RsColumn *column, guint64 cell)
{
  static const RsTableLayout *const targets[] = {
    [RS_COLUMN_CATEGORY] = &rs_category_layout, [RS_COLUMN_SUBCATEGORY] = &rs_subcategory_layout,
    [RS_COLUMN_LIB] = &rs_lib_layout,           [RS_COLUMN_FUNC] = &rs_func_layout,
    [RS_COLUMN_FRAME] = &rs_frame_layout,       [RS_COLUMN_STACK] = &rs_stack_layout,
    [RS_COLUMN_SCHEMA] = &rs_schema_layout,
  };
  const RsTableSlot *slot = rs_profile_slots;

  if (column->kind == RS_COLUMN_STRING)
    g_string_append (self->text, rs_profile_get_string (self->profile, cell));
  else if (column->kind >= G_N_ELEMENTS (targets) || targets[column->kind] == NULL || cell == RS_NONE)
    g_string_append_printf (self->text, "%" G_GINT64_FORMAT, (gint64) cell);
  else
    {
      while (slot->layout != targets[column->kind])
        slot++;
      describe_row (self, rs_table_slot_get (slot, self->profile), slot->layout, cell);
    }
}

static void
describe_fields (Describer *self, guint32 first, guint32 n_fields)
{
  const RsFieldTable *fields = &self->thread->fields;

  for (guint32 field = first; field < first + n_fields; field++)
    {
      RsValue value = fields->value[field];

      g_string_append_printf (self->text, " %s:", rs_profile_get_string (self->profile, fields->key[field]));
      if (rs_value_kind_has_string (fields->kind[field]))
        g_string_append (self->text, rs_profile_get_string (self->profile, value.string));
      else
        g_string_append_printf (self->text, "%.17g",
                                fields->kind[field] == RS_VALUE_REAL ? value.real : (double) value.integer);
    }
}

static void
describe_row (Describer *self, const RsRows *table, const RsTableLayout *layout, guint32 row)
{
  guint32 first_field = 0;

  g_string_append_c (self->text, '(');
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    {
      guint64 cell = 0;

      memcpy (&cell, rs_table_get_column (table, column) + (gsize) row * column->size, column->size);
      g_string_append_printf (self->text, " %s=", column->name);
      if (g_str_equal (column->name, "first_field"))
        first_field = cell;
      else if (g_str_equal (column->name, "n_fields"))
        describe_fields (self, first_field, cell);
      /* A recording has no weights of its own: they are what each file gives. */
      else if (!g_str_equal (column->name, "weight") || !(self->profile->meta.flags & RS_PROFILE_RECORDED))
        describe_cell (self, column, cell);
    }
  g_string_append_c (self->text, ')');
}

static void
describe_table (Describer *self, const RsRows *table, const RsTableLayout *layout)
{
  for (guint32 row = 0; row < table->length && layout != &rs_field_layout; row++)
    {
      describe_row (self, table, layout, row);
      g_string_append_c (self->text, '\n');
    }
}

static void
describe_tables (Describer *self, gconstpointer holder, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    describe_table (self, rs_table_slot_get (slot, holder), slot->layout);
}

#define S(string) rs_profile_get_string (profile, string)

static GStrv
describe (const RsProfile *profile)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const RsProfileMeta *meta = &profile->meta;
  Describer self = { profile, NULL, text };

  g_string_printf (text, "%s %s %u %f %ld %ld %ld %lu\n", S (meta->product), S (meta->imported_from),
                   meta->flags, meta->start_time_ms, meta->interval_ns, meta->start_ns, meta->end_ns,
                   meta->lost_records);
  describe_table (&self, &profile->schema_fields.rows, &rs_schema_field_layout);
  describe_table (&self, &profile->warnings.rows, &rs_warning_layout);
  describe_table (&self, &profile->gaps.rows, &rs_gap_layout);
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const RsProcess *p = profile->processes[i];

      g_string_append_printf (text, "%s %s %s %s %u %d %d %ld %ld\n", S (p->pid), S (p->name), S (p->type),
                              S (p->command_line), p->parent, p->exit_code, p->exit_signal, p->start_ns,
                              p->end_ns);
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      const RsThread *t = self.thread = profile->threads[i];

      g_string_append_printf (text, "%s %s %u %u %ld %ld\n", S (t->tid), S (t->name), t->process, t->flags,
                              t->start_ns, t->end_ns);
      describe_tables (&self, t, rs_thread_slots);
      for (guint32 depth = 0; depth < t->n_levels; depth++)
        describe_tables (&self, &t->levels[depth], rs_span_level_slots);
    }
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const RsCounter *c = profile->counters[i];

      g_string_append_printf (text, "%s %s %s %s %s %u %u\n", S (c->name), S (c->category),
                              S (c->description), S (c->unit), S (c->color), c->process, c->flags);
      describe_tables (&self, c, rs_counter_slots);
    }
  return g_strsplit (text->str, "\n", -1);
}

static void
assert_same (const RsProfile *actual, const RsProfile *expected)
{
  g_auto (GStrv) ours = describe (actual), theirs = describe (expected);

  for (guint i = 0; ours[i] != NULL || theirs[i] != NULL; i++)
    g_assert_cmpstr (ours[i], ==, theirs[i]);
  for (guint32 row = 0; row < expected->properties.rows.length; row++)
    {
      const char *key = rs_profile_get_string (expected, expected->properties.key[row]);

      g_assert_cmpstr (rs_profile_get_property (actual, key), ==, rs_profile_get_property (expected, key));
    }
}

static void
assert_survives (const RsProfile *profile)
{
  g_autoptr (RsProfile) processed = save_and_load (profile, RS_FORMAT_PROCESSED, 0);
  g_autoptr (RsProfile) raw = save_and_load (profile, RS_FORMAT_GECKO, 0);

  assert_same (processed, profile);
  assert_same (raw, profile);
}

/* Gives each member that is written by its layout a value. */
static void
set_members (const RsProfile *profile, RsRecord record, guint32 index, guint first_id)
{
  const RsTableLayout *layout = &rs_record_layouts[record];

  for (const RsColumn *member = layout->columns; member < layout->columns + layout->n_columns; member++)
    if (member->id >= first_id)
      memcpy (rs_record_get (profile, record, index) + member->offset,
              &(guint64){ member->kind <= RS_COLUMN_DURATION && member->limit == 0 ? member->id : 0 }, member->size);
}

static void
test_own_columns (void)
{
  g_autoptr (RsProfile) base = rs_test_profile_generate (&(RsTestShape){ 1, 2, 30, 60, 5, 20 });
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (base);
  RsStringIndex name = rs_builder_intern_string (builder, "name", -1);
  RsThread *thread = rs_builder_get_thread (builder, 1);
  g_autoptr (RsProfile) profile = NULL;

  rs_thread_add_wait (thread, &(RsWaitRow){ 10, 2000001, 7, rs_test_intern_stack (builder, "only;waits"), name, 0,
      rs_test_intern_stack (builder, "only;wakes"), RS_WAIT_ON_PIPE, RS_WAKE_THREAD, RS_WAIT_IN_POLL });
  rs_thread_add_wait (thread, &(RsWaitRow){ 3000000, 4000000, 0, RS_NONE, 0, RS_NONE, RS_NONE });
  rs_thread_add_syscalls (thread, 5, name, 3, 999);
  set_members (rs_builder_peek (builder), RS_RECORD_THREAD, 1, 9);
  set_members (rs_builder_peek (builder), RS_RECORD_PROCESS, 0, 10);
  profile = rs_builder_finish (builder, NULL);
  assert_survives (profile);
  for (RsFormat format = RS_FORMAT_PROCESSED; format <= RS_FORMAT_GECKO; format++)
    {
      g_autoptr (RsProfile) saved = save_and_load (profile, format, 0);
      g_autoptr (GBytes) written = write_bytes (profile, format, 0);
      g_autoptr (GString) text = g_string_new_len (g_bytes_get_data (written, NULL), g_bytes_get_size (written));

      g_assert_cmpuint (saved->threads[1]->creator, ==, 0);
      g_assert_cmpmem (&saved->threads[1]->usage, sizeof (RsUsage), &thread->usage, sizeof (RsUsage));
      g_assert_cmpmem (&saved->processes[0]->usage, sizeof (RsUsage), &profile->processes[0]->usage, sizeof (RsUsage));
      g_assert_cmpuint (saved->processes[0]->peak_resident_bytes, ==, 14);
      g_assert_cmpuint (g_string_replace (text, "\"waker\":[0", "\"waker\":[2", 0), ==, 1);
      assert_refused (text->str, RS_FORMAT_ERROR_CORRUPT, "waker");
    }
}

static void
test_generated (void)
{
  for (guint32 seed = 0; seed < 6; seed++)
    {
      g_autoptr (RsProfile) profile =
          rs_test_profile_generate (&(RsTestShape){ seed, 1 + seed * 5, 30, 60, 5, 200, 100, 100, 50 });

      assert_survives (profile);
    }
}

static void
test_imported (void)
{
  g_autoptr (RsProfile) profile = load_text ("{" META (",'oscpu':'Linux',"
      "'extensions':{'schema':{'id':0},'data':[['e']]},"
      "'markerSchema':[{'name':'X','display':['marker-table'],'tableLabel':'{marker.data.s}',"
      "'graphs':[{'key':'n','type':'bar','color':'red'}],"
      "'data':[{'label':'Note','value':'fixed'},{'key':'s','format':'flow-id','searchable':true},"
      "{'key':'t','format':{'type':'table','columns':[{'label':'a'}]}}]}]")
      ",'pages':[{'url':'a'}],'pausedRanges':[{'startTime':1,'endTime':null}],"
      "'threads':[{" NAMES "," TABLE ("samples", "'stack':0,'time':1,'eventDelay':2",
      "[1,2,0.125],[null,3,51.3]") ","
      MARKERS ("[2,1,0,0,2,{'type':'X','s':1,'t':[[1]],'n':0.1}],"
      "[2,1,2,1,0,{'type':5,'cause':{'stack':0},'stack':null,'ringside.a':'\\u0001'}],[3,0,1,3],[3,2,0,2],"
      "[2,1,2,1,1,{'type':'Network','id':1,'status':'STATUS_START'}],"
      "[2,2,6,1,1,{'type':'Network','id':1,'status':'STATUS_STOP','startTime':2}],"
      "[2,3,4,1,1,{'type':'Network','id':1,'status':'STATUS_START'}],"
      "[3,4,0,0,1,{'type':'CompositorScreenshot','url':0}],[3,5,0,0,1,{'type':'Unknown','flag':true}],"
      "[3,5,0,0,1,{'type':'JS allocation','size':8,'className':'Map'}]") "}]}");

  assert_survives (profile);
}

static RsThread *
add_thread (RsBuilder *builder)
{
  RsProcessIndex process = rs_builder_add_process (builder, 0, 0);

  return rs_builder_get_thread (
      builder,
      rs_builder_add_thread (builder, process, 0, rs_builder_intern_string (builder, "GeckoMain", -1)));
}

/* It runs for 3 ms and then waits for @wait_ns, within a span. */
static RsProfile *
make_recording (guint n_threads, gint64 wait_ns)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsProfile *profile = rs_builder_peek (builder);

  profile->meta.flags = RS_PROFILE_RECORDED;
  profile->meta.lost_records = 7;
  for (guint i = 0; i < n_threads; i++)
    {
      RsThread *thread = add_thread (builder);
      RsSpanLevel *level = rs_thread_ensure_level (thread, 0);

      thread->flags = RS_THREAD_HAS_CPU;
      rs_thread_add_sample (
          thread, &(RsSample){ 0, rs_test_intern_stack (builder, "main;worker:3"), 3000000, 3000000, 1 });
      rs_thread_add_sample (thread, &(RsSample){ 3000000, rs_test_intern_stack (builder, "main;wait"),
                                                 wait_ns, 0, 1, .state = RS_STATE_LOCK });
      rs_thread_add_field (thread, rs_builder_intern_string (builder, "arg1", -1), RS_VALUE_INTEGER,
                           (RsValue){ 5 });
      rs_span_level_add (level, 1000, wait_ns, rs_test_intern_stack (builder, "scope"));
      rs_span_level_add_note (level, 0, 1, RS_SPAN_UNENDED);
    }
  profile->processes[0]->exit_signal = 9;
  rs_builder_add_gap (builder, RS_GAP_LOST, 0, 0, (RsRange){ 1, 2 });
  rs_builder_add_warning (builder, "Something was lost.");
  rs_builder_set_property (builder, "sampler", "\"timer\"", -1);
  rs_counter_add_sample (rs_builder_add_counter (builder, 0, 0), 5, 100, 0);
  return rs_builder_finish (builder, NULL);
}

static RsProfile *
load_as_others_do (const RsProfile *profile, RsFormat format)
{
  g_autoptr (GBytes) written = write_bytes (profile, format, 0);
  g_autoptr (GString) text = g_string_new_len (g_bytes_get_data (written, NULL), g_bytes_get_size (written));

  g_assert_cmpuint (g_string_replace (text, "\"ringside\":", "\"unknown!\":", 0), >, 0);
  return load_text (text->str);
}

static void
test_seen_by_others (gconstpointer format)
{
  g_autoptr (RsProfile) profile = make_recording (1, 20 * RS_NS_PER_MS);
  g_autoptr (RsProfile) seen = load_as_others_do (profile, GPOINTER_TO_UINT (format));
  const RsSampleTable *samples = &seen->threads[0]->samples;
  RsCategoryIndex category = rs_profile_get_stack_categories (seen)[samples->stack[samples->rows.length - 1]];

  assert_survives (profile);
  assert_stacks (seen, RS_WEIGHT_SAMPLES,
                 GPOINTER_TO_UINT (format) == RS_FORMAT_GECKO
                     ? "GeckoMain (traced);scope 20|GeckoMain;main;wait 20|GeckoMain;main;worker:3 3"
                     : "GeckoMain (traced);scope 19.999|GeckoMain;main;wait 20|GeckoMain;main;worker:3 3");
  g_assert_cmpint (samples->cpu_ns[0] * (GPOINTER_TO_UINT (format) == RS_FORMAT_GECKO ? 3 : 1), ==,
                   3 * RS_NS_PER_MS);
  g_assert_cmpuint (seen->categories.color[category], ==, RS_COLOR_TRANSPARENT);
  assert_markers (seen, 0, "scope 1-20000 arg1=5");
  g_assert_cmpfloat (seen->counters[0]->samples.delta[0], ==, 0);
  g_assert_cmpfloat (seen->counters[0]->samples.delta[1], ==, 100);
}

static RsStackWeights *
weigh (const RsProfile *profile, RsThreadIndex thread, RsWeight weight)
{
  return rs_stack_weights_new (profile, &(RsScope){ &thread, 1, RS_RANGE_ALL, weight });
}

/* Other tools make their call trees from samples. */
static void
test_spans_as_samples (void)
{
  g_autoptr (RsProfile) trace = load_text ("[{'ph':'X','name':'a','tid':1,'ts':0,'dur':9000},"
      "{'ph':'X','name':'b','tid':1,'ts':0,'dur':2000},{'ph':'X','name':'nothing','tid':1,'ts':3000,'dur':0},"
      "{'ph':'X','name':'b','tid':1,'ts':6000,'dur':3000},"
      "{'ph':'X','name':'c','tid':1,'ts':50000,'dur':1000}]");
  g_autoptr (RsProfile) processed = load_as_others_do (trace, RS_FORMAT_PROCESSED);
  g_autoptr (RsProfile) raw = load_as_others_do (trace, RS_FORMAT_GECKO);

  assert_survives (trace);
  assert_stacks (processed, RS_WEIGHT_SAMPLES, "1;a 4|1;a;b 5|1;c 1");
  assert_stacks (raw, RS_WEIGHT_SAMPLES, "GeckoMain;a 4|GeckoMain;a;b 5|GeckoMain;c 1");
  for (guint32 seed = 0; seed < 6; seed++)
    {
      g_autoptr (RsProfile) profile =
          rs_test_profile_generate (&(RsTestShape){ seed, 1, 30, 60, 5, 20, 0, 300 });
      g_autoptr (GBytes) written = write_bytes (profile, RS_FORMAT_PROCESSED, 0);
      g_autoptr (RsProfile) kept =
          rs_profile_load_bytes (written, &(RsLoadOptions){ .keeps_traced_samples = TRUE }, NULL);
      g_autoptr (RsStackWeights) spans = weigh (kept, 0, RS_WEIGHT_TRACED),
                                 samples = weigh (kept, 1, RS_WEIGHT_WALL);

      g_assert_cmpuint (spans->n_stacks, >, 0);
      for (guint32 i = 0; i < spans->n_stacks; i++)
        g_assert_cmpfloat (samples->weight[spans->stacks[i]], ==, spans->weight[spans->stacks[i]]);
    }
}

#define OVERHEAD                                                                                             \
  "'profilerOverhead':{" TABLE ("samples", "'time':0,'threads':1", "[1500,2.5]") ",'statistics':{'n':1}}"

static void
test_overhead (void)
{
  g_autoptr (RsProfile) profile = load_text ("{" META ("")
      ",'threads':[],'processes':[{'meta':{'startTime':1010}," OVERHEAD "," THREADS (SAMPLES ("")) "}]}");

  g_assert_cmpstr (
      rs_profile_get_property (profile, "profilerOverhead.1"), ==,
      "{\"samples\":{\"time\":[11.5],\"locking\":[0],\"expiredMarkerCleaning\":[0],\"counters\":[0],"
      "\"threads\":[2.5],\"length\":1},\"statistics\":{\"n\":1}}");
  assert_survives (profile);
}

static void
test_source_texts (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("{'meta':{'preprocessedProfileVersion':75},'threads':[{'samples':{}}],"
                 "'shared':{'sources':{'filename':[1,0],'content':[null,'f()\\n']},"
                 "'stringArray':['a.js','b.js']}}");

  g_assert_cmpstr (rs_profile_get_property (profile, "source.a.js"), ==, "\"f()\\n\"");
  g_assert_cmpuint (profile->properties.rows.length, ==, 1);
  assert_survives (profile);
}

/* A capture may hold any JSON under any key. */
static void
test_odd_properties (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) profile = NULL, reopened = NULL;

  rs_builder_set_property (builder, "pages", "5", -1);
  rs_builder_set_property (builder, "meta.extensions", "5", -1);
  profile = rs_builder_finish (builder, NULL);
  reopened = save_and_load (profile, RS_FORMAT_PROCESSED, 0);
  g_assert_cmpstr (rs_profile_get_property (reopened, "meta.extensions"), ==, "5");
}

static void
test_long_waits (void)
{
  g_autoptr (RsProfile) profile = make_recording (2000, 3600 * RS_NS_PER_S);
  g_autoptr (GBytes) written = write_bytes (profile, RS_FORMAT_GECKO, 0);
  g_autoptr (RsProfile) reopened = rs_profile_load_bytes (written, NULL, NULL);

  g_assert_cmpuint (g_bytes_get_size (written), <, 50 << 20);
  assert_same (reopened, profile);
}

static void
test_weights (void)
{
  static const double weights[] = { 0.25, 7, -2, 1e15 };

  for (guint i = 0; i < G_N_ELEMENTS (weights); i++)
    {
      g_autoptr (RsBuilder) builder = rs_builder_new ();
      RsThread *thread = add_thread (builder);
      g_autoptr (RsProfile) profile = NULL;

      rs_thread_add_sample (thread, &(RsSample){ 0, rs_test_intern_stack (builder, "a"), 10, 5, weights[i] });
      rs_thread_add_sample (thread, &(RsSample){ 10, rs_test_intern_stack (builder, "b"), 10, 10, 1 });
      assert_survives (profile = rs_builder_finish (builder, NULL));
    }
}

static void
test_collections (void)
{
  g_autoptr (RsProfile) profile = load_text (RAW (NAMES ","
      MARKERS ("[2,1,2,1,0,{'type':'GCMajor','timings':{'mmu_20ms':50,'totals':{'mark':2}}}]")));
  g_autoptr (RsProfile) processed = save_and_load (profile, RS_FORMAT_PROCESSED, 0);
  g_autoptr (RsProfile) raw = save_and_load (processed, RS_FORMAT_GECKO, 0);

  assert_markers (processed, 0, "A 1000-2000 timings={\"mmu_20ms\":0.5,\"phase_times\":{\"mark\":2000.0}}");
  assert_markers (raw, 0, "A 1000-2000 timings={\"mmu_20ms\":50.0,\"totals\":{\"mark\":2.0}}");
}

/* The Firefox Profiler renumbers the rows of a file that it saves again, and keeps members it does not know.
 */
static void
test_saved_again (void)
{
  g_autoptr (RsProfile) profile = make_recording (1, 20 * RS_NS_PER_MS), upgraded = NULL;
  g_autoptr (GBytes) written = write_bytes (profile, RS_FORMAT_PROCESSED, 0);
  g_autoptr (GString) text = g_string_new_len (g_bytes_get_data (written, NULL), g_bytes_get_size (written));

  g_assert_cmpuint (g_string_replace (text, "ProfileVersion\":60", "ProfileVersion\":61", 0), ==, 1);
  upgraded = load_text (text->str);
  g_assert_cmpuint (upgraded->meta.lost_records, ==, 0);
  assert_stacks (upgraded, RS_WEIGHT_WAIT, "GeckoMain;main;wait 20000");
}

/* Other tools find a field by the key that its schema gives. */
static void
test_field_with_reserved_key (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  RsThread *thread = rs_builder_get_thread (
      builder, rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, 0), 0, 0));
  RsSchemaField field = { .key = rs_builder_intern_string (builder, "cause", -1) };
  RsSchema schema = { .name = rs_builder_intern_string (builder, "GC", -1), .declared = TRUE };
  g_autoptr (RsProfile) profile = NULL, reopened = NULL;
  g_autoptr (GBytes) bytes = NULL;

  rs_test_add_text (builder, thread, "cause", "full");
  rs_test_add_marker (builder, thread, "Pause", rs_builder_intern_schema (builder, &schema, &field, 1),
                      (RsRange){ 1000, 2000 });
  profile = rs_builder_finish (builder, NULL);
  bytes = write_bytes (profile, RS_FORMAT_PROCESSED, 0);
  g_assert_nonnull (g_strstr_len (g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes),
                                  "\"key\":\"ringside.cause\""));
  reopened = save_and_load (profile, RS_FORMAT_PROCESSED, 0);
  g_assert_cmpstr (rs_profile_get_string (reopened, reopened->schema_fields.key[0]), ==, "cause");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gecko/export/generated", test_generated);
  g_test_add_func ("/gecko/export/own-columns", test_own_columns);
  g_test_add_func ("/gecko/export/imported", test_imported);
  g_test_add_data_func ("/gecko/export/seen-by-others/processed", GUINT_TO_POINTER (RS_FORMAT_PROCESSED),
                        test_seen_by_others);
  g_test_add_data_func ("/gecko/export/seen-by-others/raw", GUINT_TO_POINTER (RS_FORMAT_GECKO),
                        test_seen_by_others);
  g_test_add_func ("/gecko/export/spans-as-samples", test_spans_as_samples);
  g_test_add_func ("/gecko/export/overhead", test_overhead);
  g_test_add_func ("/gecko/export/source-texts", test_source_texts);
  g_test_add_func ("/gecko/export/odd-properties", test_odd_properties);
  g_test_add_func ("/gecko/export/long-waits", test_long_waits);
  g_test_add_func ("/gecko/export/weights", test_weights);
  g_test_add_func ("/gecko/export/saved-again", test_saved_again);
  g_test_add_func ("/gecko/export/collections", test_collections);
  g_test_add_func ("/gecko-export/field-with-reserved-key", test_field_with_reserved_key);
  return g_test_run ();
}
