/* speedscope's and DHAT's files. */
#include "import-helpers.h"

/* The formatter would break JSON in the middle of words. */
/* clang-format off */

#define SPEEDSCOPE(profiles)                                                                                 \
  "{'profiles':[" profiles "],'shared':{'frames':[{'name':'main','file':'a.py','line':1,'col':null},"        \
  "{'name':'f','file':'a.py','line':5},{'name':'f','file':'a.py','line':6}]}}"
#define SAMPLED(unit, weights) "{'weights':" weights ",'samples':[[0,1],[0],[0,2],[]],'name':'T','unit':'" unit "'}"
#define EVENT(type, frame, at) "{'at':" #at ",'frame':" #frame ",'type':'" type "'}"
#define EVENTED(unit)                                                                                        \
  "{'events':[" EVENT ("O", 0, 1) "," EVENT ("O", 1, 2) "," EVENT ("C", 1, 4.5) "," EVENT ("O", 1, 4.4999) ","  \
  EVENT ("C", 1, 5) "],'endValue':9,'name':'T','type':'evented','unit':'" unit "'}"

static void
test_sampled (void)
{
  g_autoptr (RsProfile) timed = load_text (SPEEDSCOPE (SAMPLED ("seconds", "[0.01,0.5,0.02,0]")));
  g_autoptr (RsProfile) counted = load_text (SPEEDSCOPE (SAMPLED ("none", "[1,20,300,0]")));
  g_autoptr (RsProfile) sized = load_text (SPEEDSCOPE (SAMPLED ("bytes", "[1,20,300,0]")));

  assert_offered (timed, "Wall time|Samples");
  assert_stacks (timed, rs_profile_get_default_weight (timed), "T;main 500000|T;main;f 30000");
  assert_stacks (timed, RS_WEIGHT_SAMPLES, "T;main 1|T;main;f 2");
  g_assert_cmpuint (timed->funcs.rows.length, ==, 2);
  assert_offered (counted, "Samples");
  assert_stacks (counted, RS_WEIGHT_SAMPLES, "T;main 20|T;main;f 301");
  assert_offered (sized, "Allocated bytes|Samples");
  assert_stacks (sized, rs_profile_get_default_weight (sized), "T;main 20|T;main;f 301");
  assert_weights_survive (timed);
  assert_weights_survive (counted);
  assert_weights_survive (sized);
}

static void
test_evented (void)
{
  g_autoptr (RsProfile) timed = load_text (SPEEDSCOPE (EVENTED ("milliseconds")));
  g_autoptr (RsProfile) sized = load_text (SPEEDSCOPE (EVENTED ("bytes")));

  assert_stacks (timed, rs_profile_get_default_weight (timed), "T;main 5000|T;main;f 3000");
  assert_stacks (sized, rs_profile_get_default_weight (sized), "T;main 5|T;main;f 3");
  assert_weights_survive (timed);
}

static void
test_speedscope_refusals (void)
{
  assert_refused (SPEEDSCOPE (SAMPLED ("none", "[1]")), RS_FORMAT_ERROR_CORRUPT, "4 samples, but 1 weights");
  assert_refused (SPEEDSCOPE ("{'samples':[[3]],'weights':[1]}"), RS_FORMAT_ERROR_CORRUPT, "names a frame");
  assert_refused (SPEEDSCOPE ("{'events':[" EVENT ("O", 0, 1) "," EVENT ("C", 1, 2) "]}"),
                  RS_FORMAT_ERROR_CORRUPT, "innermost");
  assert_refused ("{'profiles':[{'name':'default'}]}", RS_FORMAT_ERROR_FOREIGN, "not a speedscope profile");
}

#define DHAT(mode, points)                                                                                   \
  "{'pps':[" points "],'dhatFileVersion':2,'mode':'" mode "','cmd':'./app','pid':7,'ftbl':['[root]',"        \
  "'0x48: malloc (in /usr/libexec/valgrind/vgpreload_dhat-amd64-linux.so)','0x10: f(int (*)()) (a.cc:7)',"   \
  "'0x20: app::main (src/main.rs:9:5)','0x30: \?\?\? (in /lib/libz.so)']}"

static void
test_dhat (void)
{
  g_autoptr (RsProfile) heap = load_text (DHAT ("heap",
      "{'tb':900,'tbk':9,'mb':500,'gb':200,'gbk':2,'eb':100,'ebk':1,'rb':0,'wb':7,'acc':[-9,0],'fs':[1,2,3]},"
      "{'fs':[1,4,3],'tb':50,'tbk':1,'gb':0,'gbk':0,'eb':0,'ebk':0,'rb':5,'wb':0}"));
  g_autoptr (RsProfile) ad_hoc = load_text (DHAT ("ad-hoc", "{'tb':30,'tbk':3,'fs':[3]}"));
  RsStackIndex stack = heap->threads[0]->amounts.stack[0];
  RsFrame leaf = rs_profile_get_frame (heap, heap->stacks.frame[stack]);

  assert_stacks (heap, rs_profile_get_default_weight (heap), "all;app::main;0x30 50|all;app::main;f(int (*)()) 900");
  assert_named (heap, "allocations", "all;app::main;0x30 1|all;app::main;f(int (*)()) 9");
  assert_named (heap, "peak", "all;app::main;f(int (*)()) 200");
  assert_named (heap, "retained", "all;app::main;f(int (*)()) 100");
  assert_named (heap, "read", "all;app::main;0x30 5");
  g_assert_false (rs_profile_has_weight (heap, RS_WEIGHT_SAMPLES));
  g_assert_cmpuint (leaf.line, ==, 7);
  g_assert_cmpstr (rs_profile_get_string (heap, heap->funcs.file[leaf.func]), ==, "a.cc");
  g_assert_cmpuint (heap->frames.line[heap->stacks.frame[heap->stacks.prefix[stack]]], ==, 9);
  assert_offered (ad_hoc, "units|events");
  assert_weights_survive (heap);
  assert_weights_survive (ad_hoc);
  assert_refused (DHAT ("heap", "{'tb':1,'fs':[5]}"), RS_FORMAT_ERROR_CORRUPT, "names a frame");
  assert_refused ("{'dhatFileVersion':1,'aps':[]}", RS_FORMAT_ERROR_VERSION, "version 2");
}

/* Other tools build their call tree from samples alone. */
static void
test_sums_as_samples (void)
{
  g_autoptr (RsProfile) heap = load_text (DHAT ("heap", "{'tb':900,'tbk':9,'fs':[3]}"));
  g_autoptr (GBytes) written = write_bytes (heap, RS_FORMAT_PROCESSED, 0);
  g_autoptr (RsProfile) seen = rs_profile_load_bytes (written, &(RsLoadOptions){ .keeps_traced_samples = TRUE }, NULL);

  g_assert_nonnull (memmem (g_bytes_get_data (written, NULL), g_bytes_get_size (written), "EndTime\":900", 12));
  assert_stacks (seen, RS_WEIGHT_SAMPLES, "all;app::main 900");
  g_assert_cmpuint (seen->threads[0]->weight_unit, ==, RS_UNIT_BYTES);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/speedscope/sampled", test_sampled);
  g_test_add_func ("/speedscope/evented", test_evented);
  g_test_add_func ("/speedscope/refusals", test_speedscope_refusals);
  g_test_add_func ("/dhat/read", test_dhat);
  g_test_add_func ("/dhat/sums-as-samples", test_sums_as_samples);
  return g_test_run ();
}
