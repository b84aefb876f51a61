#include "cli/rs-report.h"

#include "model/markers/rs-marker-stats.h"

RsStackWeights *
rs_report_weigh_thread (const RsReport *self, RsThreadIndex thread)
{
  RsScope scope = self->subject->scope;

  scope.threads = &thread;
  scope.n_threads = 1;
  return rs_stack_weights_new (self->subject->profile, &scope);
}

static int
compare_nodes (gconstpointer a, gconstpointer b, gpointer tree)
{
  RsNodeIndex left = GPOINTER_TO_UINT (a), right = GPOINTER_TO_UINT (b);
  double left_total = rs_call_tree_get_node (tree, left).total,
         right_total = rs_call_tree_get_node (tree, right).total;

  if (left_total != right_total)
    return left_total > right_total ? -1 : 1;
  return RS_COMPARE (left, right);
}

/* Takes the heaviest node whose parent is taken, until enough ends of branches are. So a long chain of
 * single calls does not use up the list. */
static GHashTable *
take_heaviest (RsCallTree *tree, guint n_branches)
{
  GHashTable *taken = g_hash_table_new (NULL, NULL);
  g_autoptr (GTree) candidates = g_tree_new_with_data (compare_nodes, tree);

  g_tree_insert (candidates, GUINT_TO_POINTER (RS_NODE_TOP), NULL);
  while (g_tree_nnodes (candidates) > 0)
    {
      gpointer key = g_tree_node_key (g_tree_node_first (candidates));
      RsNodeIndex node = GPOINTER_TO_UINT (key), first;
      guint32 n_children;

      if (node != RS_NODE_TOP)
        rs_call_tree_get_children (tree, rs_call_tree_get_node (tree, node).parent, &first);
      if ((node == RS_NODE_TOP || node != first) && n_branches-- == 0)
        break;
      g_tree_remove (candidates, key);
      g_hash_table_add (taken, key);
      n_children = rs_call_tree_get_children (tree, node, &first);
      for (guint32 i = 0; i < n_children; i++)
        g_tree_insert (candidates, GUINT_TO_POINTER (first + i), NULL);
    }
  return taken;
}

GArray *
rs_report_list_nodes (const RsReport *self, RsCallTree *tree)
{
  g_autoptr (GHashTable) taken = self->top == G_MAXUINT ? NULL : take_heaviest (tree, self->top);
  g_autoptr (GArray) pending = g_array_new (FALSE, TRUE, sizeof (RsNodeIndex));
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (RsNodeIndex));

  g_array_set_size (pending, 1);
  while (pending->len > 0)
    {
      RsNodeIndex node = g_array_index (pending, RsNodeIndex, pending->len - 1), first;
      guint32 n_children = rs_call_tree_get_children (tree, node, &first);

      g_array_set_size (pending, pending->len - 1);
      if (node != RS_NODE_TOP)
        g_array_append_val (nodes, node);
      for (RsNodeIndex child = first + n_children; child-- > first;)
        if (taken == NULL || g_hash_table_contains (taken, GUINT_TO_POINTER (child)))
          g_array_append_val (pending, child);
    }
  return nodes;
}

gboolean
rs_report_omits_branches (RsCallTree *tree, const GArray *nodes)
{
  RsNodeIndex first;
  guint64 n_children = rs_call_tree_get_children (tree, RS_NODE_TOP, &first);

  for (guint i = 0; i < nodes->len; i++)
    n_children += rs_call_tree_get_children (tree, g_array_index (nodes, RsNodeIndex, i), &first);
  return n_children > nodes->len;
}

GArray *
rs_report_list_markers (const RsReport *self, const RsThreadIndex *threads, guint32 n_threads)
{
  RsMarkerFilter filter = { threads, n_threads, self->subject->scope.range, self->search };
  g_autoptr (RsMarkerSet) set = rs_marker_set_new (self->with_scopes, &filter, NULL);

  return rs_marker_stats_new (set, NULL);
}
