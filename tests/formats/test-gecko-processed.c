/* Reading processed Gecko profiles, as JSON and as JSLB. */
#include "formats/gecko/rs-gecko.h"
#include "gecko-texts.h"
#include "import-helpers.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

#define PROCESSED(version, members)                                                                          \
  "{'meta':{'version':24,'interval':2,'preprocessedProfileVersion':" version "," CATEGORIES "}," members "}"
#define LIBS "'libs':[{'name':'x','path':'/x'}]"
#define STRINGS "'stringArray':['main','0x20','a.c']"
#define OLD_TABLES                                                                                           \
  "'stackTable':{'prefix':[null,0],'frame':[0,1],'category':[1,2]},'resourceTable':{'lib':[0]},"             \
  "'frameTable':{'func':[0,1],'address':[-1,32],'line':[7,null],'category':[null,null]},"
#define OLD_FUNCS "'funcTable':{'name':[0,1],'resource':[-1,0],'fileName':[2,null]}"
#define TABLES_75(offsets)                                                                                   \
  "'shared':{" STRINGS ",'sources':{'filename':[2]},'stackTable':{'prefixOffset':" offsets                   \
  ",'frame':[0,1]},"                                                                                         \
  "'frameTable':{'func':[0,1],'address':[0,32],'lib':[0,0],'line':[7,0],'category':[0,2],'flags':[16,6]},"   \
  "'funcTable':{'name':[0,1],'resource':[0,0],'source':[0,0],'flags':[8,4]}}"
#define TWO_SAMPLES "'samples':{'stack':[1,0],'time':[1,3]}"

/* Each version's text holds the same profile. */
static void
assert_usual_profile (const RsProfile *profile)
{
  const RsSampleTable *samples = &profile->threads[0]->samples;
  RsFrame leaf = rs_profile_get_frame (profile, profile->stacks.frame[samples->stack[0]]);
  RsFrame root = rs_profile_get_frame (profile, profile->stacks.frame[samples->stack[1]]);
  RsFunc unnamed = rs_profile_get_func (profile, leaf.func), named = rs_profile_get_func (profile, root.func);

  assert_stacks (profile, RS_WEIGHT_WALL, "T;main 2000|T;main;0x20 2000");
  g_assert_cmpint (samples->time_ns[1], ==, 3 * RS_NS_PER_MS);
  g_assert_cmpuint (unnamed.flags, ==, RS_FUNC_UNNAMED);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->libs.path[unnamed.lib]), ==, "/x");
  g_assert_cmpuint (unnamed.file, ==, RS_EMPTY_STRING);
  g_assert_cmpuint (leaf.address, ==, 32);
  g_assert_cmpstr (rs_profile_get_string (profile, profile->categories.name[leaf.category]), ==, "Layout");
  g_assert_cmpuint (named.lib, ==, RS_NONE);
  g_assert_cmpstr (rs_profile_get_string (profile, named.file), ==, "a.c");
  g_assert_cmpuint (root.line, ==, 7);
  g_assert_cmpuint (root.address, ==, RS_NO_ADDRESS);
  g_assert_cmpuint (rs_profile_get_stack_categories (profile)[samples->stack[1]], ==, RS_CATEGORY_OTHER);
}

static void
test_version (gconstpointer text)
{
  g_autoptr (RsProfile) profile = load_text (text);

  assert_usual_profile (profile);
}

static void
test_version_0 (void)
{
  g_autoptr (RsProfile) profile = load_text ("{'meta':{'version':3},"
      THREADS ("'stringArray':['f (a.js:3)'],'stackTable':{'prefix':[null],'frame':[0]},"
      "'frameTable':{'func':[0]},'funcTable':{'name':[0],'isJS':[true]},'samples':{'stack':[0],'time':[0]},"
      "'markers':{'name':[0],'time':[4],'data':[null]}") "}");

  assert_stacks (profile, RS_WEIGHT_SAMPLES, "T;f 1");
  assert_markers (profile, 0, "f (a.js:3) 4000-4000");
}

#define SHOT(more) "{'type':'CompositorScreenshot','windowID':'1'" more "}"

static void
test_screenshot_pairs (void)
{
  g_autoptr (RsProfile) profile = load_text (PROCESSED ("77",
      LIBS ",'shared':{'stringArray':['CompositorScreenshot 1','data:a','data:b']},"
      THREADS ("'markers':{'name':[0,0,0,0],'phase':[2,3,2,3],'startTime':[1,null,2,0],'endTime':[null,2,0,5],"
      "'data':[" SHOT (",'url':1,'windowSize':{'width':8,'height':6}") "," SHOT ("") "," SHOT (",'url':2") ","
      SHOT ("") "]}")));

  assert_markers (profile, 0, "CompositorScreenshot 1 1000-2000 url=data:a windowWidth=8 windowHeight=6 windowID=1|"
                              "CompositorScreenshot 1 2000-5000 url=data:b windowID=1");
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
}

static void
test_lacking_times (void)
{
  g_autoptr (RsProfile) timed = load_text (PROCESSED ("75", LIBS "," TABLES_75 ("[0,1]") "," THREADS (TWO_SAMPLES)));
  g_autoptr (RsProfile) sized = load_text (PROCESSED ("75", LIBS "," TABLES_75 ("[0,1]") ","
      THREADS ("'samples':{'stack':[1],'time':[1],'weight':[64],'weightType':'bytes'}")));

  assert_offered (timed, "Wall time|Samples");
  g_assert_false (rs_profile_has_weight (sized, RS_WEIGHT_WALL));
}

static void
test_weights (void)
{
  g_autoptr (RsProfile) profile = load_text (PROCESSED ("75",
      LIBS "," TABLES_75 ("[0,1]") ","
      THREADS ("'samples':{'stack':[1,0],'timeDeltas':[1,2],'weight':[1.5,4],'weightType':'tracing-ms'},"
      "'jsAllocations':{'time':[1],'stack':[1],'weight':[48],'className':['Array']}")));

  assert_stacks (profile, RS_WEIGHT_WALL, "T;main 4000|T;main;0x20 1500");
  assert_stacks (profile, RS_WEIGHT_BYTES, "T;main;0x20 48");
}

/* A row of the table is a function, though another has its name. Equal rows of two threads are one. */
static void
test_function_identity (void)
{
#define TWINS                                                                                                \
  "{'stringArray':['f'],'stackTable':{'prefix':[null,null],'frame':[0,1]},'frameTable':{'func':[0,1]},'"     \
  "funcTable':{'name':[0,0]}," TWO_SAMPLES "}"
  g_autoptr (RsProfile) profile = load_text (PROCESSED ("49", "'threads':[" TWINS "," TWINS "]"));
  const RsStackIndex *first = profile->threads[0]->samples.stack,
                     *second = profile->threads[1]->samples.stack;

  g_assert_cmpuint (rs_profile_get_stack_func (profile, first[0]), !=,
                    rs_profile_get_stack_func (profile, first[1]));
  g_assert_cmpuint (rs_profile_get_stack_func (profile, first[0]), ==,
                    rs_profile_get_stack_func (profile, second[0]));
}

static void
test_bad_input (void)
{
  assert_refused (PROCESSED ("75", LIBS "," TABLES_75 ("[0,2]") "," THREADS (TWO_SAMPLES)),
                  RS_FORMAT_ERROR_CORRUPT, "does not come before it");
  assert_refused (PROCESSED ("75", "'libs':[]," TABLES_75 ("[0,1]") "," THREADS (TWO_SAMPLES)),
                  RS_FORMAT_ERROR_CORRUPT, "“lib” index");
  assert_refused (PROCESSED ("75", THREADS (TWO_SAMPLES)), RS_FORMAT_ERROR_CORRUPT, "“stack” index");
  assert_refused (PROCESSED ("49", THREADS ("'samples':{'timeDeltas':[2e12,2e12]}")), RS_FORMAT_ERROR_CORRUPT,
                  "no valid time");
  assert_refused (PROCESSED ("49", THREADS ("'samples':{'time':[1],'weight':[1e308]}")),
                  RS_FORMAT_ERROR_LIMIT, "too large");
}

static void
append_u32 (GByteArray *bytes, guint32 value)
{
  g_byte_array_append (bytes, (guint8 *) &(guint32){ GUINT32_TO_LE (value) }, 4);
}

/* Slab 0 is @root, and 1 is JSON too. Then come the stacks as i16 and the times as f32. */
static GBytes *
make_jslb (const char *root, const char *inner)
{
  g_autofree char *first = g_strdelimit (g_strdup (root), "'", '"'),
                  *second = g_strdelimit (g_strdup (inner), "'", '"');
  const struct
  {
    guint32 type, size;
    const char *data;
  } slabs[] = { { 10, strlen (first), first },
                { 10, strlen (second), second },
                { 2, 4, "\1\0\0\0" },
                { 6, 8, "\0\0\x80\x3f\0\0\x40\x40" } };
  GByteArray *bytes = g_byte_array_append (g_byte_array_new (), (const guint8 *) RS_JSLB_MAGIC, 8);
  guint32 offset = 20 + 12 * G_N_ELEMENTS (slabs);

  append_u32 (bytes, 1);
  append_u32 (bytes, G_N_ELEMENTS (slabs));
  append_u32 (bytes, 0);
  for (guint i = 0; i < G_N_ELEMENTS (slabs); offset += slabs[i++].size)
    {
      append_u32 (bytes, slabs[i].type);
      append_u32 (bytes, offset);
      append_u32 (bytes, slabs[i].size);
    }
  for (guint i = 0; i < G_N_ELEMENTS (slabs); i++)
    g_byte_array_append (bytes, (const guint8 *) slabs[i].data, slabs[i].size);
  return g_byte_array_free_to_bytes (bytes);
}

#define JSLB_ROOT PROCESSED ("75", LIBS "," TABLES_75 ("[0,1]") "," THREADS ("'samples':{ '$s': 1 }"))

static void
assert_jslb_fails (GBytes *bytes, RsFormatError code)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (rs_profile_load_bytes (bytes, NULL, &error));
  g_assert_error (error, RS_FORMAT_ERROR, (int) code);
  g_bytes_unref (bytes);
}

static void
test_jslb (void)
{
  g_autoptr (GBytes) bytes = make_jslb (JSLB_ROOT, "{'stack':{'$s':2},'time':{'$s':3}}");
  g_autoptr (RsProfile) profile = rs_profile_load_bytes (bytes, NULL, NULL);

  assert_usual_profile (profile);
  for (gsize size = 8; size < g_bytes_get_size (bytes); size++)
    assert_jslb_fails (g_bytes_new_from_bytes (bytes, 0, size), RS_FORMAT_ERROR_TRUNCATED);
  assert_jslb_fails (make_jslb (JSLB_ROOT, "{'stack':{'$s':4}}"), RS_FORMAT_ERROR_CORRUPT);
  assert_jslb_fails (make_jslb (JSLB_ROOT, "[{'$s':1},{'$s':1}]"), RS_FORMAT_ERROR_LIMIT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gecko/processed/version-0", test_version_0);
  g_test_add_data_func ("/gecko/processed/version-24",
                        PROCESSED ("24", THREADS (TWO_SAMPLES "," OLD_TABLES OLD_FUNCS "," STRINGS "," LIBS)),
                        test_version);
  g_test_add_data_func (
      "/gecko/processed/version-56",
      PROCESSED ("56", THREADS (OLD_TABLES OLD_FUNCS "," TWO_SAMPLES) "," LIBS ",'shared':{" STRINGS "}"),
      test_version);
  g_test_add_data_func (
      "/gecko/processed/version-75",
      PROCESSED ("75",
                 THREADS ("'samples':{'stack':[1,0],'timeDeltas':[1,2]}") "," TABLES_75 ("[0,1]") "," LIBS),
      test_version);
  g_test_add_func ("/gecko/processed/weights", test_weights);
  g_test_add_func ("/gecko/processed/function-identity", test_function_identity);
  g_test_add_func ("/gecko/processed/bad-input", test_bad_input);
  g_test_add_func ("/gecko/processed/jslb", test_jslb);
  g_test_add_func ("/gecko/processed/screenshot-pairs", test_screenshot_pairs);
  g_test_add_func ("/gecko/processed/lacking-times", test_lacking_times);
  return g_test_run ();
}
