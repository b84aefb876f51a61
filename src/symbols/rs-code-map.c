#include "symbols/rs-code-map.h"

#define CALL 0xe8
#define JUMP 0xe9
#define MAX_REFERENCE_SIZE 6
/* A shorter jump is taken to stay in its function. */
#define FAR_JUMP 2048
#define MAX_FUNCTION_SIZE (64 << 10)
/* Start-up files and the PLT bring a few FDEs to a module that was built without any. */
#define MAX_STARTUP_INDEX_SIZE 256

/* A bit for each byte of the executable segment. */
struct RsCodeMap
{
  guint64 start;
  gsize size;
  guint8 *entries;
  guint8 *boundaries;
};

/* Where the compiler wrote tables, the gaps in them are code that need keep no calling convention, such as
 * V8's routines. But a module that needs no versioned library may be musl, or have it linked in. */
gboolean
rs_code_map_suits (const RsElf *elf)
{
  const Elf64_Phdr *index = rs_elf_find_segment (elf, PT_GNU_EH_FRAME);

  return elf->machine == EM_X86_64
         && (index == NULL || index->p_filesz <= MAX_STARTUP_INDEX_SIZE
             || rs_elf_find_section_of_type (elf, SHT_GNU_verneed) == NULL);
}

static void
mark (const RsCodeMap *self, guint8 *bits, guint64 address)
{
  guint64 offset = address - self->start;

  if (offset < self->size)
    bits[offset / 8] |= 1 << (offset % 8);
}

static gboolean
is_marked (const RsCodeMap *self, const guint8 *bits, guint64 address)
{
  guint64 offset = address - self->start;

  return offset < self->size && (bits[offset / 8] >> (offset % 8) & 1);
}

/* Calls, jumps and `lea` have a 32-bit distance at their end. */
static void
mark_target (const RsCodeMap *self, const guint8 *at, gsize offset)
{
  gboolean is_lea = at[0] == 0x8d && (at[1] & 0xc7) == 0x05;
  gboolean is_branch = at[0] == 0x0f && (at[1] & 0xf0) == 0x80;
  gsize opcode_size = is_lea || is_branch ? 2 : 1;
  gint32 distance;
  guint64 target;

  if (opcode_size == 1 && at[0] != CALL && at[0] != JUMP)
    return;
  memcpy (&distance, at + opcode_size, sizeof distance);
  target = self->start + offset + opcode_size + sizeof distance + distance;
  if (is_lea || at[0] == CALL)
    mark (self, self->entries, target);
  if (is_lea || at[0] == CALL || ABS ((gint64) distance) >= FAR_JUMP)
    mark (self, self->boundaries, target);
}

RsCodeMap *
rs_code_map_new (const RsElf *elf)
{
  RsCodeMap *self = g_new0 (RsCodeMap, 1);
  RsSlice code = { 0 };

  for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->n_segments; segment++)
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz > code.size)
      code = rs_elf_get_loaded (elf, self->start = segment->p_vaddr);
  self->size = code.size;
  self->entries = g_malloc0 (code.size / 8 + 1);
  self->boundaries = g_malloc0 (code.size / 8 + 1);
  for (gsize offset = 0; offset + MAX_REFERENCE_SIZE <= code.size; offset++)
    mark_target (self, code.data + offset, offset);
  return self;
}

void
rs_code_map_free (RsCodeMap *self)
{
  g_free (self->entries);
  g_free (self->boundaries);
  g_free (self);
}

gboolean
rs_code_map_is_boundary (const RsCodeMap *self, guint64 address)
{
  return is_marked (self, self->boundaries, address);
}

gboolean
rs_code_map_find_entry (const RsCodeMap *self, guint64 address, guint64 *out_entry)
{
  for (*out_entry = address; address - *out_entry < MAX_FUNCTION_SIZE; --*out_entry)
    if (is_marked (self, self->entries, *out_entry))
      return TRUE;
  return FALSE;
}
