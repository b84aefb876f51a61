/* callgrind and pstats: whatever tree is inferred, the functions have the figures of the run. */
#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-function-list.h"
#include "reader-helpers.h"

#define N_RUNS 150
#define MAX_FUNCS 40

static RsStackWeights *
weigh (const RsProfile *profile, RsWeight weight)
{
  return rs_stack_weights_new (profile, &(RsScope){ (RsThreadIndex[]){ 0 }, 1, RS_RANGE_ALL, weight });
}

/* Per function of the run. callgrind's "f7'2" adds to the own cost of f7, and lies within its total. */
typedef struct
{
  double self[MAX_FUNCS], total[MAX_FUNCS];
} Figures;

static Figures
read_figures (const RsProfile *profile, GArray *rows)
{
  Figures figures = { { 0 } };

  for (guint i = 0; i < rows->len; i++)
    {
      RsFunctionRow row = g_array_index (rows, RsFunctionRow, i);
      const char *name = rs_profile_get_func_name (profile, row.func);
      guint func = g_ascii_strtoull (name + 1, NULL, 10);

      g_assert_cmpfloat (row.estimated.total, ==, 0);
      figures.self[func] += row.self;
      figures.total[func] += name[0] == 'f' && strchr (name, '\'') == NULL ? row.total : 0;
    }
  g_array_unref (rows);
  return figures;
}

/* Of all functions, or with a @caller of those that it calls. */
static Figures
add_figures (const SampleRun *run, guint32 caller)
{
  Figures figures = { { 0 } };

  for (guint i = 0; i < run->order->len; i++)
    {
      const SampleStack *stack = sample_run_get (run, i);

      figures.self[stack->funcs[stack->depth - 1]] += stack->weight;
      for (guint depth = 0; depth < stack->depth; depth++)
        if (caller == RS_NONE ? !sample_stack_is_nested (stack, depth)
                              : depth > 0 && stack->funcs[depth - 1] == caller)
          figures.total[stack->funcs[depth]] += stack->weight;
    }
  return figures;
}

static void
check_run (const SampleFormat *format, guint32 seed, gboolean recurses)
{
  g_auto (SampleRun) run = sample_run_make (seed, 2 + seed % (MAX_FUNCS - 1), 1 + seed % 60, 80, recurses);
  g_autoptr (GBytes) bytes = format->write (&run);
  g_autoptr (RsProfile) profile = load_bytes (bytes);
  g_autoptr (RsStackWeights) weights = weigh (profile, rs_profile_find_weight (profile, format->weight));
  const RsCallPaths *paths = rs_profile_get_plain_paths (profile);
  Figures actual = read_figures (profile, rs_function_list_new (paths, weights));
  Figures expected = add_figures (&run, RS_NONE);

  g_test_message ("Seed %u", seed);
  for (guint func = 0; func < run.n_funcs; func++)
    {
      g_assert_cmpfloat (actual.self[func], ==, expected.self[func]);
      g_assert_cmpfloat (actual.total[func], ==, expected.total[func]);
    }
  for (RsFuncIndex caller = 0; caller < profile->funcs.rows.length && !recurses; caller++)
    {
      actual = read_figures (profile, rs_function_list_new_callees (paths, weights, caller));
      expected =
          add_figures (&run, g_ascii_strtoull (rs_profile_get_func_name (profile, caller) + 1, NULL, 10));
      g_assert_cmpmem (actual.total, sizeof actual.total, expected.total, sizeof expected.total);
    }
  if (seed % 25 == 0)
    assert_survives_saving (profile);
}

static void
test_figures (gconstpointer format)
{
  for (guint32 seed = 1; seed <= N_RUNS; seed++)
    {
      check_run (format, seed, FALSE);
      check_run (format, seed, TRUE);
    }
}

/* main calls a and b, both call shared, and that calls x and y. */
#define DIAMOND                                                                                              \
  "events: Ir\nfn=main\ncfn=a\ncalls=1 0\n1 300\ncfn=b\ncalls=1 0\n2 100\n"                                  \
  "fn=a\ncfn=shared\ncalls=3 0\n1 300\nfn=b\ncfn=shared\ncalls=1 0\n1 100\n"                                 \
  "fn=shared\ncfn=x\ncalls=4 0\n1 320\ncfn=y\ncalls=8 0\n1 80\nfn=x\n1 320\nfn=y\n1 80\n"

static void
test_inferred_tree (void)
{
  g_autoptr (RsProfile) profile = load_text (DIAMOND);
  g_autoptr (RsStackWeights) weights = weigh (profile, rs_profile_get_default_weight (profile));
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  g_autoptr (RsCallTree) tree = rs_call_tree_new (paths, weights, FALSE);
  RsNodeIndex node = RS_NODE_TOP;

  assert_offered (profile, "Calls|Ir (instructions)");
  assert_named (
      profile, "Ir",
      "all;main;a;shared;x 240|all;main;a;shared;y 60|all;main;b;shared;x 80|all;main;b;shared;y 20");
  assert_named (profile, "calls",
                "all;main;a 1|all;main;a;shared 3|all;main;a;shared;x 3|all;main;a;shared;y 6|"
                "all;main;b 1|all;main;b;shared 1|all;main;b;shared;x 1|all;main;b;shared;y 2");
  g_assert_true (has_warning (profile, "the tree is inferred"));
  for (guint depth = 1; depth <= 4; depth++)
    {
      g_assert_cmpuint (rs_call_tree_get_children (tree, node, &node), >, 0);
      g_assert_cmpfloat (rs_call_tree_get_node (tree, node).estimated.total, ==, depth < 4 ? 0 : 240);
    }
}

/* As in Python: the program runs under exec, and so does the module that it imports. */
static void
test_cycle_spares_outer_work (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("events: Ir\nfn=exec\ncfn=program\ncalls=1 0\n1 1000\ncfn=module\ncalls=1 0\n1 50\n"
                 "fn=program\n1 900\ncfn=import\ncalls=1 0\n1 100\nfn=import\n1 50\ncfn=exec\ncalls=1 0\n1 "
                 "50\nfn=module\n1 50\n");
  g_autofree char *stacks = describe_stacks (profile, rs_profile_get_default_weight (profile));

  g_assert_nonnull (strstr (stacks, "all;exec;program 900"));
  g_assert_true (has_warning (profile, "lacks their totals"));
}

static void
test_xdebug (void)
{
  g_autoptr (RsProfile) profile = load_text (
      "version: 1\r\ncreator: xdebug 3.2.0 (PHP 8.2.7)\r\ncmd: /srv/a.php\r\npositions: line\r\n\r\n"
      "events: Time_(10ns) Memory_(bytes)\r\n\r\nfl=(1) php:internal\r\nfn=(1) php::usleep\r\n2 700 0\r\n\r\n"
      "fl=(1)\r\nfn=(1)\r\n2 300 -8\r\n\r\nfl=(2) /srv/a.php\r\nfn=(2) {main}\r\n1 200 64\r\n"
      "cfl=(1)\r\ncfn=(1)\r\ncalls=2 0 0\r\n2 1000 0\r\n\r\nsummary: 1500 9000\r\n");
  g_autoptr (RsProfile) old =
      load_text ("version: 1\ncreator: xdebug 2.9.8\n\nevents: Time\n\nfl=a.php\nfn={main}\n1 25\n");

  assert_offered (profile, "Calls|Time|Memory");
  assert_named (profile, "Time", "a.php;{main} 2|a.php;{main};php::usleep 10");
  assert_named (profile, "Memory", "a.php;php::usleep -8|a.php;{main} 64");
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  assert_named (old, "Time", "all;{main} 25");
}

static void
test_cachegrind (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("desc: I1 cache: 32768 B\ncmd: ./a\nevents: Ir Bcm\nfl=a.h\nfn=f\n3 5 1\n"
                 "fl=b.c\nfn=f\n7 20\n8 . 2\nfn=g\n9 4\nsummary: 29 3\n");
  const RsAmountTable *amounts = &profile->threads[0]->amounts;

  assert_offered (profile, "Ir (instructions)|Bcm");
  assert_named (profile, "Ir", "a;f 25|a;g 4");
  assert_named (profile, "Bcm", "a;f 3");
  g_assert_cmpuint (profile->warnings.rows.length, ==, 0);
  for (guint32 i = 0; i < amounts->rows.length; i++)
    {
      RsFrame frame = rs_profile_get_frame (profile, profile->stacks.frame[amounts->stack[i]]);

      g_assert_cmpstr (rs_profile_get_string (profile, profile->funcs.file[frame.func]), ==, "b.c");
      g_assert_cmpuint (frame.line, !=, 3);
    }
}

/* As yappi writes them. */
static void
test_names_listed_first (void)
{
  g_autoptr (RsProfile) profile =
      load_text ("events: Ticks\nfl=(0) a.py\nfl=(1) b.py\nfn=(0) run\nfn=(1) run\n"
                 "fl=(0)\nfn=(0)\n1 5\ncfl=(1)\ncfn=(1)\ncalls=1 0\n0 7\nfl=(1)\nfn=(1)\n1 7\n");

  assert_named (profile, "Ticks", "all;run 5|all;run;run 7");
}

static void
test_bad_callgrind (void)
{
  g_autoptr (RsProfile) cut = load_text ("creator: callgrind-3.19.0\ncmd: a\nevents: Ir\nfn=f\n1 5\n+");
  g_autoptr (GString) deep = g_string_new ("events: Ir\nfn=main\n");
  const guint n = 4000;

  g_assert_true (has_warning (cut, "cut short"));
  assert_refused ("events: Ir\nfn=(1)\n1 5\n", RS_FORMAT_ERROR_CORRUPT,
                  "Line 2: A name is given by a number");
  assert_refused ("events: Ir\nfn=f\n1 5 6\n", RS_FORMAT_ERROR_CORRUPT, "more costs than events");
  assert_refused ("events: Ir\nfn=f\n1 5\nevents: Dr\n", RS_FORMAT_ERROR_CORRUPT, "other events");
  assert_refused ("title: Notes\nevents: two\n\nThat is all.\n", RS_FORMAT_ERROR_FOREIGN, "Not a profile");

  /* Many callers of one long chain. */
  for (guint i = 0; i < n; i++)
    g_string_append_printf (deep, "fn=r%u\ncfn=c0\ncalls=0 0\n1 1\nfn=c%u\ncfn=c%u\ncalls=0 0\n1 %u\n", i, i,
                            i + 1, n);
  g_string_append_printf (deep, "fn=c%u\n1 %u\n", n, n);
  assert_refused (deep->str, RS_FORMAT_ERROR_LIMIT, "far more paths");
}

static void
test_cut_pstats (void)
{
  g_auto (SampleRun) run = sample_run_make (1, 5, 5, 5, TRUE);
  g_autoptr (GBytes) bytes = write_pstats (&run);

  for (gsize size = 30; size < g_bytes_get_size (bytes); size++)
    {
      g_autoptr (GBytes) cut = g_bytes_new_from_bytes (bytes, 0, size);

      assert_bytes_refused (cut, RS_FORMAT_ERROR_TRUNCATED);
    }
}

/* What the Python at hand writes, in which `python -m profile` has put the program's code. */
static void
test_real_pstats (gconstpointer module)
{
  g_autofree char *script = g_strdup_printf ("import %s as p, marshal, sys\n"
                                             "def f(n): return n and f(n - 1) + 2.5j\n"
                                             "run = p.Profile().run(compile('f(6); lambda: (1 << 70, b\"\", "
                                             "...)', 'a.py', 'exec')); run.create_stats()\n"
                                             "marshal.dump(run.stats, sys.stdout.buffer)",
                                             (const char *) module);
  g_autoptr (GSubprocess) python =
      g_subprocess_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "python3", "-Wignore", "-c", script, NULL);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (RsProfile) profile = NULL;
  g_autofree char *stacks = NULL;

  g_assert_true (g_subprocess_communicate (python, NULL, NULL, &bytes, NULL, NULL));
  profile = load_bytes (bytes);
  assert_offered (profile, "Calls|time");
  stacks = describe_stacks (profile, RS_WEIGHT_CALLS);
  g_assert_nonnull (strstr (stacks, ";<module>;f 7"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/callgrind/figures", &sample_formats[0], test_figures);
  g_test_add_func ("/callgrind/inferred-tree", test_inferred_tree);
  g_test_add_func ("/callgrind/cycle-spares-outer-work", test_cycle_spares_outer_work);
  g_test_add_func ("/callgrind/xdebug", test_xdebug);
  g_test_add_func ("/callgrind/cachegrind", test_cachegrind);
  g_test_add_func ("/callgrind/names-listed-first", test_names_listed_first);
  g_test_add_func ("/callgrind/bad", test_bad_callgrind);
  g_test_add_data_func ("/pstats/figures", &sample_formats[1], test_figures);
  g_test_add_func ("/pstats/cut", test_cut_pstats);
  g_test_add_data_func ("/pstats/cProfile", "cProfile", test_real_pstats);
  g_test_add_data_func ("/pstats/profile", "profile", test_real_pstats);
  return g_test_run ();
}
