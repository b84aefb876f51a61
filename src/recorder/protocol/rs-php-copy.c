#include "recorder/protocol/rs-php-copy.h"

enum
{
  /* The interpreter keeps its frame in r14 and its instruction in r15. It stores the instruction in the frame
   * only before it calls code that may want to know. */
  FRAME_REGISTER = 14,
  POSITION_REGISTER = 15,

  /* zend_execute_data */
  FRAME_POSITION = 0,
  FRAME_FUNCTION = 24,
  FRAME_FLAGS = 40,
  FRAME_CALLER = 48,
  FRAME_SIZE = 56,
  FRAME_IS_ENTRY = 1 << 17,

  /* zend_function. Its first and last line follow its file. */
  FUNCTION_TYPE = 0,
  FUNCTION_NAME = 8,
  FUNCTION_CLASS = 16,
  FILE_FIRST_LINE = 8,
  FILE_SIZE = 16,
  TYPE_INTERNAL = 1,
  TYPE_USER = 2,
  TYPE_EVAL = 4,

  CLASS_NAME = 8,

  /* zend_op */
  INSTRUCTION_LINE = 24,
  INSTRUCTION_SIZE = 32,

  /* zend_string */
  STRING_TYPE = 4,
  STRING_LENGTH = 16,
  STRING_TEXT = 24,
  USUAL_STRING_SIZE = 128,
  TYPE_MASK = 0xf,
  TYPE_STRING = 6,

  /* tsrm_tls_entry */
  STORAGE_THREAD = 16,
};

/* ---- Sites. The key is the function, the instruction in the frame, and that in the register. ---- */

static RsChainSpan
peek_string (RsSiteCopier *copier, uint64_t address)
{
  RsFetched string = rs_site_copier_peek (copier, address, USUAL_STRING_SIZE);

  if ((rs_fetched_get_int (string, STRING_TYPE) & TYPE_MASK) != TYPE_STRING)
    return (RsChainSpan){ 0 };
  return rs_site_copier_peek_text (copier, string, address + STRING_TEXT,
                                   rs_fetched_get_word (string, STRING_LENGTH));
}

static bool
is_instruction_of (const RsPhpRecipe *recipe, RsFetched function, uint64_t address)
{
  uint64_t offset = address - rs_fetched_get_word (function, recipe->instructions);

  return offset % INSTRUCTION_SIZE == 0
         && offset / INSTRUCTION_SIZE < rs_fetched_get_int (function, recipe->n_instructions);
}

static uint32_t
find_line (RsSiteCopier *copier, const RsPhpRecipe *recipe, RsFetched function, RsSiteKey key)
{
  uint64_t position = is_instruction_of (recipe, function, key.context) ? key.context : key.position;

  if (!is_instruction_of (recipe, function, position))
    return 0;
  return rs_fetched_get_int (rs_site_copier_peek (copier, position + INSTRUCTION_LINE, sizeof (uint32_t)), 0);
}

static void
describe_site (RsSiteCopier *copier, RsSite *site, const void *data)
{
  const RsPhpRecipe *recipe = data;
  RsFetched function = rs_site_copier_peek (copier, site->key.code, recipe->file + FILE_SIZE);
  uint64_t type = rs_fetched_get_field (function, FUNCTION_TYPE, 1);
  uint64_t name = rs_fetched_get_word (function, FUNCTION_NAME);

  if (name != 0)
    {
      uint64_t class = rs_fetched_get_word (function, FUNCTION_CLASS);

      site->name = peek_string (copier, name);
      site->scope = peek_string (copier, rs_site_copier_peek_word (copier, class + CLASS_NAME));
      if (site->name.size == 0)
        return;
    }
  if (type == TYPE_INTERNAL)
    {
      /* A fiber starts in a function without a name. */
      site->kind = name != 0 ? RS_SITE_BUILTIN : RS_SITE_BOTTOM;
      site->routine = rs_fetched_get_word (function, recipe->handler);
    }
  else if (type == TYPE_USER || type == TYPE_EVAL)
    {
      site->file = peek_string (copier, rs_fetched_get_word (function, recipe->file));
      site->first_line = rs_fetched_get_int (function, recipe->file + FILE_FIRST_LINE);
      site->line = find_line (copier, recipe, function, site->key);
      if (site->file.size > 0)
        site->kind = name != 0 ? RS_SITE_FUNCTION : RS_SITE_TOP_LEVEL;
    }
}

/* ---- Frames ---- */

static void
list_frames (RsSiteCopier *copier, uint64_t address)
{
  const uint64_t *registers = copier->thread->registers;

  /* Some frames are not listed, so the room alone would not end a circle. */
  for (unsigned n = 0; address != 0 && n < 2 * RS_CHAIN_MAX_FRAMES; n++)
    {
      RsFetched frame = rs_site_copier_read_frame (copier, address, FRAME_SIZE, RS_TOWARDS_LOWER);
      RsSiteKey key = { rs_fetched_get_word (frame, FRAME_FUNCTION),
                        rs_fetched_get_word (frame, FRAME_POSITION) };
      bool is_entry = rs_fetched_get_int (frame, FRAME_FLAGS) & FRAME_IS_ENTRY;

      if (n == 0 && registers != NULL && registers[FRAME_REGISTER] == address)
        key.context = registers[POSITION_REGISTER];
      if (frame.size == 0 || (key.code != 0 && rs_site_copier_add_frame (copier, key, is_entry) == NULL))
        break;
      address = rs_fetched_get_word (frame, FRAME_CALLER);
    }
  copier->header->chain.is_cut = address != 0;
}

static bool
is_storage (RsSiteCopier *copier, uint64_t address, const void *recipe)
{
  uint64_t owner = rs_site_copier_read_word (copier, address + STORAGE_THREAD);

  /* A thread's own record has its address in its first and third words. */
  return owner >= copier->thread->least_owner && owner <= copier->thread->greatest_owner && owner != address
         && rs_site_copier_read_word (copier, owner) == owner;
}

static uint64_t
find_globals (RsSiteCopier *copier, const RsPhpRecipe *recipe)
{
  uint64_t storage;

  if (recipe->globals_address != 0)
    return recipe->globals_address;
  storage = rs_site_copier_find_state (copier, recipe->storage, is_storage, recipe);
  return storage != 0 ? storage + rs_site_copier_read_word (copier, recipe->globals_offset_address) : 0;
}

size_t
rs_php_copy (const RsPhpRecipe *recipe, RsChainThread *thread, void *to)
{
  RsSiteCopier copier;

  rs_site_copier_init (&copier, thread, to);
  list_frames (&copier,
               rs_site_copier_read_word (&copier, find_globals (&copier, recipe) + recipe->globals_frame));
  while (rs_site_copier_describe (&copier, describe_site, recipe))
    continue;
  return rs_site_copier_finish (&copier);
}
