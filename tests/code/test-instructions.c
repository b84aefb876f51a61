/* The instructions and the source of a recorded program: as it is, rebuilt, deleted and stripped. */

#include "code/rs-jump-lanes.h"
#include "code/rs-kept-code.h"
#include "formats/rs-load.h"
#include "model/profile/rs-removal.h"
#include "model/stacks/rs-function-list.h"
#include "model/stacks/rs-source-file.h"
#include "rs-fixture.h"

#define BUILD "cc -O2 -g \"$PWD/hot.c\" -o hot "
#define RINGSIDE "\"$RINGSIDE_TEST_COMMAND\" "
#define FIRST_SALT "0x1111"
#define SECOND_SALT "0x2222"
#define STIR_LINE 11
#define CHURN_LINE 18

static void
record (const char *name, const char *salt, const char *flags)
{
  g_autofree char *script =
      g_strdup_printf ("sed s/SALT/%s/ \"$SRC/hot.c\" >hot.c; " BUILD "%s; " RINGSIDE "record -o %s -- ./hot",
                       salt, flags, name);

  rs_fixture_run (script);
}

static char *
ask (const char *name, const char *option, const char *function)
{
  g_auto (RsTestRun) run =
      rs_test_ringside ("report", rs_test_scratch_path (name), option, function, "--top=0");

  g_assert_cmpint (run.status, ==, 0);
  return g_steal_pointer (&run.out);
}

static void
assert_answer (const char *name, const char *option, const char *part, gboolean is_expected)
{
  g_autofree char *answer = ask (name, option, "churn");

  if ((strstr (answer, part) != NULL) != is_expected)
    g_error ("“%s” is %s:\n%s", part, is_expected ? "missing" : "unexpected", answer);
}

static RsProfile *
load (const char *name)
{
  RsProfile *profile = rs_profile_load (rs_test_scratch_path (name), NULL, NULL);

  g_assert_nonnull (profile);
  return profile;
}

static RsStackWeights *
weigh (const RsProfile *profile)
{
  return rs_stack_weights_new (profile, &(RsScope){ .threads = (RsThreadIndex[]){ 0 },
                                                    .n_threads = 1,
                                                    .range = RS_RANGE_ALL,
                                                    .weight = RS_WEIGHT_CPU });
}

static RsFunctionRow
find_row (const RsCallPaths *paths, const RsStackWeights *weights, const char *name)
{
  g_autoptr (GArray) rows = rs_function_list_new (paths, weights);

  for (guint i = 0; i < rows->len; i++)
    if (g_str_equal (rs_call_paths_get_func_name (paths, g_array_index (rows, RsFunctionRow, i).func), name))
      return g_array_index (rows, RsFunctionRow, i);
  g_error ("%s was not sampled", name);
}

static RsInstructionList *
list_instructions (const RsProfile *profile, RsFrameFilter frames, const char *name, RsFunctionRow *out_row)
{
  g_autoptr (RsCodeFinder) finder = rs_code_finder_new ((const char *[]){ NULL });
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &(RsStackFilter){ .frames = frames });
  g_autoptr (RsStackWeights) weights = weigh (profile);

  *out_row = find_row (paths, weights, name);
  return rs_instruction_list_new (finder, paths, weights, out_row->func, NULL);
}

static RsFunctionRow
add_up (const RsInstructionList *list)
{
  RsFunctionRow sum = { 0 };

  for (guint i = 0; i < list->instructions->len; i++)
    {
      sum.self += rs_instruction_list_get (list, i)->self;
      sum.total += rs_instruction_list_get (list, i)->total;
    }
  return sum;
}

static void
assert_addresses_are_objdumps (const RsInstructionList *list)
{
  g_autoptr (GString) ours = g_string_new (NULL);
  g_autofree char *theirs = NULL;

  rs_fixture_run ("objdump --disassemble=churn --no-show-raw-insn hot | sed -n 's/^ "
                  "*\\([0-9a-f]*\\):\t.*/\\1/p' >addresses");
  g_assert_true (g_file_get_contents (rs_test_scratch_path ("addresses"), &theirs, NULL, NULL));
  for (guint i = 0; i < list->instructions->len; i++)
    g_string_append_printf (ours, "%" G_GINT64_MODIFIER "x\n",
                            rs_instruction_list_get (list, i)->operation.address);
  g_assert_cmpstr (ours->str, ==, theirs);
}

static void
assert_loop_has_arrow (const RsInstructionList *list)
{
  g_autofree RsJumpRow *jumps = rs_jump_lanes_new (list);
  guint hottest = rs_instruction_list_find_hottest (list, 0), jump = hottest, target;

  while (rs_instruction_list_follow_jump (list, jump) > jump)
    g_assert_cmpuint (++jump, <, list->instructions->len);
  target = rs_instruction_list_follow_jump (list, jump);
  g_assert_cmpuint (target, <=, hottest);
  g_assert_true (jumps[target].is_target && jumps[target].down != 0 && jumps[jump].up != 0);
  g_assert_cmpuint (jumps[target].last, ==, jump);
}

static void
assert_stir_is_inlined (const RsInstructionList *list)
{
  guint index = rs_instruction_list_find_hottest (list, STIR_LINE);
  g_autoptr (GArray) frames = rs_instruction_list_get_frames (list, index);

  g_assert_cmpuint (frames->len, ==, 2);
  g_assert_cmpuint (g_array_index (frames, RsInlinedFrame, 0).line, ==, CHURN_LINE);
  g_assert_cmpstr (g_array_index (frames, RsInlinedFrame, 1).name, ==, "stir");
  g_assert_true (rs_instruction_list_is_on_line (list, index, CHURN_LINE));
}

static void
test_listing (void)
{
  g_autoptr (RsProfile) profile = (record ("hot.ringside", FIRST_SALT, "-no-pie"), load ("hot.ringside"));
  RsFunctionRow churn, wipe, own_wipe;
  g_autoptr (RsInstructionList) loop = list_instructions (profile, RS_FRAMES_MIXED, "churn", &churn);
  g_autoptr (RsInstructionList) calls = list_instructions (profile, RS_FRAMES_MIXED, "wipe", &wipe);
  g_autoptr (RsInstructionList) own_calls = list_instructions (profile, RS_FRAMES_OWN, "wipe", &own_wipe);
  g_autoptr (GString) text = g_string_new (NULL);

  assert_addresses_are_objdumps (loop);
  assert_loop_has_arrow (loop);
  assert_stir_is_inlined (loop);
  g_assert_cmpfloat_with_epsilon (add_up (loop).self, churn.total, 1);
  g_assert_cmpfloat_with_epsilon (add_up (calls).total, wipe.total, 1);
  g_assert_cmpfloat (add_up (calls).self, <, wipe.total / 2);
  g_assert_cmpfloat_with_epsilon (add_up (own_calls).self, own_wipe.self, 1);
  rs_instruction_list_append_text (calls, rs_instruction_list_find_hottest (calls, 0), G_MAXUINT, text);
  g_assert_true (g_regex_match_simple (" <(memset|__memset_chk)@plt>$", text->str, 0, 0));
}

static void
test_named_constants (void)
{
#ifdef __x86_64__
  record ("hot.ringside", FIRST_SALT, "-fPIE -pie");
  assert_answer ("hot.ringside", "--asm", "<factors>", TRUE);
#else
  g_test_skip ("One instruction holds no whole address here");
#endif
}

static void
test_kept (gconstpointer flags)
{
  g_autofree char *code =
      (record ("hot.ringside", FIRST_SALT, flags), ask ("hot.ringside", "--asm", "churn"));
  g_autofree char *lines = ask ("hot.ringside", "--lines", "churn");

  g_assert_nonnull (strstr (code, FIRST_SALT));
  g_assert_nonnull (strstr (lines, "value = stir (value, step) ^ " FIRST_SALT));
  rs_fixture_run (RINGSIDE "convert hot.ringside other.json; sed -i '1d; s/" FIRST_SALT "/" SECOND_SALT
                           "/' hot.c; " BUILD);
  assert_answer ("hot.ringside", "--asm", code, TRUE);
  assert_answer ("hot.ringside", "--lines", lines, TRUE);
  assert_answer ("other.json", "--asm", "is not on this computer", TRUE);

  rs_fixture_run ("rm hot hot.c; " RINGSIDE "convert hot.ringside shared.ringside --share");
  assert_answer ("hot.ringside", "--asm", code, TRUE);
  assert_answer ("hot.ringside", "--lines", lines, TRUE);
  assert_answer ("shared.ringside", "--asm", FIRST_SALT, FALSE);
  assert_answer ("shared.ringside", "--lines", FIRST_SALT, FALSE);
}

static void
test_stripped (void)
{
  g_autoptr (RsProfile) profile = (record ("hot.ringside", FIRST_SALT, "-s"), load ("hot.ringside"));
  g_autoptr (RsStackWeights) weights = weigh (profile);
  g_autoptr (GArray) rows = rs_function_list_new (rs_profile_get_plain_paths (profile), weights);
  RsFunctionRow hottest = { 0 };
  g_autofree char *code = NULL;

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, RsFunctionRow, i).self > hottest.self
        && g_str_has_prefix (rs_profile_get_func_name (profile, g_array_index (rows, RsFunctionRow, i).func),
                             "hot+0x"))
      hottest = g_array_index (rows, RsFunctionRow, i);
  rs_fixture_run ("rm hot");
  code = ask ("hot.ringside", "--asm", rs_profile_get_func_name (profile, hottest.func));
  g_assert_nonnull (strstr (code, FIRST_SALT));
}

/* All but the heading, which a comparison adds to. */
static char *
ask_rows (const char *name, const char *option)
{
  g_autofree char *answer = ask (name, option, "churn");

  return g_strdup (strstr (answer, "Self"));
}

/* Both builds have the same path, addresses and lines. */
static void
test_two_builds (gconstpointer flags)
{
  record ("before.ringside", FIRST_SALT, flags);
  record ("after.ringside", SECOND_SALT, flags);
  rs_fixture_run (RINGSIDE
                  "diff before.ringside after.ringside -o both.ringside; " RINGSIDE
                  "convert --merge=start before.ringside after.ringside merged.ringside; rm hot hot.c");
  for (const char *const *option = (const char *[]){ "--asm", "--lines", NULL }; *option != NULL; option++)
    {
      g_autofree char *before = ask_rows ("before.ringside", *option),
                      *after = ask_rows ("after.ringside", *option);
      g_autofree char *merged = ask_rows ("merged.ringside", *option);

      assert_answer ("both.ringside", *option, after, TRUE);
      if (!g_str_has_prefix (merged, before) && !g_str_has_prefix (merged, after))
        g_error ("The merged profile has the figures of neither build:\n%s", merged);
    }
}

static void
use_instructions (const RsProfile *profile)
{
  RsFunctionRow row;
  g_autoptr (RsInstructionList) list = list_instructions (profile, RS_FRAMES_MIXED, "churn", &row);
  g_autoptr (GString) text = g_string_new (NULL);

  if (list == NULL)
    return;
  g_free (rs_jump_lanes_new (list));
  g_assert_cmpuint (list->instructions->len, >, 0);
  g_assert_cmpfloat (add_up (list).total, <=, row.total + 1);
  for (guint i = 0; i < list->instructions->len; i++)
    {
      rs_instruction_list_append_text (list, i, G_MAXUINT, text);
      g_array_unref (rs_instruction_list_get_frames (list, i));
    }
}

/* Each of the first numbers in the kept code gives way to each of some unfit ones. */
static void
test_damaged (void)
{
  static const char *const numbers[] = { "0", "-1", "4294967295", "9223372036854775807", "[]" };
  g_autoptr (RsProfile) profile = (record ("hot.ringside", FIRST_SALT, ""), load ("hot.ringside"));
  const char *json = rs_profile_get_property (profile, RS_KEPT_CODE_PROPERTY);
  g_autoptr (GRegex) regex = g_regex_new ("(?<=[:,[])-?\\d+(?=[],}])", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  int start, end;

  rs_fixture_run ("rm hot");
  g_assert_true (g_regex_match (regex, json, 0, &match));
  do
    for (gsize i = 0; i < G_N_ELEMENTS (numbers) && g_match_info_fetch_pos (match, 0, &start, &end); i++)
      {
        g_autoptr (RsBuilder) builder = rs_builder_new_from_profile (profile);
        g_autofree char *changed = g_strdup_printf ("%.*s%s%s", start, json, numbers[i], json + end);
        g_autoptr (RsProfile) damaged = NULL;

        rs_builder_remove_property (builder, RS_KEPT_CODE_PROPERTY);
        rs_builder_set_property (builder, RS_KEPT_CODE_PROPERTY, changed, -1);
        damaged = rs_builder_snapshot (builder);
        use_instructions (damaged);
      }
  while (end < 1500 && g_match_info_next (match, NULL));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/instructions/listing", test_listing);
  g_test_add_func ("/instructions/named-constants", test_named_constants);
  g_test_add_func ("/instructions/stripped", test_stripped);
  g_test_add_data_func ("/instructions/kept", "-Wl,--build-id", test_kept);
  g_test_add_data_func ("/instructions/kept-without-id", "-Wl,--build-id=none", test_kept);
  g_test_add_data_func ("/instructions/two-builds", "-Wl,--build-id", test_two_builds);
  g_test_add_data_func ("/instructions/two-builds-without-id", "-Wl,--build-id=none", test_two_builds);
  g_test_add_func ("/instructions/damaged", test_damaged);
  return g_test_run ();
}
