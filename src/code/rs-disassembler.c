#include "code/rs-disassembler.h"

#include <gio/gio.h>
#include <glib/gi18n.h>

#include "symbols/rs-capstone.h"

#define MNEMONIC_WIDTH 7

struct RsDisassembler
{
  const RsCapstone *capstone;
  RsMachine machine;
  csh handle;
  cs_insn *instruction;
};

RsDisassembler *
rs_disassembler_new (RsMachine machine, GError **error)
{
  RsDisassembler self = { rs_capstone_get (error), machine };
  gboolean is_arm = machine == RS_MACHINE_ARM64;

  if (self.capstone == NULL)
    return NULL;
  if (self.capstone->open (is_arm ? CS_ARCH_ARM64 : CS_ARCH_X86, is_arm ? CS_MODE_ARM : CS_MODE_64,
                           &self.handle)
      != CS_ERR_OK)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED, _ ("This Capstone was built without %s"),
                   rs_machine_names[machine]);
      return NULL;
    }
  self.instruction = self.capstone->malloc (self.handle);
  return g_memdup2 (&self, sizeof self);
}

void
rs_disassembler_free (RsDisassembler *self)
{
  self->capstone->free (self->instruction, 1);
  self->capstone->close (&self->handle);
  g_free (self);
}

static void
append_numbers (const RsDisassembler *self, RsSlice bytes, GString *out)
{
  if (self->machine == RS_MACHINE_ARM64 && bytes.size == 4)
    {
      g_string_append_printf (out, "%-*s 0x%08x", MNEMONIC_WIDTH, ".inst",
                              (guint) rs_slice_get_field (bytes, 0, 4));
      return;
    }
  g_string_append_printf (out, "%-*s", MNEMONIC_WIDTH, ".byte");
  for (gsize i = 0; i < bytes.size; i++)
    g_string_append_printf (out, "%s 0x%02x", i > 0 ? "," : "", bytes.data[i]);
}

void
rs_disassembler_append (RsDisassembler *self, const RsOperation *operation, const guint8 *bytes, GString *out)
{
  const cs_insn *instruction = self->instruction;
  const guint8 *rest = bytes;
  size_t n_left = operation->size;
  uint64_t address = operation->address;

  if (operation->flow == RS_FLOW_DATA
      || !self->capstone->disasm_iter (self->handle, &rest, &n_left, &address, self->instruction)
      || n_left > 0)
    append_numbers (self, (RsSlice){ bytes, operation->size }, out);
  else if (instruction->op_str[0] == '\0')
    g_string_append (out, instruction->mnemonic);
  else
    g_string_append_printf (out, "%-*s %s", MNEMONIC_WIDTH, instruction->mnemonic, instruction->op_str);
}
