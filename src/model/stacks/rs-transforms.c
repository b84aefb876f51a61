/* The transforms. Most are a step that says what becomes of one row, given what became of its caller:
 *
 *      A            focus B      merge B      collapse B     drop B
 *     / \
 *    B   D             B            A            A             A
 *    |                 |           / \          / \            |
 *    C                 C          C   D        B   D           D
 */
#include "model/stacks/rs-transforms-private.h"

#include "model/base/rs-sparse.h"
#include "model/profile/rs-func-origin.h"

const char *const rs_transform_names[] = {
  "focus-function",   "focus-subtree",      "focus-self",
  "merge-function",   "merge-node",         "collapse-function",
  "collapse-library", "collapse-recursion", "collapse-direct-recursion",
  "drop-function",    "focus-category",     NULL,
};

typedef struct
{
  guint32 row;   /* The new row that stands for this one, or RS_NONE if nothing is left of it. */
  guint32 state; /* The step's own note for the callees; 0 above a root. */
} Outcome;

/* As a state: the stack has left the transform's path. */
#define OFF_PATH G_MAXUINT32
#define IN_OWN_CODE G_MAXUINT32

typedef struct
{
  const RsTransform *transform;
  const RsCallPaths *paths;
  RsCallRow
      *rows; /* The table is rewritten in place: a new row is never written past the old one being read. */
  guint32 n_rows;
  RsFunc library; /* For COLLAPSE_LIBRARY: a function of it, and the one that replaces them all. */
  RsFuncIndex library_func;
  const guint8 *origins; /* For RS_FRAMES_OWN. */
} Pass;

typedef Outcome (*Step) (Pass *pass, RsCallRow row, Outcome caller);

static gboolean
is_shown (const RsCallPaths *paths, RsFuncIndex func, RsFrameFilter frames)
{
  guint8 flags = frames == RS_FRAMES_ALL ? 0 : rs_call_paths_get_func (paths, func).flags;

  if (frames == RS_FRAMES_MIXED)
    return !(flags & RS_FUNC_INTERPRETER);
  if (frames == RS_FRAMES_JS)
    return (flags & (RS_FUNC_JS | RS_FUNC_RELEVANT_FOR_JS)) != 0;
  return !(flags & RS_FUNC_JS);
}

static gboolean
was_shown (const Pass *pass, RsCallRow row)
{
  if (pass->transform->frames == RS_FRAMES_OWN)
    return row.func >= pass->paths->profile->funcs.rows.length || pass->origins[row.func] == RS_ORIGIN_OWN
           || pass->origins[row.func] == RS_ORIGIN_PLACEHOLDER;
  return is_shown (pass->paths, row.func, pass->transform->frames);
}

static Outcome
keep (Pass *pass, RsCallRow row, guint32 prefix, guint32 state)
{
  row.prefix = prefix;
  pass->rows[pass->n_rows] = row;
  return (Outcome){ pass->n_rows++, state };
}

static Outcome
focus_function (Pass *pass, RsCallRow row, Outcome caller)
{
  return caller.row != RS_NONE || row.func == pass->transform->func ? keep (pass, row, caller.row, 0)
                                                                    : caller;
}

/* What the function calls stays only where the frame filter hides it, as that counts as self time. */
static Outcome
focus_self (Pass *pass, RsCallRow row, Outcome caller)
{
  if (row.func == pass->transform->func)
    return keep (pass, row, RS_NONE, 0);
  if (caller.row != RS_NONE && !was_shown (pass, row))
    return keep (pass, row, caller.row, 0);
  return (Outcome){ RS_NONE };
}

/* How much of the transform's path is matched after @row, if @matched was before it. */
static guint32
follow_path (const Pass *pass, RsCallRow row, guint32 matched)
{
  if (matched >= pass->transform->path_length)
    return OFF_PATH;
  if (row.func == pass->transform->path[matched])
    return matched + 1;
  return was_shown (pass, row) ? OFF_PATH : matched;
}

static Outcome
focus_subtree (Pass *pass, RsCallRow row, Outcome caller)
{
  guint32 matched = follow_path (pass, row, caller.state);

  if (caller.row != RS_NONE || matched == pass->transform->path_length)
    return keep (pass, row, caller.row, OFF_PATH);
  return (Outcome){ RS_NONE, matched };
}

static Outcome
merge_function (Pass *pass, RsCallRow row, Outcome caller)
{
  return row.func == pass->transform->func ? caller : keep (pass, row, caller.row, 0);
}

static Outcome
merge_node (Pass *pass, RsCallRow row, Outcome caller)
{
  guint32 matched = follow_path (pass, row, caller.state);

  if (matched == pass->transform->path_length)
    return (Outcome){ caller.row, OFF_PATH };
  return keep (pass, row, caller.row, matched);
}

static Outcome
collapse_function (Pass *pass, RsCallRow row, Outcome caller)
{
  return caller.state ? caller : keep (pass, row, caller.row, row.func == pass->transform->func);
}

static Outcome
collapse_library (Pass *pass, RsCallRow row, Outcome caller)
{
  RsFunc func = rs_call_paths_get_func (pass->paths, row.func);

  if (func.lib != pass->library.lib || (func.lib == RS_NONE && func.file != pass->library.file))
    return keep (pass, row, caller.row, FALSE);
  if (caller.state)
    return caller;
  row.func = pass->library_func;
  row.inlined = FALSE;
  return keep (pass, row, caller.row, TRUE);
}

/* In both kinds of recursion the state is 1 + the new row of the outermost call, or 0 outside one. */
static Outcome
collapse_recursion (Pass *pass, RsCallRow row, Outcome caller)
{
  if (row.func != pass->transform->func)
    return keep (pass, row, caller.row, caller.state);
  if (caller.state != 0)
    return (Outcome){ caller.state - 1, caller.state };
  return keep (pass, row, caller.row, pass->n_rows + 1);
}

static Outcome
collapse_direct_recursion (Pass *pass, RsCallRow row, Outcome caller)
{
  if (row.func != pass->transform->func && was_shown (pass, row))
    caller.state = 0;
  return collapse_recursion (pass, row, caller);
}

static Outcome
drop_function (Pass *pass, RsCallRow row, Outcome caller)
{
  if (caller.state || row.func == pass->transform->func)
    return (Outcome){ RS_NONE, TRUE };
  return keep (pass, row, caller.row, FALSE);
}

static Outcome
focus_category (Pass *pass, RsCallRow row, Outcome caller)
{
  return row.category == pass->transform->category ? keep (pass, row, caller.row, 0) : caller;
}

static Outcome
filter_frames (Pass *pass, RsCallRow row, Outcome caller)
{
  return was_shown (pass, row) ? keep (pass, row, caller.row, 0) : caller;
}

/* Until a stack reaches the program's own code it is kept, in case it never does; the state is then 1 + the
 * new row of its last placeholder, or 0. */
static Outcome
fold_foreign_code (Pass *pass, RsCallRow row, Outcome caller)
{
  if (!was_shown (pass, row))
    return caller.state == IN_OWN_CODE || !is_shown (pass->paths, row.func, RS_FRAMES_MIXED)
               ? caller
               : keep (pass, row, caller.row, caller.state);
  if (caller.state == IN_OWN_CODE)
    return keep (pass, row, caller.row, IN_OWN_CODE);
  if (row.func < pass->paths->profile->funcs.rows.length && pass->origins[row.func] == RS_ORIGIN_PLACEHOLDER)
    return keep (pass, row, caller.row, pass->n_rows + 1);
  return keep (pass, row, caller.state - 1, IN_OWN_CODE);
}

static Pass
make_pass (const RsCallRows *self, const RsTransform *transform)
{
  return (Pass){ transform, self->paths,
                 .origins = transform->frames == RS_FRAMES_OWN
                                ? rs_profile_get_func_origins (self->paths->profile)
                                : NULL };
}

static void
run_pass (RsCallRows *self, Pass *pass, Step step)
{
  g_autofree Outcome *outcomes = rs_dense_new (Outcome, self->n_rows);

  pass->rows = self->rows;
  for (guint32 i = 0; i < self->n_rows; i++)
    {
      RsCallRow row = self->rows[i];

      outcomes[i] = step (pass, row, row.prefix == RS_NONE ? (Outcome){ RS_NONE } : outcomes[row.prefix]);
    }
  self->n_rows = pass->n_rows;
  for (RsStackIndex i = 0; i < self->paths->profile->stacks.rows.length; i++)
    if (self->stack_row[i] != RS_NONE)
      self->stack_row[i] = outcomes[self->stack_row[i]].row;
}

/* The row at which an inverted path ends, going outwards from @row; RS_NONE if the stack is another. */
static guint32
follow_inverted_path (const RsCallRows *self, const RsTransform *transform, guint32 row)
{
  Pass pass = make_pass (self, transform);

  for (guint32 matched = 0; row != RS_NONE && matched != OFF_PATH; row = self->rows[row].prefix)
    {
      matched = follow_path (&pass, self->rows[row], matched);
      if (matched == transform->path_length)
        return row;
    }
  return RS_NONE;
}

static void
focus_inverted_subtree (RsCallRows *self, const RsTransform *transform)
{
  for (RsStackIndex i = 0; i < self->paths->profile->stacks.rows.length; i++)
    self->stack_row[i] = follow_inverted_path (self, transform, self->stack_row[i]);
}

/* Other stacks share the node's row, so each that has the path gets a copy of what lies below it. */
static void
merge_inverted_node (RsCallRows *self, const RsTransform *transform)
{
  guint32 capacity = self->n_rows;

  for (RsStackIndex i = 0; i < self->paths->profile->stacks.rows.length; i++)
    {
      guint32 leaf = self->stack_row[i];
      guint32 merged = follow_inverted_path (self, transform, leaf);
      guint32 first = self->n_rows;

      if (merged == RS_NONE)
        continue;
      for (guint32 row = leaf; row != merged; row = self->rows[row].prefix)
        self->n_rows++;
      if (self->n_rows > capacity)
        {
          capacity = self->n_rows * 2;
          self->rows = g_renew (RsCallRow, self->rows, capacity);
        }
      for (guint32 row = leaf, copy = self->n_rows; row != merged; row = self->rows[row].prefix)
        {
          self->rows[--copy] = self->rows[row];
          self->rows[copy].prefix = copy == first ? self->rows[merged].prefix : copy - 1;
        }
      self->stack_row[i] = leaf == merged ? self->rows[merged].prefix : self->n_rows - 1;
    }
}

/* Returns FALSE if the function belongs to nothing that could be collapsed. */
static gboolean
add_library_func (RsCallPaths *paths, Pass *pass)
{
  RsFunc func = rs_call_paths_get_func (paths, pass->transform->func);
  gboolean is_script = func.lib == RS_NONE;
  RsFunc collapsed = { .name = is_script ? func.file : paths->profile->libs.name[func.lib],
                       .lib = func.lib,
                       .file = is_script ? func.file : RS_EMPTY_STRING,
                       .flags = (func.flags & RS_FUNC_JS) | RS_FUNC_LABEL };

  if (is_script && func.file == RS_EMPTY_STRING)
    return FALSE;
  g_array_append_val (paths->collapsed_funcs, collapsed);
  pass->library = func;
  pass->library_func = paths->n_funcs++;
  return TRUE;
}

void
rs_call_rows_transform (RsCallRows *self, const RsTransform *transform)
{
  static const Step steps[RS_N_TRANSFORMS] = {
    [RS_TRANSFORM_FOCUS_FUNCTION] = focus_function,
    [RS_TRANSFORM_FOCUS_SUBTREE] = focus_subtree,
    [RS_TRANSFORM_FOCUS_SELF] = focus_self,
    [RS_TRANSFORM_MERGE_FUNCTION] = merge_function,
    [RS_TRANSFORM_MERGE_NODE] = merge_node,
    [RS_TRANSFORM_COLLAPSE_FUNCTION] = collapse_function,
    [RS_TRANSFORM_COLLAPSE_LIBRARY] = collapse_library,
    [RS_TRANSFORM_COLLAPSE_RECURSION] = collapse_recursion,
    [RS_TRANSFORM_COLLAPSE_DIRECT_RECURSION] = collapse_direct_recursion,
    [RS_TRANSFORM_DROP_FUNCTION] = drop_function,
    [RS_TRANSFORM_FOCUS_CATEGORY] = focus_category,
  };
  Pass pass = make_pass (self, transform);

  if (transform->kind == RS_TRANSFORM_FOCUS_SUBTREE && transform->inverted)
    focus_inverted_subtree (self, transform);
  else if (transform->kind == RS_TRANSFORM_MERGE_NODE && transform->inverted)
    merge_inverted_node (self, transform);
  else if (transform->kind != RS_TRANSFORM_COLLAPSE_LIBRARY
           || (transform->func < self->paths->n_funcs && add_library_func (self->paths, &pass)))
    run_pass (self, &pass, steps[transform->kind]);
}

void
rs_call_rows_filter_frames (RsCallRows *self, RsFrameFilter frames)
{
  RsTransform transform = { .frames = frames };
  Pass pass = make_pass (self, &transform);

  run_pass (self, &pass, frames == RS_FRAMES_OWN ? fold_foreign_code : filter_frames);
}
