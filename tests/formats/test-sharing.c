/* A secret goes into every text of a profile, and must come out in no format. */
#include <string.h>

#include "import-helpers.h"
#include "model/analysis/rs-excerpt.h"
#include "model/profile/rs-notes.h"
#include "model/profile/rs-profile-records.h"
#include "rs-test-profiles.h"

#define SECRET "SECRET"

/* The program's own vocabulary, which docs/formats.md says is kept. There the secret is put in a path. Every
 * other text, also one that is added to the model later, is all secret. */
static const char *const vocabulary[] = {
  "allocation.class_name",
  "category.name",
  "counter.category",
  "counter.color",
  "counter.description",
  "counter.name",
  "counter.unit",
  "field.key",
  "frame.tier",
  "func.name",
  "func.scope_name",
  "lib.arch",
  "lib.breakpad_id",
  "lib.code_id",
  "lib.debug_name",
  "lib.name",
  "marker.name",
  "meta.imported_from",
  "named_weight.name",
  "named_weight.stands_for",
  "named_weight.unit",
  "schema.chart_label",
  "schema.color_field",
  "schema.description",
  "schema.name",
  "schema.table_label",
  "schema.tooltip_label",
  "schema_field.graph_color",
  "schema_field.key",
  "schema_field.label",
  "schema_field.text",
  "subcategory.name",
  "syscall.name",
  "thread.samplers",
  NULL,
};

static void
plant (RsBuilder *builder, const RsTableLayout *layout, const RsColumn *column, guint8 *cells, guint32 n_rows)
{
  g_autofree char *name = g_strconcat (layout->name, ".", column->name, NULL);
  gboolean is_vocabulary = g_strv_contains (vocabulary, name);

  /* A table without rows would pass whatever the rules are. */
  if (column->kind == RS_COLUMN_STRING && n_rows == 0)
    g_error ("The test's profile has no row for %s", name);
  for (gsize row = 0; row < n_rows && column->kind == RS_COLUMN_STRING; row++)
    {
      RsStringIndex string;

      memcpy (&string, cells + row * sizeof string, sizeof string);
      string = is_vocabulary ? rs_builder_intern_printf (builder, "n%u /home/" SECRET "/%s", string, name)
                             : rs_builder_intern_printf (builder, "\"" SECRET " %s\"", name);
      memcpy (cells + row * sizeof string, &string, sizeof string);
    }
}

/* The first category is built in. */
static void
plant_in_tables (RsBuilder *builder, gpointer holder, const RsTableSlot *slots)
{
  for (const RsTableSlot *slot = slots; slot->layout != NULL; slot++)
    for (guint i = 0; i < slot->layout->n_columns && slot->id != RS_NONE; i++)
      {
        const RsColumn *column = &slot->layout->columns[i];
        RsRows *table = rs_table_slot_get (slot, holder);
        gsize first = slot->layout == &rs_category_layout;

        rs_table_unshare (table, slot->layout);
        plant (builder, slot->layout, column, rs_table_get_column (table, column) + first * column->size,
               table->length - first);
      }
}

static RsProfile *
make_secretive_profile (void)
{
  g_autoptr (RsProfile) base =
      rs_test_profile_generate (&(RsTestShape){ 1, 1, 10, 30, 4, 100, 100, 500, 20 });
  g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (base);
  RsProfile *profile = rs_builder_peek (builder);
  RsThread *thread = profile->threads[0];

  rs_builder_intern_subcategory (builder, 1, "part");
  rs_builder_set_property (builder, "key", "1", -1);
  rs_builder_add_warning_text (builder, "warning");
  rs_builder_add_note (builder, &RS_NOTE_INIT ("note", RS_PIN_FUNCTION));
  rs_thread_add_amount (
      thread,
      &(RsAmount){ .weight = rs_builder_add_named_weight (builder, &(RsNamedWeight){ 0 }), .value = 1 });
  rs_thread_add_wait (thread, &(RsWaitRow){ .end_ns = 1000, .waker = RS_NONE, .waker_stack = RS_NONE });
  rs_thread_add_syscalls (thread, 0, RS_EMPTY_STRING, 1, 1000);

  plant_in_tables (builder, profile, rs_profile_slots);
  plant_in_tables (builder, thread, rs_thread_slots);
  plant_in_tables (builder, &thread->levels[0], rs_span_level_slots);
  plant_in_tables (builder, profile->counters[0], rs_counter_slots);
  for (RsRecord kind = 0; kind < RS_N_RECORDS; kind++)
    for (guint i = 0; i < rs_record_layouts[kind].n_columns; i++)
      {
        const RsColumn *member = &rs_record_layouts[kind].columns[i];

        plant (builder, &rs_record_layouts[kind], member, rs_record_get (profile, kind, 0) + member->offset,
               1);
      }
  for (guint32 row = 0; row < thread->fields.rows.length; row++)
    {
      thread->fields.kind[row] = row % 3 == 0 ? RS_VALUE_JSON : RS_VALUE_STRING;
      thread->fields.value[row].string = rs_builder_intern_string (builder, "[\"" SECRET "\"]", -1);
    }
  rs_builder_set_property (builder, "meta." SECRET, "1", -1);
  return rs_builder_finish (builder, NULL);
}

static gboolean
tells_secret (const RsProfile *profile, RsFormat format)
{
  g_autoptr (GBytes) bytes = write_bytes (profile, format, RS_WEIGHT_WALL);
  g_autoptr (RsProfile) unpacked =
      format == RS_FORMAT_CAPTURE ? rs_profile_load_bytes (bytes, NULL, NULL) : NULL;

  if (format == RS_FORMAT_CAPTURE)
    return memmem (unpacked->text.byte, unpacked->text.rows.length, SECRET, strlen (SECRET)) != NULL;
  return memmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), SECRET, strlen (SECRET)) != NULL;
}

static void
test_every_text (void)
{
  g_autoptr (RsProfile) secretive = make_secretive_profile ();
  g_autoptr (RsProfile) stripped = rs_profile_strip (secretive, NULL);

  for (RsStringIndex string = 0; string < stripped->strings.rows.length; string++)
    if (strstr (rs_profile_get_string (stripped, string), SECRET) != NULL)
      g_error ("This was kept: %s", rs_profile_get_string (stripped, string));
  for (RsFormat format = 0; format < RS_N_FORMATS; format++)
    {
      g_assert_true (tells_secret (secretive, format));
      g_assert_false (tells_secret (stripped, format));
    }
  g_assert_true (has_warning (stripped, "removed for sharing"));
}

static void
add_thread (RsBuilder *builder, const char *name, RsFrameIndex frame)
{
  RsStringIndex string = rs_builder_intern_string (builder, name, -1);
  RsThreadIndex thread =
      rs_builder_add_thread (builder, rs_builder_add_process (builder, 0, string), 0, string);

  rs_thread_add_sample (
      rs_builder_get_thread (builder, thread),
      &(RsSample){ 0, rs_builder_intern_stack (builder, RS_NONE, frame), RS_NS_PER_MS, RS_NS_PER_MS, 1 });
}

static RsFrameIndex
intern_scope (RsBuilder *builder, const char *name, const char *label)
{
  RsStringIndex text = rs_builder_intern_string (builder, label, -1);

  return name != NULL
             ? rs_builder_intern_scope (builder, rs_builder_intern_string (builder, name, -1), text, RS_NONE)
             : rs_builder_intern_label (builder, text, RS_NONE);
}

static void
test_titles_and_scopes (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) recorded = NULL, stripped = NULL;
  RsStackIndex worker = rs_test_intern_stack (builder, "worker");

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  rs_builder_intern_lib (builder, &(RsLib){ rs_builder_intern_string (builder, "server3.1", -1) });
  add_thread (builder, "server --token=" SECRET, intern_scope (builder, "Read file", "Read file " SECRET));
  add_thread (builder, SECRET, intern_scope (builder, "", SECRET));
  add_thread (builder, SECRET, intern_scope (builder, NULL, "Query " SECRET));
  add_thread (builder, "worker", rs_builder_peek (builder)->stacks.frame[worker]);
  add_thread (builder, "GeckoMain", intern_scope (builder, NULL, "[incomplete stack]"));
  recorded = rs_builder_finish (builder, NULL);
  stripped = rs_profile_strip (recorded, NULL);

  assert_stacks (
      stripped, RS_WEIGHT_SAMPLES,
      "GeckoMain;[incomplete stack] 1|Thread 2;Query 1|Thread 2;Scope 1|server;Read file 1|worker;worker 1");
  g_assert_cmpstr (rs_profile_get_string (stripped, stripped->processes[0]->name), ==, "server");
  for (RsFormat format = 0; format < RS_N_FORMATS; format++)
    g_assert_false (tells_secret (stripped, format));
}

static void
test_runtime_labels (void)
{
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autoptr (RsProfile) recorded = NULL, stripped = NULL;
  const char *const labels[] = { "[waiting for the GIL]", "[JIT compilation]", "[Python code]",
                                 "[JavaScript code]", ("[Query " SECRET "]") };

  rs_builder_peek (builder)->meta.flags = RS_PROFILE_RECORDED;
  for (guint i = 0; i < G_N_ELEMENTS (labels); i++)
    add_thread (builder, "main", intern_scope (builder, NULL, labels[i]));
  recorded = rs_builder_finish (builder, NULL);
  stripped = rs_profile_strip (recorded, NULL);

  assert_stacks (stripped, RS_WEIGHT_SAMPLES,
                 "main;[JIT compilation] 1|main;[JavaScript code] 1|main;[Python code] 1|main;[Query 1|"
                 "main;[waiting for the GIL] 1");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sharing/every-text", test_every_text);
  g_test_add_func ("/sharing/titles-and-scopes", test_titles_and_scopes);
  g_test_add_func ("/sharing/runtime-labels", test_runtime_labels);
  return g_test_run ();
}
