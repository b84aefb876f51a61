/* Notes in files, excerpts and reports, and functions found again by their names. */
#include <json-glib/json-glib.h>

#include "formats/rs-export.h"
#include "import-helpers.h"
#include "model/analysis/rs-excerpt.h"
#include "rs-test-command.h"
#include "rs-test-story.h"

#define AWKWARD "<b>&\"{marker.name}\" \\ \x1b[31m ü"
#define ALL_NOTES "moment 5-5 " AWKWARD "|range 10-30 slow here|function parse cache it"

static RsProfile *
make_profile (void)
{
  g_autoptr (RsBuilder) story = rs_story_new ();
  RsThreadIndex thread = rs_story_start_process (story, "app", RS_NONE, 0);
  RsNote notes[] = { RS_NOTE_INIT ("cache it", RS_PIN_FUNCTION), RS_NOTE_INIT ("slow here", RS_PIN_RANGE),
                     RS_NOTE_INIT (AWKWARD, RS_PIN_MOMENT) };

  rs_story_work (story, thread, 20, "main;draw");
  rs_story_work (story, thread, 20, "main;parse;lex");
  notes[0].func.name = "parse";
  notes[1].range = (RsRange){ 10 * RS_NS_PER_MS, 30 * RS_NS_PER_MS };
  notes[2].range = (RsRange){ 5 * RS_NS_PER_MS, 5 * RS_NS_PER_MS };
  for (guint i = 0; i < G_N_ELEMENTS (notes); i++)
    rs_builder_add_note (story, &notes[i]);
  return rs_builder_finish (story, NULL);
}

static void
assert_notes (const RsProfile *profile, const char *expected)
{
  g_autoptr (RsNotes) notes = rs_notes_new_from_profile (profile);
  g_autofree RsFuncIndex *funcs = rs_notes_find_funcs (notes, profile);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < notes->n_notes; i++)
    {
      const RsNote *note = &notes->notes[i];

      g_string_append_printf (text, "%s%s ", i > 0 ? "|" : "", rs_pin_names[note->pin]);
      if (note->pin == RS_PIN_FUNCTION)
        g_string_append (text, funcs[i] != RS_NONE ? rs_profile_get_func_name (profile, funcs[i]) : "?");
      else
        g_string_append_printf (text, "%g-%g", (double) note->range.start_ns / RS_NS_PER_MS,
                                (double) note->range.end_ns / RS_NS_PER_MS);
      g_string_append_printf (text, " %s", note->text);
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static gboolean
has_text (const RsProfile *profile, const char *text)
{
  return memmem (profile->text.byte, profile->text.rows.length, text, strlen (text)) != NULL;
}

static const RsFormat formats[] = { RS_FORMAT_CAPTURE, RS_FORMAT_PROCESSED, RS_FORMAT_GECKO,
                                    RS_FORMAT_CHROME };

static void
test_round_trips (void)
{
  g_autoptr (RsProfile) profile = make_profile ();

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) once = save_and_load (profile, formats[i], RS_WEIGHT_WALL);
      g_autoptr (RsProfile) twice = save_and_load (once, formats[i], RS_WEIGHT_WALL);

      assert_notes (twice, ALL_NOTES);
      assert_markers (twice, 0, "");
    }
}

/* Without their category they stay what other tools see. */
static void
test_markers (void)
{
  g_autoptr (RsProfile) profile = make_profile ();

  for (guint i = 1; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (GBytes) bytes = write_bytes (profile, formats[i], RS_WEIGHT_WALL);
      g_autoptr (GString) text =
          g_string_new_len (g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes));
      g_autoptr (GBytes) changed = NULL;
      g_autoptr (RsProfile) foreign = NULL;

      g_string_replace (text, "Ringside Notes", "Remarks", 0);
      changed = g_bytes_new (text->str, text->len);
      foreign = rs_profile_load_bytes (changed, NULL, NULL);
      assert_markers (foreign, 0,
                      "Note: " AWKWARD " 5000-5000 text=" AWKWARD
                      "|Note: cache it 20000-20000 text=cache it function=parse library= file="
                      "|Note: slow here 10000-30000 text=slow here");
    }
}

static void
test_excerpts (void)
{
  g_autoptr (RsProfile) profile = make_profile ();
  g_autoptr (RsProfile) early = rs_profile_cut (profile, NULL, 0, (RsRange){ 0, 15 * RS_NS_PER_MS }, NULL);
  g_autoptr (RsProfile) late =
      rs_profile_cut (profile, NULL, 0, (RsRange){ 32 * RS_NS_PER_MS, 40 * RS_NS_PER_MS }, NULL);
  g_autoptr (RsProfile) merged =
      rs_profile_merge ((const RsProfile *[]){ late, early }, NULL, 2, RS_ALIGN_START, NULL);

  assert_notes (early, "moment 5-5 " AWKWARD "|range 10-15 slow here");
  assert_notes (late, "function parse cache it");
  assert_notes (merged, "moment 37-37 " AWKWARD "|range 42-47 slow here|function parse cache it");
}

static RsProfile *
export_capture (const RsProfile *profile, RsExport export)
{
  g_autoptr (RsProfile) prepared =
      rs_export_prepare (&export, profile, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL);

  return save_and_load (prepared, RS_FORMAT_CAPTURE, RS_WEIGHT_WALL);
}

static void
test_nothing_lingers (void)
{
  g_autoptr (RsProfile) profile = make_profile ();
  g_autoptr (RsNotes) all = rs_notes_new_from_profile (profile);
  g_autoptr (RsNotes) fewer = rs_notes_new_edited (all, 1, NULL);
  g_autoptr (RsProfile) first = export_capture (profile, (RsExport){ FALSE, all, "{\"search\":\"first\"}" });
  g_autoptr (RsProfile) shared = export_capture (first, (RsExport){ TRUE, all, "{\"search\":\"first\"}" });

  g_assert_false (has_text (shared, "slow here") || has_text (shared, "first"));
  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    {
      g_autoptr (RsProfile) opened = save_and_load (first, formats[i], RS_WEIGHT_WALL);
      g_autoptr (RsProfile) second = export_capture (opened, (RsExport){ FALSE, fewer, "{}" });
      g_autofree char *stacks = describe_stacks (opened, RS_WEIGHT_WALL);

      g_assert_true (has_text (opened, "slow here"));
      g_assert_false (has_text (second, "slow here") || has_text (second, "first"));
      g_assert_cmpstr (rs_profile_get_property (second, RS_VIEW_PROPERTY), ==, "{}");
      assert_notes (second, "moment 5-5 " AWKWARD "|function parse cache it");
      assert_stacks (second, RS_WEIGHT_WALL, stacks);
    }
}

static void
test_commands (void)
{
  const char *path = rs_test_scratch_path ("a.ringside"), *copy = rs_test_scratch_path ("b.json");
  g_autoptr (RsProfile) profile = make_profile ();
  g_auto (RsTestRun) converted = { 0 }, shared = { 0 }, text = { 0 }, json = { 0 };
  g_autoptr (JsonNode) report = NULL;
  JsonArray *notes;

  g_assert_true (rs_profile_save (profile, path, &(RsSaveOptions){ RS_FORMAT_CAPTURE }, NULL));
  converted = rs_test_ringside ("convert", path, copy);
  text = rs_test_ringside ("report", copy);
  g_assert_nonnull (strstr (text.out, "slow here"));
  g_assert_nonnull (strstr (text.out, "From 10.0"));
  g_assert_null (strchr (text.out, '\x1b'));

  json = rs_test_ringside ("report", "--format", "json", copy);
  report = json_from_string (json.out, NULL);
  notes = json_object_get_array_member (json_node_get_object (report), "notes");
  g_assert_cmpuint (json_array_get_length (notes), ==, 3);
  g_assert_cmpstr (json_object_get_string_member (json_array_get_object_element (notes, 0), "text"), ==,
                   AWKWARD);
  g_assert_cmpfloat (json_object_get_double_member (json_array_get_object_element (notes, 1), "duration_us"),
                     ==, 20000);
  g_assert_cmpstr (json_object_get_string_member (json_array_get_object_element (notes, 2), "function"), ==,
                   "parse");

  shared = rs_test_ringside ("convert", "--share", "--format", "chrome", path, "-");
  g_assert_nonnull (strstr (shared.err, "Notes are private"));
  g_assert_null (strstr (shared.out, "slow here"));
}

static gboolean
is_replaceable (const char *path, const GByteArray *bytes)
{
  gboolean answer = FALSE;
  g_autoptr (RsProfile) profile = NULL;

  g_assert_true (g_file_set_contents (path, (const char *) bytes->data, bytes->len, NULL));
  profile = rs_profile_load (path, &(RsLoadOptions){ .out_is_replaceable = &answer }, NULL);
  g_assert_nonnull (profile);
  return answer;
}

static void
test_replaceable (void)
{
  const char *path = rs_test_scratch_path ("a.ringside");
  g_autoptr (RsProfile) profile = make_profile ();
  g_autoptr (GByteArray) capture =
      g_bytes_unref_to_array (write_bytes (profile, RS_FORMAT_CAPTURE, RS_WEIGHT_WALL));
  g_autoptr (GByteArray) other =
      g_bytes_unref_to_array (write_bytes (profile, RS_FORMAT_PROCESSED, RS_WEIGHT_WALL));

  g_assert_true (is_replaceable (path, capture));
  g_assert_false (is_replaceable (path, g_byte_array_append (capture, (const guint8 *) "x", 1)));
  g_assert_false (is_replaceable (path, g_byte_array_set_size (capture, capture->len - 2)));
  g_assert_false (is_replaceable (path, other));
}

static void
test_func_keys (void)
{
  static const struct
  {
    const char *name, *file;
    guint32 line;
  } funcs[] = {
    { "init", "/new/a.c", 10 },       { "init", "/new/b.c", 10 },     { "init", "/new/b.c", 50 },
    { "sum.isra.0", "/new/a.c", 20 }, { "sum.cold", "/new/a.c", 20 }, { "moved", "/new/c.c", 1 }
  };
  static const RsFuncKey keys[] = { { "init", "", "/new/b.c", 50 },
                                    { "init", "", "/old/b.c", 12 },
                                    { "sum.cold", "", "/old/a.c", 22 },
                                    { "sum.part.1", "", "/old/a.c", 22 },
                                    { "moved", "libold.so", "/old/a.c" },
                                    { "init", "", "/old/z.c" },
                                    { "gone", "", "" } };
  static const RsFuncIndex expected[] = { 2, 1, 4, 3, 5, RS_NONE, RS_NONE };
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autofree RsFuncIndex *found = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (funcs); i++)
    {
      RsFunc func = RS_FUNC_INIT (rs_builder_intern_string (builder, funcs[i].name, -1));

      func.file = rs_builder_intern_string (builder, funcs[i].file, -1);
      func.line = funcs[i].line;
      rs_builder_add_frame (builder, &RS_FRAME_INIT (rs_builder_add_func (builder, &func)));
    }
  found = rs_profile_find_func_keys (rs_builder_peek (builder), keys, G_N_ELEMENTS (keys));
  g_assert_cmpmem (found, sizeof expected, expected, sizeof expected);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/notes/round-trips", test_round_trips);
  g_test_add_func ("/notes/markers", test_markers);
  g_test_add_func ("/notes/excerpts", test_excerpts);
  g_test_add_func ("/notes/nothing-lingers", test_nothing_lingers);
  g_test_add_func ("/notes/commands", test_commands);
  g_test_add_func ("/notes/replaceable", test_replaceable);
  g_test_add_func ("/notes/func-keys", test_func_keys);
  return g_test_run ();
}
