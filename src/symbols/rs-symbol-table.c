#include "symbols/rs-symbol-table.h"

#include "symbols/rs-isa.h"

#define MAX_ALIASES 64

/* An extent's value is the offset of its name in a string table, above these bits. */
enum
{
  NAME_IN_DYNSTR = 1 << 0,
  NAME_IS_LOCAL = 1 << 1,
  NAME_IS_UNSIZED = 1 << 2,
  NAME_SHIFT = 3,
};

struct RsSymbolTable
{
  const RsElf *elf;
  const RsElf *debug;
  RsElf *mini_debug;
  RsSlice strings;
  RsSlice dynamic_symbols;
  RsSlice dynamic_strings;
  RsCodeExtents functions;
  RsCodeExtents variables;
  gboolean has_functions;
  gboolean has_sorted_variables;

  RsCodeExtents slots; /* Of the GOT; the value is the place of the relocation in the file. */
  gboolean has_slots;
  GHashTable *exports; /* Names to addresses. */
};

static void
add_symbols (RsSymbolTable *self, const RsElf *elf, const Elf64_Shdr *section, guint flags)
{
  RsSlice rows = rs_elf_get_section (elf, section);

  for (gsize offset = 0; offset + sizeof (Elf64_Sym) <= rows.size; offset += sizeof (Elf64_Sym))
    {
      const Elf64_Shdr *home;
      Elf64_Sym symbol;
      guint type;

      memcpy (&symbol, rows.data + offset, sizeof symbol);
      type = ELF64_ST_TYPE (symbol.st_info);
      if (type == STT_OBJECT && symbol.st_size > 0 && symbol.st_shndx < elf->n_sections
          && (elf->sections[symbol.st_shndx].sh_flags & SHF_ALLOC))
        rs_extents_add (&self->variables, symbol.st_value, symbol.st_value + symbol.st_size,
                        (guint64) symbol.st_name << NAME_SHIFT | flags);
      if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || symbol.st_name == 0
          || symbol.st_shndx >= elf->n_sections)
        continue;
      /* ARM64 and RISC-V mark where code and data begin with labels such as $x and $d. */
      if (type == STT_NOTYPE && flags == 0
          && RS_SLICE_STARTS_WITH (rs_slice_cut (self->strings, symbol.st_name, 1), "$"))
        continue;
      home = &elf->sections[symbol.st_shndx];
      if (home->sh_flags & SHF_EXECINSTR)
        rs_extents_add (&self->functions, symbol.st_value,
                        symbol.st_size > 0 ? symbol.st_value + symbol.st_size : home->sh_addr + home->sh_size,
                        (guint64) symbol.st_name << NAME_SHIFT | flags
                            | (ELF64_ST_BIND (symbol.st_info) == STB_LOCAL ? NAME_IS_LOCAL : 0)
                            | (symbol.st_size == 0 ? NAME_IS_UNSIZED : 0));
    }
}

/* A label ends at the next symbol, and within a function it names nothing. */
static void
bound_labels (RsCodeExtents *functions)
{
  guint64 covered = 0, next = G_MAXUINT64;
  gsize n_kept = 0;

  for (gsize i = 0; i < functions->length; i++)
    if (!(functions->items[i].value & NAME_IS_UNSIZED))
      covered = MAX (covered, functions->items[i].end);
    else if (functions->items[i].start < covered)
      functions->items[i].end = functions->items[i].start;
  for (gsize i = functions->length; i-- > 0;)
    {
      RsCodeExtent *function = &functions->items[i];

      if (i + 1 < functions->length && function[1].start > function->start)
        next = function[1].start;
      if (function->value & NAME_IS_UNSIZED)
        function->end = MIN (function->end, next);
    }
  /* A search looks back over only so many. */
  for (gsize i = 0; i < functions->length; i++)
    if (functions->items[i].end > functions->items[i].start)
      functions->items[n_kept++] = functions->items[i];
  functions->length = n_kept;
}

static void
index_functions (RsSymbolTable *self)
{
  const RsElf *owner =
      rs_elf_find_section_of_type (self->debug, SHT_SYMTAB) != NULL ? self->debug : self->elf;
  const Elf64_Shdr *full;

  if (self->has_functions)
    return;
  if (rs_elf_find_section_of_type (owner, SHT_SYMTAB) == NULL)
    owner = self->mini_debug = rs_elf_open_mini_debug (self->elf);
  full = rs_elf_find_section_of_type (owner, SHT_SYMTAB);

  self->strings = rs_elf_get_linked_section (owner, full);
  add_symbols (self, owner, full, 0);
  add_symbols (self, self->elf, rs_elf_find_section_of_type (self->elf, SHT_DYNSYM), NAME_IN_DYNSTR);
  rs_extents_sort (&self->functions);
  bound_labels (&self->functions);
  self->has_functions = TRUE;
}

RsSymbolTable *
rs_symbol_table_new (const RsElf *elf, const RsElf *debug)
{
  RsSymbolTable *self = g_new0 (RsSymbolTable, 1);
  const Elf64_Shdr *dynamic = rs_elf_find_section_of_type (elf, SHT_DYNSYM);

  self->elf = elf;
  self->debug = debug;
  self->dynamic_symbols = rs_elf_get_section (elf, dynamic);
  self->dynamic_strings = rs_elf_get_linked_section (elf, dynamic);
  return self;
}

void
rs_symbol_table_free (RsSymbolTable *self)
{
  g_clear_pointer (&self->mini_debug, rs_elf_free);
  rs_extents_clear (&self->functions);
  rs_extents_clear (&self->variables);
  rs_extents_clear (&self->slots);
  g_clear_pointer (&self->exports, g_hash_table_unref);
  g_free (self);
}

/* Lower is better: "malloc" before "__libc_malloc", and "free" before "cfree". */
static guint64
rank_name (const char *name, guint64 flags)
{
  return (flags & (NAME_IS_UNSIZED | NAME_IS_LOCAL)) << 48 | MIN (strspn (name, "_"), 0xff) << 32
         | strcspn (name, "@");
}

static const char *
get_name (const RsSymbolTable *self, const RsCodeExtent *extent)
{
  return rs_slice_get_string (extent->value & NAME_IN_DYNSTR ? self->dynamic_strings : self->strings,
                              extent->value >> NAME_SHIFT);
}

static gboolean
find_function (const RsSymbolTable *self, guint64 address, RsSymbol *out_symbol)
{
  const RsCodeExtent *last = rs_extents_find (&self->functions, address);
  guint64 best = G_MAXUINT64;

  for (gssize back = 0; last != NULL && back < MAX_ALIASES && back <= last - self->functions.items; back++)
    {
      const RsCodeExtent *alias = last - back;
      const char *name = get_name (self, alias);

      if (alias->start != last->start)
        break;
      if (name != NULL && name[0] != '\0' && address < alias->end && rank_name (name, alias->value) <= best)
        {
          best = rank_name (name, alias->value);
          *out_symbol =
              (RsSymbol){ name, alias->start, alias->end, FALSE, (alias->value & NAME_IS_UNSIZED) != 0 };
        }
    }
  return best != G_MAXUINT64;
}

static void
index_slots (RsSymbolTable *self)
{
  for (gsize i = 0; i < self->elf->n_sections; i++)
    {
      const Elf64_Shdr *section = &self->elf->sections[i];
      RsSlice rows = rs_elf_get_section (self->elf, section->sh_type == SHT_RELA ? section : NULL);

      for (gsize offset = 0; offset + sizeof (Elf64_Rela) <= rows.size; offset += sizeof (Elf64_Rela))
        {
          Elf64_Rela row;
          guint type;

          memcpy (&row, rows.data + offset, sizeof row);
          type = ELF64_R_TYPE (row.r_info);
          if (type == RS_ISA_RELOCATION_JUMP_SLOT || type == RS_ISA_RELOCATION_GLOB_DAT
              || type == RS_ISA_RELOCATION_IRELATIVE)
            rs_extents_add (&self->slots, row.r_offset, row.r_offset + 1, section->sh_offset + offset);
        }
    }
  rs_extents_sort (&self->slots);
  self->has_slots = TRUE;
}

const RsCodeExtents *
rs_symbol_table_get_slots (RsSymbolTable *self)
{
  if (!self->has_slots)
    index_slots (self);
  return &self->slots;
}

static Elf64_Rela
get_relocation (RsSymbolTable *self, guint64 slot)
{
  const RsCodeExtent *found = rs_extents_find (rs_symbol_table_get_slots (self), slot);
  Elf64_Rela row = { 0 };

  if (found != NULL)
    memcpy (&row, self->elf->image.data + found->value, sizeof row);
  return row;
}

const char *
rs_symbol_table_get_import (RsSymbolTable *self, guint64 slot)
{
  guint64 index = ELF64_R_SYM (get_relocation (self, slot).r_info);
  RsCursor cursor = rs_cursor_at (self->dynamic_symbols, index * sizeof (Elf64_Sym));
  const char *name = rs_slice_get_string (self->dynamic_strings, rs_cursor_read (&cursor, 4));

  return name != NULL && name[0] != '\0' ? name : NULL;
}

gboolean
rs_symbol_table_is_plt_slot (RsSymbolTable *self, guint64 slot)
{
  return ELF64_R_TYPE (get_relocation (self, slot).r_info) == RS_ISA_RELOCATION_JUMP_SLOT;
}

static const char *
name_slot (RsSymbolTable *self, guint64 slot)
{
  Elf64_Rela row = get_relocation (self, slot);
  RsSymbol resolver;

  if (ELF64_R_TYPE (row.r_info) != RS_ISA_RELOCATION_IRELATIVE)
    return rs_symbol_table_get_import (self, slot);
  return find_function (self, row.r_addend, &resolver) ? resolver.name : NULL;
}

static gboolean
find_plt_entry (RsSymbolTable *self, guint64 address, RsSymbol *out_symbol)
{
  static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      const Elf64_Shdr *section = rs_elf_find_section (self->elf, names[i]);
      guint64 size, start, slot;
      const char *name;

      if (section == NULL || address - section->sh_addr >= section->sh_size)
        continue;
      size = rs_isa_find_plt_entry (rs_elf_get_loaded (self->elf, section->sh_addr),
                                    address - section->sh_addr, &start);
      start += section->sh_addr;
      name = rs_isa_decode_plt_entry (rs_elf_get_loaded (self->elf, start), start, &slot)
                 ? name_slot (self, slot)
                 : NULL;
      if (name != NULL)
        *out_symbol = (RsSymbol){ name, start, start + size, TRUE };
      return name != NULL;
    }
  return FALSE;
}

gboolean
rs_symbol_table_find (RsSymbolTable *self, guint64 address, RsSymbol *out_symbol)
{
  index_functions (self);
  return find_function (self, address, out_symbol)
         || (self->elf->machine == RS_ISA_ELF_MACHINE && find_plt_entry (self, address, out_symbol));
}

gboolean
rs_symbol_table_find_variable (RsSymbolTable *self, guint64 address, RsSymbol *out_symbol)
{
  const RsCodeExtent *variable;

  index_functions (self);
  if (!self->has_sorted_variables)
    rs_extents_sort (&self->variables);
  self->has_sorted_variables = TRUE;
  variable = rs_extents_find (&self->variables, address);
  if (variable != NULL)
    *out_symbol = (RsSymbol){ get_name (self, variable), variable->start, variable->end };
  return variable != NULL && out_symbol->name != NULL;
}

void
rs_symbol_table_list (RsSymbolTable *self, RsCodeExtents *functions)
{
  index_functions (self);
  for (gsize i = 0; i < self->functions.length; i++)
    if (!(self->functions.items[i].value & NAME_IS_UNSIZED))
      rs_extents_add (functions, self->functions.items[i].start, self->functions.items[i].end, 0);
}

static void
index_exports (RsSymbolTable *self)
{
  self->exports = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (gsize offset = 0; offset + sizeof (Elf64_Sym) <= self->dynamic_symbols.size;
       offset += sizeof (Elf64_Sym))
    {
      Elf64_Sym symbol;
      const char *name;
      guint type;

      memcpy (&symbol, self->dynamic_symbols.data + offset, sizeof symbol);
      name = rs_slice_get_string (self->dynamic_strings, symbol.st_name);
      type = ELF64_ST_TYPE (symbol.st_info);
      if (name != NULL && symbol.st_shndx != SHN_UNDEF)
        g_hash_table_insert (self->exports, g_strdup (name),
                             GSIZE_TO_POINTER (type != STT_GNU_IFUNC ? symbol.st_value : 0));
    }
}

gboolean
rs_symbol_table_find_export (RsSymbolTable *self, const char *name, guint64 *out_address)
{
  gpointer address = NULL;
  gboolean found;

  if (self->exports == NULL)
    index_exports (self);
  found = g_hash_table_lookup_extended (self->exports, name, NULL, &address);
  *out_address = GPOINTER_TO_SIZE (address);
  return found;
}
