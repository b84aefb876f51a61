#include "code/rs-target-names.h"

#include "symbols/rs-demangle.h"

/* A landing pad and the load of the slot fit. */
#define PLT_ENTRY_BYTES 16

struct RsTargetNames
{
  RsModule *module;
  const RsElf *elf;
  RsMachine machine;
  GHashTable *relocations; /* A slot of the GOT, to its Elf64_Rela in the file. NULL until it is needed. */
};

RsTargetNames *
rs_target_names_new (RsModule *module, RsMachine machine)
{
  return g_memdup2 (&(RsTargetNames){ module, rs_module_get_elf (module), machine }, sizeof (RsTargetNames));
}

void
rs_target_names_free (RsTargetNames *self)
{
  g_clear_pointer (&self->relocations, g_hash_table_unref);
  g_free (self);
}

static gboolean
section_holds (const Elf64_Shdr *section, guint64 address)
{
  return section != NULL && address - section->sh_addr < section->sh_size;
}

/* Also true of the sections that add to the name, such as .plt.sec. */
static gboolean
lies_in (const RsElf *elf, const char *prefix, guint64 address)
{
  for (gsize i = 0; i < elf->n_sections; i++)
    if (section_holds (&elf->sections[i], address)
        && g_str_has_prefix (rs_slice_get_string (elf->section_names, elf->sections[i].sh_name) ?: "",
                             prefix))
      return TRUE;
  return FALSE;
}

static void
index_relocations (RsTargetNames *self)
{
  const RsElf *elf = self->elf;
  const Elf64_Shdr *got = rs_elf_find_section (elf, ".got"), *plt_got = rs_elf_find_section (elf, ".got.plt");

  self->relocations = g_hash_table_new (NULL, NULL);
  for (gsize i = 0; i < elf->n_sections; i++)
    {
      RsSlice rows =
          rs_elf_get_section (elf, elf->sections[i].sh_type == SHT_RELA ? &elf->sections[i] : NULL);

      for (gsize offset = 0; offset + sizeof (Elf64_Rela) <= rows.size; offset += sizeof (Elf64_Rela))
        {
          guint64 slot = rs_slice_get_field (rows, offset, sizeof slot);

          if (section_holds (got, slot) || section_holds (plt_got, slot))
            g_hash_table_insert (self->relocations, GSIZE_TO_POINTER (slot), (gpointer) (rows.data + offset));
        }
    }
}

static char *
dup_name (const RsSymbol *symbol, guint64 address)
{
  g_autofree char *plain = rs_demangle (symbol->name);
  const char *part = rs_symbol_is_cold (symbol) ? ".cold" : "";

  if (address == symbol->start)
    return g_strconcat (plain, part, NULL);
  return g_strdup_printf ("%s%s+0x%" G_GINT64_MODIFIER "x", plain, part, address - symbol->start);
}

static char *
dup_function (RsTargetNames *self, guint64 address)
{
  RsSymbol symbol;
  RsFde fde;
  gboolean is_named = rs_module_find_symbol (self->module, address, &symbol);
  gboolean is_bounded = (!is_named || symbol.is_unsized) && rs_module_find_fde (self->module, address, &fde);

  if (is_named && !(is_bounded && fde.start > symbol.start))
    return dup_name (&symbol, address);
  if (!is_bounded || fde.start != address)
    return NULL;
  return g_strdup_printf ("%s+0x%" G_GINT64_MODIFIER "x", rs_module_get_name (self->module), address);
}

static char *
dup_definition (RsTargetNames *self, guint64 address)
{
  RsSymbol symbol;

  if (rs_symbol_table_find_variable (rs_module_get_symbols (self->module), address, &symbol))
    return dup_name (&symbol, address);
  return dup_function (self, address);
}

/* What the loader puts into @slot. */
static char *
dup_slot (RsTargetNames *self, guint64 slot)
{
  const Elf64_Shdr *symbols = rs_elf_find_section_of_type (self->elf, SHT_DYNSYM);
  const guint8 *stored;
  const char *import;
  Elf64_Rela row;

  if (self->relocations == NULL)
    index_relocations (self);
  stored = g_hash_table_lookup (self->relocations, GSIZE_TO_POINTER (slot));
  if (stored == NULL)
    return dup_definition (self, rs_slice_get_field (rs_elf_get_loaded (self->elf, slot), 0, sizeof slot));
  memcpy (&row, stored, sizeof row);
  if (ELF64_R_SYM (row.r_info) == STN_UNDEF)
    return dup_definition (self, row.r_addend);
  import = rs_slice_get_string (rs_elf_get_linked_section (self->elf, symbols),
                                rs_slice_get_field (rs_elf_get_section (self->elf, symbols),
                                                    ELF64_R_SYM (row.r_info) * sizeof (Elf64_Sym), 4));
  return import != NULL && *import != '\0' ? rs_demangle (import) : NULL;
}

static char *
dup_plt_entry (RsTargetNames *self, guint64 address)
{
  g_autoptr (GArray) operations = rs_machine_code_split (
      self->machine, rs_slice_cut (rs_elf_get_loaded (self->elf, address), 0, PLT_ENTRY_BYTES), address);

  for (guint i = 0; i < operations->len; i++)
    if (g_array_index (operations, RsOperation, i).operand != 0)
      {
        g_autofree char *name = dup_slot (self, g_array_index (operations, RsOperation, i).operand);

        return name != NULL ? g_strconcat (name, "@plt", NULL) : NULL;
      }
  return NULL;
}

char *
rs_target_names_dup_for_code (RsTargetNames *self, guint64 address)
{
  if (lies_in (self->elf, ".plt", address) || lies_in (self->elf, ".iplt", address))
    return dup_plt_entry (self, address);
  return dup_function (self, address);
}

char *
rs_target_names_dup_for_data (RsTargetNames *self, guint64 address)
{
  return lies_in (self->elf, ".got", address) ? dup_slot (self, address) : dup_definition (self, address);
}
