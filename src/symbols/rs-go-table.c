/* The layout is that of pcHeader, moduledata and _func in Go's runtime package. */
#include "symbols/rs-go-table.h"

#include "symbols/rs-isa.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define ROW_SIZE 8

enum
{
  HEADER_PC_QUANTUM = 6,
  HEADER_POINTER_SIZE = 7,
  HEADER_N_FUNCTIONS = 8,
  HEADER_TEXT = 24,
  HEADER_NAMES = 32,
  HEADER_PC_VALUES = 56,
  HEADER_FUNCTIONS = 64,

  MODULE_HEADER = 0,
  MODULE_TEXT = 176,

  FUNCTION_NAME = 4,
  FUNCTION_FRAME_SIZES = 16,
  FUNCTION_FLAGS_1_18 = 37,
  FUNCTION_FLAGS_1_20 = 41,

  FLAG_TOP_FRAME = 1 << 0,
  FLAG_WRITES_STACK_POINTER = 1 << 1,
};

/* The pointer at @address, without the load bias. Some linkers leave it only in a relocation. */
static guint64
read_pointer (const RsElf *elf, guint64 address)
{
  guint64 stored = rs_slice_get_field (rs_elf_get_loaded (elf, address), 0, 8);

  for (gsize i = 0; stored == 0 && i < elf->n_sections; i++)
    {
      RsSlice rows =
          rs_elf_get_section (elf, elf->sections[i].sh_type == SHT_RELA ? &elf->sections[i] : NULL);
      Elf64_Rela row;

      for (gsize offset = 0; offset + sizeof row <= rows.size; offset += sizeof row)
        {
          memcpy (&row, rows.data + offset, sizeof row);
          if (row.r_offset == address && ELF64_R_TYPE (row.r_info) == RS_ISA_RELOCATION_RELATIVE)
            return row.r_addend;
        }
    }
  return stored;
}

/* The address that the table counts from, or 0. With cgo that is not the start of .text, where C code comes
 * first. Go 1.26 dropped it from the table's header, and gave the moduledata, which has it, a section. */
static guint64
find_text_start (const RsElf *elf, guint64 table)
{
  const Elf64_Shdr *module = rs_elf_find_section (elf, ".go.module");

  if (module != NULL && read_pointer (elf, module->sh_addr + MODULE_HEADER) == table)
    return read_pointer (elf, module->sh_addr + MODULE_TEXT);
  return read_pointer (elf, table + HEADER_TEXT);
}

static gboolean
is_header (RsSlice bytes)
{
  guint64 magic = rs_slice_get_field (bytes, 0, 6); /* With its padding. */

  return (magic == MAGIC_1_18 || magic == MAGIC_1_20)
         && rs_slice_get_field (bytes, HEADER_POINTER_SIZE, 1) == 8;
}

/* Before Go 1.26, the C linker merges the table of a position-independent file into another section. */
static RsSlice
find_table (const RsElf *elf, guint64 *out_address)
{
  const Elf64_Shdr *section =
      rs_elf_find_section (elf, ".gopclntab") ?: rs_elf_find_section (elf, ".data.rel.ro.gopclntab");
  RsSlice bytes;

  if (section == NULL && rs_elf_find_section (elf, ".go.buildinfo") != NULL)
    section = rs_elf_find_section (elf, ".data.rel.ro");
  bytes = rs_elf_get_section (elf, section);
  for (gsize offset = 0; offset < bytes.size; offset += 8)
    if (is_header (rs_slice_cut (bytes, offset, 8)))
      {
        *out_address = section->sh_addr + offset;
        return rs_slice_cut (bytes, offset, G_MAXUINT64);
      }
  return (RsSlice){ 0 };
}

RsGoTable
rs_go_table_read (const RsElf *elf)
{
  guint64 address = 0;
  RsSlice all = find_table (elf, &address);
  guint32 magic = rs_slice_get_field (all, 0, 4);
  RsGoTable table = { .text = all.size > 0 ? find_text_start (elf, address) : 0 };

  if (table.text == 0)
    return (RsGoTable){ 0 };
  table.names = rs_slice_cut (all, rs_slice_get_field (all, HEADER_NAMES, 8), G_MAXUINT64);
  table.pc_values = rs_slice_cut (all, rs_slice_get_field (all, HEADER_PC_VALUES, 8), G_MAXUINT64);
  table.functions = rs_slice_cut (all, rs_slice_get_field (all, HEADER_FUNCTIONS, 8), G_MAXUINT64);
  table.n_functions = MIN (rs_slice_get_field (all, HEADER_N_FUNCTIONS, 8), table.functions.size / ROW_SIZE);
  table.pc_quantum = MAX (rs_slice_get_field (all, HEADER_PC_QUANTUM, 1), 1);
  table.flags_offset = magic == MAGIC_1_18 ? FUNCTION_FLAGS_1_18 : FUNCTION_FLAGS_1_20;
  return table;
}

/* A PC-value table is pairs of a zigzag change of the value and the length of code for which it then holds.
 * Lengths and @offset count in the PC quantum. */
static gint32
look_up_pc_value (RsCursor table, guint64 offset)
{
  guint32 value = -1;

  for (guint64 end = 0; end <= offset;)
    {
      guint32 change = rs_cursor_read_uleb (&table);

      if (table.failed || (change == 0 && end > 0))
        return -1;
      value += -(change & 1) ^ (change >> 1);
      end += rs_cursor_read_uleb (&table);
    }
  return value;
}

static guint64
get_start (const RsGoTable *self, guint64 row)
{
  return self->text + rs_slice_get_field (self->functions, row * ROW_SIZE, 4);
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

  function = rs_slice_cut (self->functions, rs_slice_get_field (self->functions, low * ROW_SIZE + 4, 4),
                           G_MAXUINT64);
  *out_function = (RsGoFunction){
    .name = rs_slice_get_string (self->names, rs_slice_get_field (function, FUNCTION_NAME, 4)),
    .start = get_start (self, low),
    .end = get_start (self, high),
    .frame_size = look_up_pc_value (
        rs_cursor_at (self->pc_values, rs_slice_get_field (function, FUNCTION_FRAME_SIZES, 4)),
        (address - get_start (self, low)) / self->pc_quantum),
    .is_root =
        (rs_slice_get_field (function, self->flags_offset, 1) & (FLAG_TOP_FRAME | FLAG_WRITES_STACK_POINTER))
        != 0,
  };
  return out_function->name != NULL && out_function->name[0] != '\0'
         && rs_slice_get_field (function, FUNCTION_FRAME_SIZES, 4) != 0;
}
