/* One little-endian, 64-bit ELF file in memory. Every slice lies within it, whatever its headers claim. */
#pragma once

#include <libelf.h>

#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

typedef struct
{
  GBytes *bytes;
  RsSlice image;
  Elf *handle;
  char *path;
  char *build_id; /* In hex; empty if there is none. */
  guint8 *first_bytes;
  guint64 base; /* The first segment's address, from which a profile counts addresses in a library. */
  guint64 entry;
  guint16 machine;
  Elf64_Phdr *segments;
  gsize n_segments;
  Elf64_Shdr *sections;
  gsize n_sections;
  RsSlice section_names;
} RsElf;

/* Takes @bytes, which may be NULL and must be writable. NULL if they are no such file. */
RsElf *rs_elf_new (GBytes *bytes, const char *path);
RsElf *rs_elf_open (const char *path);
void rs_elf_free (RsElf *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsElf, rs_elf_free)

char *rs_format_build_id (RsSlice id);
/* Or NULL. */
const char *rs_elf_get_soname (const RsElf *self);
/* Whether any section is. */
gboolean rs_elf_is_compressed (const RsElf *self);
/* FALSE once the file was overwritten in place by another build. */
gboolean rs_elf_is_intact (const RsElf *self);

/* These find only sections that have bytes in the file. @self may be NULL. */
const Elf64_Shdr *rs_elf_find_section (const RsElf *self, const char *name);
const Elf64_Shdr *rs_elf_find_section_of_type (const RsElf *self, guint32 type);
const Elf64_Phdr *rs_elf_find_segment (const RsElf *self, guint32 type);

/* A section's bytes as they are stored. @section may be NULL. */
RsSlice rs_elf_get_section (const RsElf *self, const Elf64_Shdr *section);
RsSlice rs_elf_get_linked_section (const RsElf *self, const Elf64_Shdr *section);
/* What is loaded at @address, up to the end of its segment. */
RsSlice rs_elf_get_loaded (const RsElf *self, guint64 address);

/* The size of a section once it is decompressed; 0 if that is not credible. */
gsize rs_elf_get_unpacked_size (const RsElf *self, const Elf64_Shdr *section);
gboolean rs_elf_unpack_section (const RsElf *self, const Elf64_Shdr *section, guint8 *out, gsize size);
/* A file of just the named sections, decompressed; or NULL. */
RsElf *rs_elf_unpack (const RsElf *self, const char *const *names);
/* A file for libdw, whose handle gives @contents as the named sections without a copy of them; or NULL. */
RsElf *rs_elf_new_view (const char *const *names, const RsSlice *contents);
/* The file within .gnu_debugdata ("MiniDebugInfo"), or NULL. */
RsElf *rs_elf_open_mini_debug (const RsElf *self);

G_END_DECLS
