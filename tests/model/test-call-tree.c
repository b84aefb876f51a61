/* Compares transforms, trees and function lists with versions that work on each stack as a plain list. */
#include <string.h>

#include "model/stacks/rs-call-tree.h"
#include "model/stacks/rs-function-list.h"
#include "rs-test-profiles.h"

#define MAX_DEPTH 9

typedef struct
{
  RsFuncIndex func;
  RsCategoryIndex category;
} Call;

/* Outermost first; empty once dropped. */
typedef struct
{
  Call calls[MAX_DEPTH];
  guint length;
} Stack;

typedef struct
{
  RsCallPaths *paths;
  RsStackWeights *weights;
  Stack *stacks;
  guint32 n_stacks;
} Case;

static Stack
list_stack (const RsProfile *profile, RsStackIndex index)
{
  RsStackIndex prefix = profile->stacks.prefix[index];
  Stack stack = prefix == RS_NONE ? (Stack){ 0 } : list_stack (profile, prefix);

  stack.calls[stack.length++] =
      (Call){ rs_profile_get_stack_func (profile, index), rs_profile_get_stack_categories (profile)[index] };
  return stack;
}

static void
cut (Stack *stack, guint from, guint to)
{
  memmove (stack->calls + from, stack->calls + to, (stack->length - to) * sizeof (Call));
  stack->length -= to - from;
}

static guint
find (const Stack *stack, RsFuncIndex func, guint from)
{
  while (from < stack->length && stack->calls[from].func != func)
    from++;
  return from;
}

static guint
find_last (const Stack *stack, RsFuncIndex func)
{
  for (guint i = stack->length; i-- > 0;)
    if (stack->calls[i].func == func)
      return i;
  return stack->length;
}

static gboolean
shows (const RsCallPaths *paths, RsFrameFilter frames, Call call)
{
  guint8 flags = rs_call_paths_get_func (paths, call.func).flags;
  gboolean is_script = flags & RS_FUNC_JS;

  if (frames == RS_FRAMES_MIXED)
    return !(flags & RS_FUNC_INTERPRETER);
  return frames == RS_FRAMES_ALL || is_script == (frames == RS_FRAMES_JS);
}

static gboolean
shows_any (const RsCallPaths *paths, RsFrameFilter frames, const Stack *stack, guint from, guint to)
{
  for (; from < to; from++)
    if (shows (paths, frames, stack->calls[from]))
      return TRUE;
  return FALSE;
}

/* Where the transform's node lies in the stack, or its length. */
static guint
find_node (const RsCallPaths *paths, const Stack *stack, const RsTransform *transform)
{
  for (guint step = 0, matched = 0; step < stack->length; step++)
    {
      guint i = transform->inverted ? stack->length - 1 - step : step;

      if (!shows (paths, transform->frames, stack->calls[i]))
        continue;
      if (stack->calls[i].func != transform->path[matched])
        break;
      if (++matched == transform->path_length)
        return i;
    }
  return stack->length;
}

static void
collapse_library (const RsCallPaths *paths, Stack *stack, RsFuncIndex member, RsFuncIndex collapsed)
{
  RsFunc library = rs_call_paths_get_func (paths, member);

  for (guint i = 0; i < stack->length; i++)
    {
      RsFunc func = rs_call_paths_get_func (paths, stack->calls[i].func);

      if (func.lib == library.lib && (func.lib != RS_NONE || func.file == library.file))
        stack->calls[i].func = collapsed;
    }
  for (guint i = stack->length; i-- > 1;)
    if (stack->calls[i].func == collapsed && stack->calls[i - 1].func == collapsed)
      cut (stack, i, i + 1);
}

static void
transform_stack (const RsCallPaths *paths, Stack *stack, const RsTransform *transform)
{
  guint first = find (stack, transform->func, 0), last = find_last (stack, transform->func);
  guint node = find_node (paths, stack, transform), length = stack->length;

  switch (transform->kind)
    {
    case RS_TRANSFORM_FOCUS_FUNCTION:
      cut (stack, 0, first);
      break;
    case RS_TRANSFORM_FOCUS_SUBTREE:
      if (transform->inverted && node < length)
        cut (stack, node + 1, length);
      else
        cut (stack, 0, node);
      break;
    case RS_TRANSFORM_FOCUS_SELF:
      cut (stack, 0, shows_any (paths, transform->frames, stack, last + 1, length) ? length : last);
      break;
    case RS_TRANSFORM_MERGE_NODE:
      cut (stack, node, MIN (node + 1, length));
      break;
    case RS_TRANSFORM_COLLAPSE_FUNCTION:
      cut (stack, MIN (first + 1, length), length);
      break;
    case RS_TRANSFORM_COLLAPSE_LIBRARY:
      collapse_library (paths, stack, transform->func, paths->n_funcs - 1);
      break;
    case RS_TRANSFORM_COLLAPSE_RECURSION:
      if (first < length)
        cut (stack, first + 1, last + 1);
      break;
    case RS_TRANSFORM_COLLAPSE_DIRECT_RECURSION:
      for (guint next; next = find (stack, transform->func, first + 1), next < stack->length;)
        if (shows_any (paths, transform->frames, stack, first + 1, next))
          first = next;
        else
          cut (stack, first + 1, next + 1);
      break;
    case RS_TRANSFORM_DROP_FUNCTION:
      cut (stack, 0, first < length ? length : 0);
      break;
    default:
      for (guint i = length; i-- > 0;)
        if (transform->kind == RS_TRANSFORM_MERGE_FUNCTION ? stack->calls[i].func == transform->func
                                                           : stack->calls[i].category != transform->category)
          cut (stack, i, i + 1);
    }
}

static Stack
filter_stack (const RsCallPaths *paths, Stack stack, RsFrameFilter frames, const char *search)
{
  gboolean matches = search == NULL;

  for (guint i = stack.length; i-- > 0;)
    if (!shows (paths, frames, stack.calls[i]))
      cut (&stack, i, i + 1);
    else if (search != NULL)
      matches |= strcasestr (rs_call_paths_get_func_name (paths, stack.calls[i].func), search) != NULL;
  return matches ? stack : (Stack){ 0 };
}

static void
check_paths (const Case *self)
{
  for (RsStackIndex i = 0; i < self->n_stacks; i++)
    {
      RsPathIndex path = self->paths->stack_path[i];

      for (guint depth = self->stacks[i].length; depth-- > 0; path = self->paths->prefix[path])
        {
          g_assert_cmpuint (path, !=, RS_NONE);
          g_assert_cmpuint (self->paths->func[path], ==, self->stacks[i].calls[depth].func);
          g_assert_cmpuint (self->paths->depth[path], ==, depth);
        }
      g_assert_cmpuint (path, ==, RS_NONE);
    }
}

static gboolean
has_path (const Stack *stack, const GArray *path, gboolean inverted)
{
  gboolean same = stack->length >= MAX (path->len, 1);

  for (guint i = 0; same && i < path->len; i++)
    same = stack->calls[inverted ? stack->length - 1 - i : i].func == g_array_index (path, RsFuncIndex, i);
  return same;
}

static void
check_node (const Case *self, RsCallTree *tree, RsNodeIndex index)
{
  gboolean inverted = rs_call_tree_is_inverted (tree);
  g_autoptr (GArray) path = rs_call_tree_get_path (tree, index);
  g_autofree guint8 *matches = rs_call_tree_match_stacks (tree, index);
  RsCallNode node = rs_call_tree_get_node (tree, index);
  double total = 0, ends_here = 0, previous = G_MAXDOUBLE, below = 0;
  RsNodeIndex first;
  guint32 n_children = rs_call_tree_get_children (tree, index, &first);

  for (RsStackIndex i = 0; i < self->n_stacks; i++)
    {
      g_assert_cmpint (matches[i], ==, has_path (&self->stacks[i], path, inverted));
      total += matches[i] * self->weights->weight[i];
      ends_here += matches[i] * (self->stacks[i].length == path->len) * self->weights->weight[i];
      if (matches[i] && self->stacks[i].length == path->len && rs_stack_weights_has_stack (self->weights, i))
        g_assert_cmpuint (rs_call_tree_find_stack (tree, i), ==, index);
    }
  g_assert_cmpfloat (node.total, ==, total);
  g_assert_cmpfloat (node.total_count, ==, total);
  g_assert_cmpfloat (node.self, ==, !inverted ? ends_here : node.depth == 1 ? total : 0);
  g_assert_cmpint (node.has_children, ==, n_children > 0);
  g_assert_cmpuint (node.depth, <=, rs_call_tree_get_max_depth (tree));
  for (RsNodeIndex child = first; child < first + n_children; child++)
    {
      g_assert_cmpfloat (rs_call_tree_get_node (tree, child).total, <=, previous);
      below += previous = rs_call_tree_get_node (tree, child).total;
      check_node (self, tree, child);
    }
  g_assert_cmpfloat (below + ends_here, ==, total);
}

/* RS_NONE as @caller stands for any caller or none. */
static void
check_row (const Case *self, const GArray *rows, RsFuncIndex listed, RsFuncIndex caller, RsFuncIndex callee)
{
  RsFunctionRow found = { 0 }, expected = { 0 };

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, RsFunctionRow, i).func == listed)
      found = g_array_index (rows, RsFunctionRow, i);
  for (RsStackIndex i = 0; i < self->n_stacks; i++)
    {
      const Stack *stack = &self->stacks[i];
      gboolean anywhere = FALSE, here = FALSE;

      for (guint depth = 0; depth < stack->length; depth++)
        anywhere |= here = stack->calls[depth].func == callee
                           && (caller == RS_NONE || (depth > 0 && stack->calls[depth - 1].func == caller));
      expected.total += anywhere * self->weights->weight[i];
      expected.self += here * self->weights->weight[i];
    }
  g_assert_cmpfloat (found.total, ==, expected.total);
  g_assert_cmpfloat (found.self, ==, expected.self);
}

static void
check_queries (const Case *self, RsFuncIndex chosen)
{
  g_autoptr (GArray) all = rs_function_list_new (self->paths, self->weights);
  g_autoptr (GArray) callers = rs_function_list_new_callers (self->paths, self->weights, chosen);
  g_autoptr (GArray) callees = rs_function_list_new_callees (self->paths, self->weights, chosen);

  check_paths (self);
  for (gboolean inverted = FALSE; inverted <= TRUE; inverted++)
    {
      g_autoptr (RsCallTree) tree = rs_call_tree_new (self->paths, self->weights, inverted);

      check_node (self, tree, RS_NODE_TOP);
    }
  for (RsFuncIndex func = 0; func < self->paths->n_funcs; func++)
    {
      check_row (self, all, func, RS_NONE, func);
      check_row (self, callers, func, func, chosen);
      check_row (self, callees, func, chosen, func);
    }
}

/* As a user would: on a node that the tree shows. Returns FALSE if the stack tried has none. */
static gboolean
choose_transform (const Case *self, GRand *random, RsTransform *transform, RsFuncIndex *path)
{
  Stack stack = self->stacks[g_rand_int_range (random, 0, self->n_stacks)];

  if (stack.length == 0)
    return FALSE;
  transform->inverted = g_rand_boolean (random);
  transform->path = path;
  transform->path_length = g_rand_int_range (random, 0, stack.length) + 1;
  for (guint i = 0; i < transform->path_length; i++)
    {
      Call call = stack.calls[transform->inverted ? stack.length - 1 - i : i];

      path[i] = transform->func = call.func;
      transform->category = call.category;
    }
  return TRUE;
}

static void
test_transform (gconstpointer kind)
{
  for (guint32 seed = 0; seed < 60; seed++)
    {
      g_autoptr (RsProfile) profile =
          rs_test_profile_generate (&(RsTestShape){ seed, 1, 12, 70, MAX_DEPTH, 400 });
      g_autoptr (RsStackWeights) weights = rs_stack_weights_new (
          profile, &(RsScope){ &(RsThreadIndex){ 0 }, 1, RS_RANGE_ALL, RS_WEIGHT_SAMPLES });
      g_autoptr (GRand) random = g_rand_new_with_seed (seed);
      guint32 n_stacks = profile->stacks.rows.length;
      g_autofree Stack *transformed = g_new (Stack, n_stacks), *shown = g_new (Stack, n_stacks);
      RsTransform transforms[3];
      RsFuncIndex nodes[3][MAX_DEPTH];
      RsStackFilter filter = { transforms, 0, seed / 4 % 4, seed % 5 == 0 ? "STEP_1" : NULL };

      for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func += 5)
        if (profile->funcs.flags[func] == 0)
          profile->funcs.flags[func] = RS_FUNC_INTERPRETER;
      for (guint n = 0;; n++)
        {
          g_autoptr (RsCallPaths) paths = rs_call_paths_new (profile, &filter);
          Case self = { paths, weights, shown, n_stacks };

          for (RsStackIndex i = 0; i < n_stacks; i++)
            {
              if (n == 0)
                transformed[i] = list_stack (profile, i);
              else
                transform_stack (paths, &transformed[i], &transforms[n - 1]);
              shown[i] = filter_stack (paths, transformed[i], filter.frames, filter.search);
            }
          check_queries (&self, seed % 4);
          if (n == G_N_ELEMENTS (transforms) || !choose_transform (&self, random, &transforms[n], nodes[n]))
            break;
          transforms[n].kind =
              n == 1 ? g_rand_int_range (random, 0, RS_N_TRANSFORMS) : GPOINTER_TO_INT (kind);
          transforms[n].frames = filter.frames;
          filter.n_transforms++;
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint kind = 0; kind < RS_N_TRANSFORMS; kind++)
    {
      g_autofree char *name = g_strconcat ("/call-tree/", rs_transform_names[kind], NULL);

      g_test_add_data_func (name, GINT_TO_POINTER (kind), test_transform);
    }
  return g_test_run ();
}
