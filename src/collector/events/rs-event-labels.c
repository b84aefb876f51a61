/* Puts a thread's open scopes among the frames of its stacks. */
#include "collector/events/rs-events-private.h"

typedef struct
{
  const RsEventReader *reader;
  RsBuilder *builder;
  gint64 time_ns;
  guint32 next_span;
  RsStackIndex stack;
} Merge;

static const RsOpenSpan *
peek_scope (Merge *merge)
{
  const RsEventReader *reader = merge->reader;

  while (merge->next_span < reader->n_spans && reader->spans[merge->next_span].name == NULL)
    merge->next_span++;
  if (merge->next_span == reader->n_spans || reader->spans[merge->next_span].start_ns > merge->time_ns)
    return NULL;
  return &reader->spans[merge->next_span];
}

static void
append_scope (Merge *merge)
{
  RsStackIndex own = merge->reader->spans[merge->next_span++].stack;

  merge->stack = rs_builder_intern_stack (merge->builder, merge->stack,
                                          rs_builder_peek (merge->builder)->stacks.frame[own]);
}

/* Whether the scope was entered by the frame that has this stack pointer, or by one further out. */
static gboolean
lies_at_or_above (const RsOpenSpan *scope, guint64 stack_pointer)
{
  return rs_low_bits (scope->position - rs_stack_position (stack_pointer), RS_STACK_POSITION_BITS)
         < 1U << (RS_STACK_POSITION_BITS - 1);
}

/* Whether @name, which may have a class and parameters, is of the function that __func__ calls @function. */
static gboolean
names_function (const char *name, const char *function)
{
  gsize length = strlen (function);

  for (const char *at = name; length > 0 && (at = strstr (at, function)) != NULL; at++)
    if ((at == name || at[-1] == ':' || at[-1] == ' ') && strchr ("(<.[", at[length]) != NULL)
      return TRUE;
  return FALSE;
}

static gboolean
belongs_further_in (const Merge *merge, const RsOpenSpan *scope, const RsFrameIndex *inlined, guint n_inlined)
{
  const RsProfile *profile = rs_builder_peek (merge->builder);

  for (guint i = 0; i < n_inlined; i++)
    if (names_function (rs_profile_get_func_name (profile, profile->frames.func[inlined[i]]),
                        scope->name->function))
      return TRUE;
  return FALSE;
}

/* @frames are a function, those inlined into it and the script frames that it runs, which share one stack
 * pointer. A scope follows the one in whose source it was written. */
static void
merge_function (Merge *merge, const RsFrameIndex *frames, guint n_frames, guint64 stack_pointer)
{
  const RsOpenSpan *scope;

  for (guint i = 0; i < n_frames; i++)
    {
      merge->stack = rs_builder_intern_stack (merge->builder, merge->stack, frames[i]);
      while ((scope = peek_scope (merge)) != NULL && lies_at_or_above (scope, stack_pointer)
             && !belongs_further_in (merge, scope, frames + i + 1, n_frames - i - 1))
        append_scope (merge);
    }
}

/* Fills @frames with those of @stack that lie within @callers, outermost first. */
static void
list_frames (const RsProfile *profile, RsStackIndex stack, RsStackIndex callers, GArray *frames)
{
  guint n = 0;

  for (RsStackIndex at = stack; at != callers; at = profile->stacks.prefix[at])
    n++;
  g_array_set_size (frames, n);
  for (RsStackIndex at = stack; at != callers; at = profile->stacks.prefix[at])
    g_array_index (frames, RsFrameIndex, --n) = profile->stacks.frame[at];
}

RsStackIndex
rs_event_reader_symbolize (RsEventReader *self, const RsWalk *walk, gint64 time_ns)
{
  RsSymbolizer *symbolizer = self->events->profile->symbolizer;
  Merge merge = { self, self->events->builder, time_ns };
  g_autofree RsStackIndex *stacks =
      NULL; /* Those that end at each of the walk's frames, and then the one outside the outermost. */
  g_autoptr (GArray) frames = NULL;

  if (self->n_scopes == 0 || peek_scope (&merge) == NULL)
    return rs_walk_intern (walk, symbolizer);
  stacks = g_new (RsStackIndex, walk->n_frames + 1);
  stacks[0] = rs_walk_intern_steps (walk, symbolizer, stacks + 1);
  frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));

  merge.stack = stacks[walk->n_frames];
  for (guint i = walk->n_frames; i-- > 0;)
    {
      list_frames (rs_builder_peek (merge.builder), stacks[i], stacks[i + 1], frames);
      merge_function (&merge, (const RsFrameIndex *) frames->data, frames->len,
                      walk->frames[i].stack_pointer);
    }
  while (peek_scope (&merge) != NULL)
    append_scope (&merge);
  return merge.stack;
}
