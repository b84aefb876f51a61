#include "model/analysis/rs-shown-stacks.h"

#include "model/profile/rs-placeholders.h"

typedef struct
{
  const RsCallPaths *paths;
  const RsProfile *source;
  RsBuilder *builder;
  RsFuncIndex first_collapsed;
  RsStackIndex *shown; /* Per stack of the source. */
} Showing;

/* A stack for each path, below @root, whose frames have only a function. They are made when asked for. */
typedef struct
{
  RsStackIndex root;
  RsStackIndex *stacks; /* 1 + the stack, or 0. */
  GArray *pending;
} BareStacks;

static RsStackIndex
get_bare_stack (const Showing *self, BareStacks *bare, RsPathIndex path)
{
  const RsCallPaths *paths = self->paths;
  guint32 n_own = self->source->funcs.rows.length;
  RsStackIndex stack;

  g_array_set_size (bare->pending, 0);
  for (; path != RS_NONE && bare->stacks[path] == 0; path = paths->prefix[path])
    g_array_append_val (bare->pending, path);
  stack = path != RS_NONE ? bare->stacks[path] - 1 : bare->root;
  for (guint i = bare->pending->len; i-- > 0;)
    {
      RsFrame frame;

      path = g_array_index (bare->pending, RsPathIndex, i);
      frame = RS_FRAME_INIT (paths->func[path] < n_own ? paths->func[path]
                                                       : self->first_collapsed + paths->func[path] - n_own);
      frame.category = paths->category[path];
      stack = rs_builder_intern_stack (self->builder, stack, rs_builder_intern_frame (self->builder, &frame));
      bare->stacks[path] = stack + 1;
    }
  return stack;
}

/* The innermost frame of @stack, below another caller. It stays inlined only into what it lay in. */
static RsStackIndex
move_frame (const Showing *self, RsStackIndex stack, RsStackIndex caller)
{
  const RsProfile *profile = rs_builder_peek (self->builder);
  RsFrame frame = rs_profile_get_frame (self->source, self->source->stacks.frame[stack]);
  RsFrameIndex outer = caller != RS_NONE ? profile->stacks.frame[caller] : RS_NONE;

  if (frame.inline_depth > 0)
    frame.inline_depth = outer != RS_NONE && profile->frames.address[outer] == frame.address
                             ? MIN (profile->frames.inline_depth[outer] + 1, frame.inline_depth)
                             : 0;
  if (frame.category == RS_NONE)
    frame.category = rs_profile_get_stack_categories (self->source)[stack];
  return rs_builder_intern_stack (self->builder, caller, rs_builder_intern_frame (self->builder, &frame));
}

static RsStackIndex
show_stack (const Showing *self, BareStacks *bare, RsStackIndex stack)
{
  const RsCallPaths *paths = self->paths;
  RsStackIndex caller = self->source->stacks.prefix[stack];
  RsPathIndex path = paths->stack_path[stack];
  RsPathIndex caller_path = caller != RS_NONE ? paths->stack_path[caller] : RS_NONE;

  if (path == RS_NONE)
    return RS_NONE;
  if (path == caller_path)
    return self->shown[caller];
  if (paths->func[path] != rs_profile_get_stack_func (self->source, stack))
    return get_bare_stack (self, bare, path);
  return move_frame (self, stack,
                     caller_path != RS_NONE && caller_path == paths->prefix[path]
                         ? self->shown[caller]
                         : get_bare_stack (self, bare, paths->prefix[path]));
}

/* An estimate must stay marked, though a transform may have removed the frame that says so. */
static void
mark_estimates (const Showing *self, GArray *pending)
{
  const RsPlaceholderUse *use = rs_profile_get_placeholder (self->source, RS_PLACEHOLDER_ESTIMATED);
  const RsCallPaths *paths = self->paths;
  g_autofree RsStackIndex *stacks = g_new0 (RsStackIndex, paths->n_paths);
  g_autofree guint8 *funcs = g_new0 (guint8, paths->n_funcs);
  g_autofree guint8 *has_label = NULL;
  BareStacks marked = { RS_NONE, stacks, pending };

  if (use == NULL)
    return;
  for (RsFuncIndex func = 0; func < self->source->funcs.rows.length; func++)
    funcs[func] = self->source->funcs.name[func] == self->source->funcs.name[use->func];
  has_label = rs_call_paths_match_stacks (paths, funcs);
  marked.root = rs_builder_intern_stack (self->builder, RS_NONE,
                                         rs_builder_intern_frame (self->builder, &RS_FRAME_INIT (use->func)));
  for (RsStackIndex stack = 0; stack < self->source->stacks.rows.length; stack++)
    if (use->stacks[stack] && !has_label[stack] && paths->stack_path[stack] != RS_NONE)
      self->shown[stack] = get_bare_stack (self, &marked, paths->stack_path[stack]);
}

static Showing
add_shown_stacks (const RsCallPaths *paths)
{
  const RsProfile *source = rs_profile_get_source (paths->profile);
  Showing self = { paths, source, rs_builder_new_from_profile (source), source->funcs.rows.length,
                   g_new (RsStackIndex, source->stacks.rows.length) };
  RsFuncTable *funcs = &rs_builder_peek (self.builder)->funcs;
  g_autofree RsStackIndex *stacks = g_new0 (RsStackIndex, paths->n_paths);
  g_autoptr (GArray) pending = g_array_new (FALSE, FALSE, sizeof (RsPathIndex));
  BareStacks bare = { RS_NONE, stacks, pending };

  /* Those that are left were asked for, so nothing may hide them again. */
  rs_table_unshare (&funcs->rows, &rs_func_layout);
  for (RsFuncIndex func = 0; func < funcs->rows.length; func++)
    funcs->flags[func] &= ~RS_FUNC_INTERPRETER;
  for (guint i = 0; i < paths->collapsed_funcs->len; i++)
    rs_builder_add_func (self.builder, &g_array_index (paths->collapsed_funcs, RsFunc, i));
  for (RsStackIndex stack = 0; stack < source->stacks.rows.length; stack++)
    self.shown[stack] = show_stack (&self, &bare, stack);
  mark_estimates (&self, pending);
  return self;
}

RsProfile *
rs_profile_with_shown_stacks (const RsCallPaths *paths, RsStackIndex **out_shown)
{
  Showing self = add_shown_stacks (paths);
  g_autoptr (RsBuilder) builder = self.builder;

  *out_shown = self.shown;
  return rs_builder_snapshot (builder);
}

/* ---- Events ---- */

static void
replace_stacks (const Showing *self, RsRows *table, const RsTableLayout *layout)
{
  for (const RsColumn *column = layout->columns; column < layout->columns + layout->n_columns; column++)
    if (column->kind == RS_COLUMN_STACK)
      {
        RsStackIndex *cells;

        rs_table_unshare (table, layout);
        cells = (RsStackIndex *) rs_table_get_column (table, column);
        for (guint32 row = 0; row < table->length; row++)
          cells[row] = cells[row] != RS_NONE ? self->shown[cells[row]] : RS_NONE;
      }
}

/* What has become of a span, which its callees need to know. */
typedef struct
{
  gint64 end_ns;
  RsPathIndex path;
  RsStackIndex stack; /* Of the new span that holds its time, or RS_NONE. */
  guint32 depth;      /* For a new span within that. */
} Call;

static Call
show_span (const Showing *self, const RsSpanLevel *level, guint32 span, Call caller, RsThread *thread)
{
  const RsStackTable *stacks = &rs_builder_peek (self->builder)->stacks;
  RsStackIndex shown = self->shown[level->spans.stack[span]];
  Call call = { rs_span_level_get_end (level, span), self->paths->stack_path[level->spans.stack[span]],
                caller.stack, caller.depth };
  guint32 note = rs_span_level_find_note (level, span);
  RsSpanLevel *new_level;

  if (call.path == caller.path || (shown == RS_NONE && caller.stack == RS_NONE))
    return call;
  if (shown == RS_NONE)
    call.stack = rs_builder_intern_stack (
        self->builder, caller.stack,
        rs_builder_intern_label (self->builder,
                                 rs_builder_intern_string (self->builder, RS_DROPPED_LABEL, -1), RS_NONE));
  else
    call.stack = caller.stack != RS_NONE
                     ? rs_builder_intern_stack (self->builder, caller.stack, stacks->frame[shown])
                     : shown;
  new_level = rs_thread_ensure_level (thread, call.depth++);
  rs_span_level_add (new_level, level->spans.start_ns[span], call.end_ns, call.stack);
  if (note != RS_NONE && shown != RS_NONE)
    rs_span_level_add_note (new_level, level->notes.first_field[note], level->notes.n_fields[note],
                            level->notes.flags[note]);
  return call;
}

/* Goes through the spans with callers before their callees, which keeps each new level in time order. */
static void
replace_spans (const Showing *self, const RsThread *source, RsThread *thread)
{
  g_autofree guint32 *next = g_new0 (guint32, source->n_levels + 1);
  g_autofree Call *callers = g_new (Call, source->n_levels + 1);
  guint32 depth = 0;

  for (guint32 level = 0; level < thread->n_levels; level++)
    for (const RsTableSlot *slot = rs_span_level_slots; slot->layout != NULL; slot++)
      rs_table_clear (rs_table_slot_get (slot, &thread->levels[level]), slot->layout);
  callers[0] = (Call){ G_MAXINT64, RS_NONE, RS_NONE };
  for (;;)
    if (depth < source->n_levels && next[depth] < source->levels[depth].spans.rows.length
        && rs_span_level_get_end (&source->levels[depth], next[depth]) <= callers[depth].end_ns)
      {
        callers[depth + 1] = show_span (self, &source->levels[depth], next[depth]++, callers[depth], thread);
        depth++;
      }
    else if (depth-- == 0)
      break;
}

RsProfile *
rs_profile_apply_paths (const RsCallPaths *paths)
{
  Showing self = add_shown_stacks (paths);
  g_autoptr (RsBuilder) builder = self.builder;

  for (RsThreadIndex index = 0; index < self.source->n_threads; index++)
    {
      RsThread *thread = rs_builder_get_thread (builder, index);

      for (const RsTableSlot *slot = rs_thread_slots; slot->layout != NULL; slot++)
        replace_stacks (&self, rs_table_slot_get (slot, thread), slot->layout);
      replace_spans (&self, self.source->threads[index], thread);
    }
  g_free (self.shown);
  return rs_builder_snapshot (builder);
}
