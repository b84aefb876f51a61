/* The layout is that of pcHeader and _func in Go's runtime package. */
#include "symbols/rs-go-table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define ROW_SIZE 8

enum
{
  HEADER_N_FUNCTIONS = 8,
  HEADER_TEXT = 24,
  HEADER_NAMES = 32,
  HEADER_PROGRAMS = 56,
  HEADER_FUNCTIONS = 64,

  FUNCTION_NAME = 4,
  FUNCTION_FRAME_PROGRAM = 16,
  FUNCTION_FLAGS_1_18 = 37,
  FUNCTION_FLAGS_1_20 = 41,

  FLAG_TOP_FRAME = 1 << 0,
  FLAG_WRITES_STACK_POINTER = 1 << 1,
};

static guint64
read_at (RsSlice slice, guint64 offset, gsize size)
{
  RsCursor cursor = rs_cursor_at (slice, offset);

  return rs_cursor_read (&cursor, size);
}

RsGoTable
rs_go_table_read (const RsElf *elf)
{
  const Elf64_Shdr *text = rs_elf_find_section (elf, ".text");
  RsSlice all = rs_elf_get_section (elf, rs_elf_find_section (elf, ".gopclntab")
                                             ?: rs_elf_find_section (elf, ".data.rel.ro.gopclntab"));
  guint32 magic = read_at (all, 0, 4);
  RsGoTable table;

  if (text == NULL || (magic != MAGIC_1_18 && magic != MAGIC_1_20))
    return (RsGoTable){ 0 };
  table.names = rs_slice_cut (all, read_at (all, HEADER_NAMES, 8), G_MAXUINT64);
  table.programs = rs_slice_cut (all, read_at (all, HEADER_PROGRAMS, 8), G_MAXUINT64);
  table.functions = rs_slice_cut (all, read_at (all, HEADER_FUNCTIONS, 8), G_MAXUINT64);
  table.n_functions = MIN (read_at (all, HEADER_N_FUNCTIONS, 8), table.functions.size / ROW_SIZE);
  table.text = read_at (all, HEADER_TEXT, 8) ?: text->sh_addr;
  table.flags_offset = magic == MAGIC_1_18 ? FUNCTION_FLAGS_1_18 : FUNCTION_FLAGS_1_20;
  return table;
}

/* A program is pairs of a zigzag change of the value and the bytes of code for which it then holds. */
static gint32
run_program (RsCursor program, guint64 offset)
{
  guint32 value = -1;

  for (guint64 end = 0; end <= offset;)
    {
      guint32 change = rs_cursor_read_uleb (&program);

      if (program.failed || (change == 0 && end > 0))
        return -1;
      value += -(change & 1) ^ (change >> 1);
      end += rs_cursor_read_uleb (&program);
    }
  return value;
}

static guint64
get_start (const RsGoTable *self, guint64 row)
{
  return self->text + read_at (self->functions, row * ROW_SIZE, 4);
}

gboolean
rs_go_table_find (const RsGoTable *self, guint64 address, RsGoFunction *out_function)
{
  guint64 low = 0, high = self->n_functions;
  RsSlice function;

  /* One more row ends the last function. */
  if (address < get_start (self, low) || address >= get_start (self, high))
    return FALSE;
  while (high - low > 1)
    if (get_start (self, (low + high) / 2) <= address)
      low = (low + high) / 2;
    else
      high = (low + high) / 2;

  function = rs_slice_cut (self->functions, read_at (self->functions, low * ROW_SIZE + 4, 4), G_MAXUINT64);
  *out_function = (RsGoFunction){
    .name = rs_slice_get_string (self->names, read_at (function, FUNCTION_NAME, 4)),
    .start = get_start (self, low),
    .end = get_start (self, high),
    .frame_size = run_program (rs_cursor_at (self->programs, read_at (function, FUNCTION_FRAME_PROGRAM, 4)),
                               address - get_start (self, low)),
    .is_root =
        (read_at (function, self->flags_offset, 1) & (FLAG_TOP_FRAME | FLAG_WRITES_STACK_POINTER)) != 0,
  };
  return out_function->name != NULL && out_function->name[0] != '\0'
         && read_at (function, FUNCTION_FRAME_PROGRAM, 4) != 0;
}
