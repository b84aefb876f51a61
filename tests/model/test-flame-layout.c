/* The flame layout and the walks of a call tree, against versions that visit every node. */
#include <math.h>

#include "model/stacks/rs-flame-layout.h"
#include "model/stacks/rs-tree-pairing.h"
#include "model/stacks/rs-tree-rows.h"
#include "model/stacks/rs-tree-walk.h"
#include "rs-test-profiles.h"

#define N_SEEDS 20

static RsCallTree *
make_tree (const RsProfile *profile, RsRange range, gboolean inverted)
{
  static const RsThreadIndex thread = 0;
  g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, NULL);
  g_autoptr (RsStackWeights) weights =
      rs_stack_weights_new (profile, &(RsScope){ &thread, 1, range, RS_WEIGHT_WALL });

  return rs_call_tree_new (paths, weights, inverted);
}

static RsCallTree *
parse_tree (const char *stacks)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text (stacks);

  return make_tree (profile, RS_RANGE_ALL, FALSE);
}

static RsCallTree *
generate_tree (guint32 seed)
{
  g_autoptr (RsProfile) profile = rs_test_profile_generate (&(RsTestShape){
      seed, .n_threads = 1, .n_funcs = 40, .n_stacks = 400, .max_depth = 9, .n_samples = 2000 });

  return make_tree (profile, RS_RANGE_ALL, seed % 2);
}

static const char *
get_name (RsCallTree *tree, RsNodeIndex node)
{
  return rs_call_paths_get_func_name (rs_call_tree_get_paths (tree), rs_call_tree_get_node (tree, node).func);
}

static gboolean
stands_before (RsCallTree *tree, RsNodeIndex a, RsNodeIndex b)
{
  int order = strcmp (get_name (tree, a), get_name (tree, b));

  return order < 0
         || (order == 0 && rs_call_tree_get_node (tree, a).func < rs_call_tree_get_node (tree, b).func);
}

static RsFlameExtent
naive_extent (RsCallTree *tree, RsNodeIndex node)
{
  double whole = rs_call_tree_get_node (tree, RS_NODE_TOP).total, start = 0;

  for (RsNodeIndex i = node, first; i != RS_NODE_TOP; i = rs_call_tree_get_node (tree, i).parent)
    for (guint32 n = rs_call_tree_get_children (tree, rs_call_tree_get_node (tree, i).parent, &first);
         n-- > 0;)
      if (stands_before (tree, first + n, i))
        start += rs_call_tree_get_node (tree, first + n).total;
  return (RsFlameExtent){ start / whole, (start + rs_call_tree_get_node (tree, node).total) / whole };
}

static const RsFlameBox *
find_box (GArray *boxes, guint32 row, double x)
{
  for (guint i = 0; i < boxes->len; i++)
    {
      const RsFlameBox *box = &g_array_index (boxes, RsFlameBox, i);

      if (box->row == row && box->x <= x && x < box->x + box->width)
        return box;
    }
  return NULL;
}

/* Returns how many boxes the node has to itself. */
static guint
check_node (RsCallTree *tree, const RsFlameViewport *viewport, GArray *boxes, RsNodeIndex index)
{
  RsCallNode node = rs_call_tree_get_node (tree, index);
  double scale = viewport->width / (viewport->extent.end - viewport->extent.start);
  RsFlameExtent extent = naive_extent (tree, index), parent = naive_extent (tree, index ? node.parent : 0);
  double left = MAX ((extent.start - viewport->extent.start) * scale, 0);
  double right = MIN ((extent.end - viewport->extent.start) * scale, viewport->width);
  const RsFlameBox *box = find_box (boxes, node.depth, (left + right) / 2);

  if (right <= left || node.depth - viewport->first_row >= viewport->n_rows
      || (parent.end - parent.start) * scale < viewport->min_width)
    return 0;
  g_assert_nonnull (box);
  if ((extent.end - extent.start) * scale >= viewport->min_width)
    {
      g_assert_cmpuint (box->node, ==, index);
      g_assert_cmpuint (box->n_nodes, ==, 1);
      g_assert_cmpfloat_with_epsilon (box->x, left, 1e-6);
      g_assert_cmpfloat_with_epsilon (box->width, right - left, 1e-6);
    }
  g_assert_cmpuint (rs_call_tree_get_node (tree, box->node).parent, ==, node.parent);
  return box->node == index;
}

static void
test_boxes (void)
{
  guint n_merged = 0;

  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      g_autoptr (RsCallTree) tree = generate_tree (seed);
      g_autoptr (RsFlameLayout) layout = rs_flame_layout_new (tree, NULL, NULL);
      double start = g_rand_double_range (random, 0, 0.5);
      RsFlameViewport viewport = { { start, g_rand_double_range (random, start + 0.01, 1) },
                                   g_rand_int_range (random, 50, 900),
                                   2,
                                   seed % 3,
                                   6 };
      g_autoptr (GArray) boxes = rs_flame_layout_get_boxes (layout, &viewport);
      guint n_expected = 0;

      for (RsNodeIndex node = RS_NODE_TOP; node != RS_NONE;
           node = rs_call_tree_get_next (tree, node, RS_NODE_TOP))
        {
          n_expected += check_node (tree, &viewport, boxes, node);
          g_assert_cmpfloat_with_epsilon (rs_flame_layout_get_extent (layout, node).end,
                                          naive_extent (tree, node).end, 1e-9);
        }
      g_assert_cmpuint (boxes->len, ==, n_expected);
      for (guint i = 0; i < boxes->len; i++)
        n_merged += g_array_index (boxes, RsFlameBox, i).n_nodes > 1;
    }
  g_assert_cmpuint (n_merged, >, 0);
}

static void
test_order_ignores_weight (void)
{
  static const char *const profiles[] = { "m;b m;b m;a", "m;b m;a m;a" };

  for (guint i = 0; i < G_N_ELEMENTS (profiles); i++)
    {
      g_autoptr (RsCallTree) tree = parse_tree (profiles[i]);
      g_autoptr (RsFlameLayout) layout = rs_flame_layout_new (tree, NULL, NULL);
      g_autoptr (GArray) boxes =
          rs_flame_layout_get_boxes (layout, &(RsFlameViewport){ { 0, 1 }, 90, 1, 2, 1 });

      g_assert_cmpuint (boxes->len, ==, 2);
      g_assert_cmpstr (get_name (tree, g_array_index (boxes, RsFlameBox, 0).node), ==, "a");
    }
}

static void
test_neighbours (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsCallTree) tree = generate_tree (seed);
      g_autoptr (RsFlameLayout) layout = rs_flame_layout_new (tree, NULL, NULL);
      g_autoptr (GArray) row =
          rs_flame_layout_get_boxes (layout, &(RsFlameViewport){ { 0, 1 }, 1e12, 1, 4, 1 });

      g_assert_cmpuint (row->len, >, 1);
      for (guint i = 0; i < row->len; i++)
        for (int direction = -1; direction <= 1; direction += 2)
          g_assert_cmpuint (
              rs_flame_layout_get_neighbour (layout, g_array_index (row, RsFlameBox, i).node, direction), ==,
              i + direction < row->len ? g_array_index (row, RsFlameBox, i + direction).node : RS_NONE);
    }
}

static void
test_pairing (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed++)
    {
      g_autoptr (RsCallTree) tree = generate_tree (seed);
      const RsProfile *profile = rs_call_tree_get_paths (tree)->profile;
      g_autoptr (RsCallTree) part =
          make_tree (profile, (RsRange){ -RS_MAX_TIME, profile->threads[0]->samples.time_ns[100] },
                     rs_call_tree_is_inverted (tree));
      g_autoptr (RsTreePairing) pairing = rs_tree_pairing_new (tree, part);
      RsNodeIndex deepest = rs_call_tree_find_stack (tree, profile->threads[0]->samples.stack[7]);

      for (RsNodeIndex node = deepest; node != RS_NONE;
           node = rs_call_tree_get_next (tree, node, RS_NODE_TOP))
        {
          g_autoptr (GArray) path = rs_call_tree_get_path (tree, node);
          RsCallNode found = rs_call_tree_get_node (
              part, rs_call_tree_find_path (part, (RsFuncIndex *) path->data, path->len));

          g_assert_cmpfloat (rs_tree_pairing_get (pairing, node).total, ==,
                             found.depth == path->len ? found.total : 0);
        }
    }
}

static void
assert_rows (RsTreeRows *rows, RsCallTree *tree, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint row = 0; row < rs_tree_rows_get_length (rows); row++)
    g_string_append_printf (text, "%s%s", row > 0 ? " " : "",
                            get_name (tree, rs_tree_rows_get (rows, row).node));
  g_assert_cmpstr (text->str, ==, expected);
}

static void
test_rows_outlive_trees (void)
{
  g_autoptr (RsProfile) profile = rs_test_profile_from_text ("m;b;y m;a;x m;a;x m;a;z");
  g_autoptr (RsCallTree) whole = make_tree (profile, RS_RANGE_ALL, FALSE);
  g_autoptr (RsCallTree) early = make_tree (profile, (RsRange){ 0, RS_NS_PER_MS }, FALSE);
  g_autoptr (RsCallTree) inverted = make_tree (profile, RS_RANGE_ALL, TRUE);
  g_autoptr (RsTreeRows) rows = rs_tree_rows_new ();

  rs_tree_rows_set_tree (rows, whole);
  assert_rows (rows, whole, "m");
  rs_tree_rows_reveal (rows, rs_call_tree_find_hot_node (whole, RS_NODE_TOP));
  assert_rows (rows, whole, "m a x z b");
  rs_tree_rows_set_tree (rows, early);
  assert_rows (rows, early, "m b");
  rs_tree_rows_set_tree (rows, inverted);
  rs_tree_rows_open_all (rows, rs_tree_rows_get (rows, 0).node);
  assert_rows (rows, inverted, "x a m y z");
  rs_tree_rows_set_tree (rows, whole);
  assert_rows (rows, whole, "m a x z b");
  rs_tree_rows_set_open (rows, rs_tree_rows_get (rows, 1).node, FALSE);
  assert_rows (rows, whole, "m a b");
}

static void
test_startup_frames (void)
{
  g_autoptr (RsCallTree) native = parse_tree (
      "_start;__libc_start_main;libc+0x27249;main;run;a _start;__libc_start_main;libc+0x27249;main;run;b");
  g_autoptr (RsCallTree) split = parse_tree ("_start;main;a clone3;start_thread;b");
  g_autoptr (RsCallTree) rust = parse_tree (
      "_start;std::rt::lang_start;std::panic::catch_unwind;core::ops::call_once;app::main;app::run "
      "clone3;start_thread;std::thread::start;core::ops::call_once;std::panic::catch_unwind;app::work");
  g_autoptr (RsCallTree) unseen = parse_tree ("_start;main;a [unsampled]");
  g_autoptr (RsCallTree) plain = parse_tree ("outer;middle;inner;leaf;deep");

  g_assert_cmpuint (rs_call_tree_count_startup_frames (native), ==, 3);
  g_assert_cmpuint (rs_call_tree_count_startup_frames (split), ==, 1);
  g_assert_cmpuint (rs_call_tree_count_startup_frames (rust), ==, 4);
  g_assert_cmpuint (rs_call_tree_count_startup_frames (unseen), ==, 0);
  g_assert_cmpuint (rs_call_tree_count_startup_frames (plain), ==, 0);
}

static void
test_matches (void)
{
  for (guint32 seed = 0; seed < N_SEEDS; seed += 2)
    {
      g_autoptr (RsCallTree) tree = generate_tree (seed);
      RsFuncIndex func = rs_call_tree_get_node (tree, rs_call_tree_find_hot_node (tree, RS_NODE_TOP)).func;
      g_autofree guint8 *funcs = g_new0 (guint8, rs_call_tree_get_paths (tree)->n_funcs);
      RsNodeIndex previous = RS_NODE_TOP;
      double heaviest = 0;

      funcs[func] = TRUE;
      for (RsNodeIndex node = RS_NODE_TOP; node != RS_NONE;
           node = rs_call_tree_get_next (tree, node, RS_NODE_TOP))
        if (rs_call_tree_get_node (tree, node).func == func)
          {
            g_assert_cmpuint (rs_call_tree_step_match (tree, funcs, previous, 1), ==, node);
            if (previous != RS_NODE_TOP)
              g_assert_cmpuint (rs_call_tree_step_match (tree, funcs, node, -1), ==, previous);
            heaviest = MAX (heaviest, rs_call_tree_get_node (tree, node).total);
            previous = node;
          }
      g_assert_cmpuint (rs_call_tree_step_match (tree, funcs, RS_NODE_TOP, -1), ==, previous);
      g_assert_cmpfloat (rs_call_tree_get_node (tree, rs_call_tree_find_func (tree, func)).total, ==,
                         heaviest);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/flame/boxes", test_boxes);
  g_test_add_func ("/flame/order-ignores-weight", test_order_ignores_weight);
  g_test_add_func ("/flame/neighbours", test_neighbours);
  g_test_add_func ("/tree/pairing", test_pairing);
  g_test_add_func ("/tree/rows-outlive-trees", test_rows_outlive_trees);
  g_test_add_func ("/tree/startup-frames", test_startup_frames);
  g_test_add_func ("/tree/matches", test_matches);
  return g_test_run ();
}
