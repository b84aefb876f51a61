/* Reading what Firefox's tracers write: counted calls, traced calls with their values, and tasks. */
#include "formats/gecko/rs-gecko-values.h"
#include "gecko-texts.h"
#include "import-helpers.h"
#include "model/markers/rs-tasks.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

#define SHAPES "[[\"Array\"],[\"Object\",\"a\",\"b\"],[\"Map\"],null,[\"Number\"]]"

static void
test_counted_calls (void)
{
  g_autoptr (RsProfile) profile = load_text (
      "{" META (",'importedFrom':'JS Tracer'") "," THREADS (NAMES "," SAMPLES ("[0,0],[1,1],[1,2]")) "}");

  assert_stacks (profile, RS_WEIGHT_CALLS, "T;main 1|T;main;work 2");
  g_assert_false (rs_profile_has_weight (profile, RS_WEIGHT_WALL));
  g_assert_true (has_warning (profile, "counts calls"));
}

/* @hex is one value. */
static void
assert_printed (const char *hex, const char *expected)
{
  g_autoptr (GByteArray) buffer =
      g_byte_array_append (g_byte_array_new (), (const guint8 *) "\2\0\0\0\1\0\0\0", 8);
  g_autoptr (RsTracedValues) values = rs_traced_values_new ();
  g_autoptr (RsBuilder) builder = rs_builder_new ();
  g_autofree char *base64 = NULL, *text = NULL;
  RsStringIndex texts[RS_TRACED_MAX_ARGUMENTS];
  g_auto (RsJson) json = { 0 };

  for (; *hex != '\0'; hex += hex[2] == ' ' ? 3 : 2)
    g_byte_array_append (buffer,
                         &(guint8){ g_ascii_xdigit_value (hex[0]) * 16 + g_ascii_xdigit_value (hex[1]) }, 1);
  text = g_strdup_printf ("\"%s\" " SHAPES, base64 = g_base64_encode (buffer->data, buffer->len));
  rs_json_init (&json, text, strlen (text));
  rs_traced_values_read_buffer (values, &json);
  rs_traced_values_read_shapes (values, &json);
  g_assert_true (rs_json_finish (&json, NULL));
  g_assert_cmpstr (rs_traced_values_print (values, 4, builder, texts) == 1
                       ? rs_profile_get_string (rs_builder_peek (builder), texts[0])
                       : NULL,
                   ==, expected);
}

static void
test_values (void)
{
  static const char *const cases[][2] = {
    { "f0 9a9999999999b93f", "0.1" },
    { "01", "-1" },
    { "f1 feffffff", "-2" },
    { "12", "true" },
    { "03", "undefined" },
    { "06 0200 68e9", "\"hé\"" },
    { "06 0140 ac20", "\"€\"" },
    { "06 0280 c3a9", "\"é\"" },
    { "17", "Symbol()" },
    { "09 0100 37", "7n" },
    { "0c 01 00000000 02000000 05 21", "Array(2) [<empty>, 1]" },
    { "0c 02 02000000 01000000 04 0c 01 00000000 09000000", "Map(1) {null => Array(9) […]}" },
    { "0c 05 01000000 02000000 0f 03 03 0c 05 01000000 02000000", "Object {a: <accessor>, b: Object {…}}" },
    { "1c 05 01000000 00000000 01000000 31", "Object {} + (1) [2]" },
    { "0c 04 41 04000000 00000000", "3 as Number {}" },
    { "0c 03 0100 66 02000000 0100 61 0100 62", "function f(a, b)" },
    { "0c 07 03000000 05000000 ff", "?" },
    { "0c 08 00000000 0100 45 0200 6e6f 0000 0000 01000000 01000000", "E: no" },
    { "06 0900 61", NULL },
    { "0c 01 00000000 ffffffff 04", NULL },
    { "0c 07 00000000 00000000", NULL },
    { "0c 04 0c 04 0c 04 0c 04", NULL },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_printed (cases[i][0], cases[i][1]);
}

static const char *
get_argument (const RsProfile *profile, guint32 span)
{
  const RsThread *thread = profile->threads[0];
  guint32 note = rs_span_level_find_note (&thread->levels[1], span);

  return note != RS_NONE ? rs_profile_get_string (
             profile, thread->fields.value[thread->levels[1].notes.first_field[note]].string)
                         : NULL;
}

/* The third call of "work" is left in another tier than it was entered in. */
static void
test_traced_calls (void)
{
  g_autoptr (RsProfile) profile = load_text (RAW ("'stringTable':['main','work','ion','leaf'],"
      FRAMES ("[0],[1],[1,null,null,2],[3]") "," STACKS ("[null,0],[0,1],[0,2],[2,3]")
      ",'tracedValues':'AgAAAAEAAABh',"
      SAMPLES ("[0,0,null,-2],[1,1,null,4],[0,3],[1,4,null,-1],[0,5],[1,6,null,-2],[3,7,null,-2],[2,8],"
      "[0,10]")));
  g_autoptr (RsProfile) reopened = save_and_load (profile, RS_FORMAT_PROCESSED, 0);

  assert_stacks (profile, RS_WEIGHT_TRACED, "T;main 3000|T;main;work 6000|T;main;work;leaf 1000");
  assert_stacks (reopened, RS_WEIGHT_CALLS, "T;main 1|T;main;work 3|T;main;work;leaf 1");
  g_assert_cmpstr (get_argument (reopened, 0), ==, "5");
  g_assert_cmpstr (get_argument (reopened, 1), ==, "<expired>");
  g_assert_cmpstr (get_argument (reopened, 2), ==, NULL);
}

static void
test_tasks (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'libs':[{'name':'xul','start':4096,'end':8192}],"
      META ("") "," THREADS (SAMPLES (""))
      ",'tasktracer':{'data':['1 8 1005 1 3','4 8 0x1020','3 8 1006 \\'two words\\'','2 8 1007','nonsense',"
      "'0 7 1001 7 2 0','1 7 1001 1 2','0 8 1002 7 2 7','2 7 1003'],'threads':[{'name':'Worker','tid':3}]}}");
  const RsTask *task = rs_profile_find_task (profile, (RsMarkerRef){ 1, 0 });

  assert_markers (profile, 0,
                  "Task 1000-3000 task=t7|TaskDispatch 1000-1000 task=t7 source=t7 sourceKind=2|"
                  "TaskDispatch 2000-2000 task=t8 function=xul+0x20 parent=t7 source=t7 sourceKind=2");
  assert_markers (profile, 1,
                  "Task 5000-7000 task=t8 function=xul+0x20|TaskLabel 6000-6000 task=t8 label=two words");
  g_assert_cmpstr (rs_profile_get_string (profile, profile->threads[1]->name), ==, "Worker");
  g_assert_cmpint (task->queued_ns, ==, 3 * RS_NS_PER_MS);
  g_assert_cmpuint (task->parent, !=, RS_NONE);
  g_assert_true (has_warning (profile, "task log"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gecko/tracing/counted-calls", test_counted_calls);
  g_test_add_func ("/gecko/tracing/values", test_values);
  g_test_add_func ("/gecko/tracing/traced-calls", test_traced_calls);
  g_test_add_func ("/gecko/tracing/tasks", test_tasks);
  return g_test_run ();
}
