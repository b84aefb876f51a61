#include "collector/runtimes/core/rs-function-parts.h"

#include "symbols/rs-isa.h"

/* Bytes in the middle of other instructions can look like a jump, but not like so many into one function. */
#define MIN_JUMPS 8

gboolean
rs_function_parts_contain (const RsFunctionParts *self, guint64 address)
{
  for (guint i = 0; i < self->n_parts; i++)
    if (address >= self->parts[i].start && address < self->parts[i].end)
      return TRUE;
  return FALSE;
}

static void
add_part (RsFunctionParts *self, const RsFde *fde)
{
  self->parts[self->n_parts].start = fde->start;
  self->parts[self->n_parts++].end = fde->end;
}

RsFunctionParts
rs_function_parts_find (RsModule *module, guint64 address)
{
  g_autoptr (GHashTable) jumps = g_hash_table_new (NULL, NULL); /* Their number, by the part's start. */
  RsFunctionParts self = { 0 };
  gsize offset = 0;
  guint64 target;
  RsSlice code;
  RsFde fde;

  if (!rs_module_find_fde (module, address, &fde))
    return self;
  add_part (&self, &fde);
  code = rs_slice_cut (rs_elf_get_loaded (rs_module_get_elf (module), address), 0, fde.end - address);

  while (self.n_parts < RS_MAX_FUNCTION_PARTS && rs_isa_next_jump (code, address, &offset, &target))
    {
      guint n_jumps;

      /* A jump to the start of a function is a tail call. */
      if (rs_function_parts_contain (&self, target) || !rs_module_find_fde (module, target, &fde)
          || target == fde.start)
        continue;
      n_jumps = GPOINTER_TO_UINT (g_hash_table_lookup (jumps, GSIZE_TO_POINTER (fde.start))) + 1;
      g_hash_table_insert (jumps, GSIZE_TO_POINTER (fde.start), GUINT_TO_POINTER (n_jumps));
      if (n_jumps == MIN_JUMPS)
        add_part (&self, &fde);
    }
  return self;
}
