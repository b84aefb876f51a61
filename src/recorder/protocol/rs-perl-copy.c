#include "recorder/protocol/rs-perl-copy.h"

enum
{

  /* PerlInterpreter has these one after another. */
  INTERPRETER_STATE = 208,
  STATE_STATEMENT = 0,
  STATE_VALUES = 8,
  STATE_STACK = 16,
  STATE_SIZE = 24,

  /* PERL_SI. Callbacks such as those of sort and tie run on a stack of their own. */
  STACK_VALUES = 0,
  STACK_CONTEXTS = 8,
  STACK_OUTER = 16,
  STACK_TOP = 32,
  STACK_SIZE = 40,

  /* PERL_CONTEXT: a call, an eval, a loop or a block. */
  CONTEXT_TYPE = 0,
  CONTEXT_CALLER = 16,
  CONTEXT_RETURN = 48,
  CONTEXT_SUB = 72,
  CONTEXT_OLD_DEPTH = 80,
  CONTEXT_SIZE = 104,
  CONTEXT_TYPE_MASK = 0xf,
  CONTEXT_OF_SORT = 0,
  CONTEXT_OF_SUB = 9,
  CONTEXT_OF_EVAL = 11,
  CONTEXT_OF_DEFER = 13,
  SUB_IS_PATTERN_BLOCK = 0x80,
  EVAL_IS_BLOCK = 0x40 | 0x80,

  /* COP. The debugger's kind of statement has the next type. */
  STATEMENT_TYPE = 32,
  STATEMENT_LINE = 36,
  STATEMENT_FILE = 48,
  STATEMENT_SIZE = 56,
  STATEMENT_TYPE_MASK = 0x1ff,

  /* SV */
  VALUE_BODY = 0,
  VALUE_FLAGS = 12,
  VALUE_SIZE = 16,
  TYPE_MASK = 0xff,
  TYPE_GLOB = 9,
  TYPE_HASH = 12,
  TYPE_SUB = 13,
  HASH_HAS_NAME = 0x2000000,

  /* The bodies XPVCV, XPVGV and xpvhv_with_aux. */
  SUB_PACKAGE = 32,
  SUB_START = 40,
  SUB_GLOB = 56,
  SUB_FILE = 64,
  SUB_FLAGS = 92,
  SUB_DEPTH = 96,
  SUB_HAS_NO_GLOB = 0x8000,
  GLOB_NAME = 32,
  GLOB_PACKAGE = 40,
  PACKAGE_NAME = 32,
  PACKAGE_N_NAMES = 60,
  BODY_SIZE = 104,

  /* HEK */
  KEY_LENGTH = 4,
  KEY_TEXT = 8,
  USUAL_KEY_SIZE = 64,

  USUAL_PATH_SIZE = 128,
  /* The glob of a file is named "_<" and its path. */
  FILE_GLOB_PREFIX = 2,
};

/* ---- Values ---- */

/* Empty unless its flags, under @mask, are @flags. */
static RsFetched
peek_body (RsSiteCopier *copier, uint64_t address, uint32_t mask, uint32_t flags)
{
  RsFetched value = rs_site_copier_peek (copier, address, VALUE_SIZE);

  if ((rs_fetched_get_int (value, VALUE_FLAGS) & mask) != flags)
    return (RsFetched){ 0 };
  return rs_site_copier_peek (copier, rs_fetched_get_word (value, VALUE_BODY), BODY_SIZE);
}

static RsChainSpan
peek_key (RsSiteCopier *copier, uint64_t address, uint32_t n_skipped)
{
  RsFetched key = rs_site_copier_peek (copier, address, USUAL_KEY_SIZE);

  return rs_site_copier_peek_text (copier, key, address + KEY_TEXT + n_skipped,
                                   rs_fetched_get_int (key, KEY_LENGTH) - n_skipped);
}

static RsChainSpan
peek_path (RsSiteCopier *copier, uint64_t address)
{
  for (size_t size = USUAL_PATH_SIZE, length = 0; size <= RS_SITE_MAX_TEXT_SIZE; size *= 2)
    {
      RsFetched text = rs_site_copier_peek (copier, address, size);

      for (; length < text.size; length++)
        if (text.bytes[length] == '\0')
          return rs_site_copier_peek_text (copier, text, address, length);
      if (text.size < size)
        break;
    }
  return (RsChainSpan){ 0 };
}

/* A package that was aliased has a list of names, with its own first. */
static RsChainSpan
peek_package_name (RsSiteCopier *copier, uint64_t address)
{
  RsFetched package = peek_body (copier, address, TYPE_MASK | HASH_HAS_NAME, TYPE_HASH | HASH_HAS_NAME);
  uint64_t name = rs_fetched_get_word (package, PACKAGE_NAME);

  if (rs_fetched_get_int (package, PACKAGE_N_NAMES) != 0)
    name = rs_site_copier_peek_word (copier, name);
  return peek_key (copier, name, 0);
}

/* 0 for any other operation, and for the one that stands for whatever is being compiled. */
static uint32_t
peek_line (RsSiteCopier *copier, const RsPerlRecipe *recipe, uint64_t address)
{
  RsFetched statement = rs_site_copier_peek (copier, address, STATEMENT_SIZE);
  uint32_t type = rs_fetched_get_int (statement, STATEMENT_TYPE) & STATEMENT_TYPE_MASK;

  return type - recipe->statement_type <= 1 ? rs_fetched_get_int (statement, STATEMENT_LINE) : 0;
}

/* ---- Sites. The key of a sub is itself, its statement, and its depth before the call. That of a top level
 * is 0, its statement, and the sub that it has called. ---- */

static void
describe_sub (RsSiteCopier *copier, const RsPerlRecipe *recipe, RsSite *site)
{
  RsFetched sub = peek_body (copier, site->key.code, TYPE_MASK, TYPE_SUB);
  uint64_t name = rs_fetched_get_word (sub, SUB_GLOB), package = rs_fetched_get_word (sub, SUB_PACKAGE);

  site->line = peek_line (copier, recipe, site->key.position);
  /* A context that is just being filled in still has the sub of an earlier call. */
  if (rs_fetched_get_int (sub, SUB_DEPTH) <= site->key.context)
    {
      site->kind = RS_SITE_HIDDEN;
      return;
    }
  if (!(rs_fetched_get_int (sub, SUB_FLAGS) & SUB_HAS_NO_GLOB))
    {
      RsFetched glob = peek_body (copier, name, TYPE_MASK, TYPE_GLOB);

      name = rs_fetched_get_word (glob, GLOB_NAME);
      package = rs_fetched_get_word (glob, GLOB_PACKAGE);
    }
  site->name = peek_key (copier, name, 0);
  site->scope = peek_package_name (copier, package);
  site->file = peek_path (copier, rs_fetched_get_word (sub, SUB_FILE));
  site->first_line = peek_line (copier, recipe, rs_fetched_get_word (sub, SUB_START));
  if (site->key.position == 0)
    site->line = site->first_line;
  if (site->name.size > 0)
    site->kind = RS_SITE_FUNCTION;
}

static void
describe_top_level (RsSiteCopier *copier, const RsPerlRecipe *recipe, RsSite *site)
{
  RsFetched statement = rs_site_copier_peek (copier, site->key.position, STATEMENT_SIZE);
  uint64_t file = rs_fetched_get_word (statement, STATEMENT_FILE);

  /* A file that is being compiled has called a BEGIN block, which may have gone on to compile another. */
  if (site->key.context != 0 && statement.size > 0 && peek_line (copier, recipe, site->key.position) == 0)
    {
      RsFetched block = peek_body (copier, site->key.context, TYPE_MASK, TYPE_SUB);

      site->file = peek_path (copier, rs_fetched_get_word (block, SUB_FILE));
      site->line = peek_line (copier, recipe, rs_fetched_get_word (block, SUB_START));
    }
  else
    {
      site->file =
          recipe->stack_address == 0
              ? peek_path (copier, file)
              : peek_key (copier,
                          rs_fetched_get_word (peek_body (copier, file, TYPE_MASK, TYPE_GLOB), GLOB_NAME),
                          FILE_GLOB_PREFIX);
      site->line = rs_fetched_get_int (statement, STATEMENT_LINE);
    }
  site->first_line = 1;
  site->kind = site->file.size > 0 ? RS_SITE_TOP_LEVEL : RS_SITE_HIDDEN;
}

static void
describe_site (RsSiteCopier *copier, RsSite *site, const void *recipe)
{
  if (site->key.code != 0)
    describe_sub (copier, recipe, site);
  else
    describe_top_level (copier, recipe, site);
}

/* ---- Frames ---- */

typedef struct
{
  RsSiteCopier *copier;
  uint64_t statement; /* Of the next frame. */
  uint64_t callee;    /* The sub of the frame before, or 0. */
  RsSite *innermost;
  unsigned n_contexts;
} Listing;

static bool
add_frame (Listing *self, uint64_t sub, uint32_t old_depth, bool is_entry)
{
  RsSiteKey key = { sub, self->statement, sub != 0 ? old_depth : self->callee };
  RsSite *site = rs_site_copier_add_frame (self->copier, key, is_entry);

  if (self->innermost == NULL)
    self->innermost = site;
  /* Until its first statement begins, a callee has its caller's. */
  else if (self->copier->header->n_frames == 2 && self->innermost->key.position == self->statement
           && site != self->innermost && self->callee != sub)
    self->innermost->key.position = 0;
  self->callee = sub;
  return site != NULL;
}

/* False if no more fit. Native code calls with nowhere to return to. */
static bool
add_context (Listing *self, RsFetched context)
{
  uint32_t flags = rs_fetched_get_field (context, CONTEXT_TYPE, 1), type = flags & CONTEXT_TYPE_MASK;
  bool is_entry = rs_fetched_get_word (context, CONTEXT_RETURN) == 0, fits;
  uint32_t old_depth = self->n_contexts++ == 0 ? rs_fetched_get_int (context, CONTEXT_OLD_DEPTH) : 0;

  /* These are part of the sub around them, but run in a loop of their own. */
  if (type == CONTEXT_OF_SORT || type == CONTEXT_OF_DEFER
      || (type == CONTEXT_OF_SUB && (flags & SUB_IS_PATTERN_BLOCK)))
    return rs_site_copier_add_frame (self->copier, (RsSiteKey){ 0 }, true) != NULL;
  if (type == CONTEXT_OF_SUB)
    fits = add_frame (self, rs_fetched_get_word (context, CONTEXT_SUB), old_depth, is_entry);
  else if (type == CONTEXT_OF_EVAL && !(flags & EVAL_IS_BLOCK))
    fits = add_frame (self, 0, 0, is_entry);
  else
    return true;
  self->statement = rs_fetched_get_word (context, CONTEXT_CALLER);
  return fits;
}

static bool
add_stack (Listing *self, RsFetched stack)
{
  uint64_t contexts = rs_fetched_get_word (stack, STACK_CONTEXTS);

  for (int32_t i = (int32_t) rs_fetched_get_int (stack, STACK_TOP); i >= 0; i--)
    {
      RsFetched context = rs_site_copier_read_frame (self->copier, contexts + (uint64_t) i * CONTEXT_SIZE,
                                                     CONTEXT_SIZE, RS_TOWARDS_LOWER);

      if (context.size == 0 || self->n_contexts >= 8 * RS_CHAIN_MAX_FRAMES || !add_context (self, context))
        return false;
    }
  return stack.size > 0;
}

static void
list_frames (RsSiteCopier *copier, uint64_t statement, uint64_t address)
{
  Listing self = { copier, statement };

  if (address == 0)
    return;
  for (unsigned n = 0; address != 0; n++)
    {
      RsFetched stack = rs_site_copier_read (copier, address, STACK_SIZE);

      if (n == RS_CHAIN_MAX_FRAMES || !add_stack (&self, stack))
        {
          copier->header->chain.is_cut = true;
          return;
        }
      address = rs_fetched_get_word (stack, STACK_OUTER);
    }
  add_frame (&self, 0, 0, true);
}

static bool
is_interpreter (RsSiteCopier *copier, uint64_t address, const void *recipe)
{
  RsFetched state = rs_site_copier_read (copier, address + INTERPRETER_STATE, STATE_SIZE);
  uint64_t values = rs_fetched_get_word (state, STATE_VALUES);

  return values != 0
         && rs_site_copier_read_word (copier, rs_fetched_get_word (state, STATE_STACK) + STACK_VALUES)
                == values;
}

size_t
rs_perl_copy (const RsPerlRecipe *recipe, RsChainThread *thread, void *to)
{
  RsSiteCopier copier;

  rs_site_copier_init (&copier, thread, to);
  if (recipe->stack_address != 0)
    list_frames (&copier, rs_site_copier_read_word (&copier, recipe->statement_address),
                 rs_site_copier_read_word (&copier, recipe->stack_address));
  else
    {
      uint64_t interpreter = rs_site_copier_find_state (&copier, recipe->interpreter, is_interpreter, recipe);
      RsFetched state = rs_site_copier_read (&copier, interpreter + INTERPRETER_STATE, STATE_SIZE);

      list_frames (&copier, rs_fetched_get_word (state, STATE_STATEMENT),
                   rs_fetched_get_word (state, STATE_STACK));
    }
  while (rs_site_copier_describe (&copier, describe_site, recipe))
    continue;
  return rs_site_copier_finish (&copier);
}
