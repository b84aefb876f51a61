#include "symbols/rs-elf.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <unistd.h>
#include <zstd.h>

#include "model/base/rs-sparse.h"
#include "symbols/rs-file-map.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack. */
#define MAX_COMPRESSION_RATIO 1024
#define MAX_BUILD_ID 64
#define MAX_MINI_DEBUG (256 << 20)
/* Enough for the headers and the build id. */
#define FINGERPRINT_SIZE 1024

char *
rs_format_build_id (RsSlice id)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; id.size <= MAX_BUILD_ID && i < id.size; i++)
    g_string_append_printf (text, "%02x", id.data[i]);
  return g_string_free (text, FALSE);
}

static void
read_build_id (RsElf *self)
{
  const void *id = NULL;
  gssize size = dwelf_elf_gnu_build_id (self->handle, &id);

  self->build_id = rs_format_build_id ((RsSlice){ id, MAX (size, 0) });
}

/* Headers are copied, so that they keep their values if the file is overwritten. */
static void
read_headers (RsElf *self)
{
  gsize count, names;

  if (elf_getphdrnum (self->handle, &count) == 0)
    {
      self->segments = g_new (Elf64_Phdr, count);
      while (self->n_segments < count
             && gelf_getphdr (self->handle, self->n_segments, &self->segments[self->n_segments]) != NULL)
        self->n_segments++;
    }
  if (elf_getshdrnum (self->handle, &count) == 0)
    {
      self->sections = g_new (Elf64_Shdr, count);
      while (self->n_sections < count
             && gelf_getshdr (elf_getscn (self->handle, self->n_sections), &self->sections[self->n_sections])
                    != NULL)
        self->n_sections++;
    }
  if (elf_getshdrstrndx (self->handle, &names) == 0 && names < self->n_sections)
    self->section_names = rs_elf_get_section (self, &self->sections[names]);
}

RsElf *
rs_elf_new (GBytes *bytes, const char *path)
{
  g_autoptr (RsElf) self = NULL;
  const Elf64_Phdr *first;
  GElf_Ehdr header;

  if (bytes == NULL)
    return NULL;
  self = g_new0 (RsElf, 1);
  self->bytes = bytes;
  self->image.data = g_bytes_get_data (bytes, &self->image.size);
  if (!RS_SLICE_STARTS_WITH (self->image, ELFMAG "\2\1"))
    return NULL;

  elf_version (EV_CURRENT);
  self->handle = elf_memory ((char *) self->image.data, self->image.size);
  if (gelf_getehdr (self->handle, &header) == NULL)
    return NULL;
  self->path = g_strdup (path);
  self->entry = header.e_entry;
  self->machine = header.e_machine;
  read_headers (self);
  first = rs_elf_find_segment (self, PT_LOAD);
  self->base = first != NULL ? first->p_vaddr : 0;
  read_build_id (self);
  self->first_bytes = g_memdup2 (self->image.data, MIN (self->image.size, FINGERPRINT_SIZE));
  return g_steal_pointer (&self);
}

RsElf *
rs_elf_open (const char *path)
{
  int fd = rs_open_regular_file (path);
  RsElf *self;

  if (fd < 0)
    return NULL;
  self = rs_elf_new (rs_map_file (fd), path);
  close (fd);
  return self;
}

void
rs_elf_free (RsElf *self)
{
  elf_end (self->handle);
  g_bytes_unref (self->bytes);
  g_free (self->path);
  g_free (self->build_id);
  g_free (self->first_bytes);
  g_free (self->segments);
  g_free (self->sections);
  g_free (self);
}

const char *
rs_elf_get_soname (const RsElf *self)
{
  const Elf64_Shdr *section = rs_elf_find_section_of_type (self, SHT_DYNAMIC);
  RsCursor entries = rs_cursor_at (rs_elf_get_section (self, section), 0);

  while (rs_cursor_has_more (&entries))
    {
      guint64 tag = rs_cursor_read (&entries, 8), value = rs_cursor_read (&entries, 8);

      if (tag == DT_SONAME)
        return rs_slice_get_string (rs_elf_get_linked_section (self, section), value);
    }
  return NULL;
}

gboolean
rs_elf_is_compressed (const RsElf *self)
{
  for (gsize i = 0; i < self->n_sections; i++)
    if (self->sections[i].sh_flags & SHF_COMPRESSED)
      return TRUE;
  return FALSE;
}

gboolean
rs_elf_is_intact (const RsElf *self)
{
  return memcmp (self->first_bytes, self->image.data, MIN (self->image.size, FINGERPRINT_SIZE)) == 0;
}

const Elf64_Shdr *
rs_elf_find_section (const RsElf *self, const char *name)
{
  for (gsize i = 0; self != NULL && i < self->n_sections; i++)
    if (self->sections[i].sh_type != SHT_NOBITS
        && g_strcmp0 (rs_slice_get_string (self->section_names, self->sections[i].sh_name), name) == 0)
      return &self->sections[i];
  return NULL;
}

const Elf64_Shdr *
rs_elf_find_section_of_type (const RsElf *self, guint32 type)
{
  for (gsize i = 0; self != NULL && i < self->n_sections; i++)
    if (self->sections[i].sh_type == type)
      return &self->sections[i];
  return NULL;
}

const Elf64_Phdr *
rs_elf_find_segment (const RsElf *self, guint32 type)
{
  for (gsize i = 0; i < self->n_segments; i++)
    if (self->segments[i].p_type == type)
      return &self->segments[i];
  return NULL;
}

RsSlice
rs_elf_get_section (const RsElf *self, const Elf64_Shdr *section)
{
  if (section == NULL || section->sh_type == SHT_NOBITS)
    return (RsSlice){ 0 };
  return rs_slice_cut (self->image, section->sh_offset, section->sh_size);
}

RsSlice
rs_elf_get_linked_section (const RsElf *self, const Elf64_Shdr *section)
{
  gboolean linked = section != NULL && section->sh_link < self->n_sections;

  return rs_elf_get_section (self, linked ? &self->sections[section->sh_link] : NULL);
}

RsSlice
rs_elf_get_loaded (const RsElf *self, guint64 address)
{
  for (const Elf64_Phdr *segment = self->segments;
       segment != NULL && segment < self->segments + self->n_segments; segment++)
    if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
      return rs_slice_cut (rs_slice_cut (self->image, segment->p_offset, segment->p_filesz),
                           address - segment->p_vaddr, G_MAXUINT64);
  return (RsSlice){ 0 };
}

gsize
rs_elf_get_unpacked_size (const RsElf *self, const Elf64_Shdr *section)
{
  RsSlice stored = rs_elf_get_section (self, section);
  RsCursor cursor = rs_cursor_at (stored, G_STRUCT_OFFSET (Elf64_Chdr, ch_size));
  guint64 size;

  if (section == NULL || !(section->sh_flags & SHF_COMPRESSED))
    return stored.size;
  size = rs_cursor_read (&cursor, 8);
  return size / MAX_COMPRESSION_RATIO <= stored.size ? size : 0;
}

gboolean
rs_elf_unpack_section (const RsElf *self, const Elf64_Shdr *section, guint8 *out, gsize size)
{
  RsSlice stored = rs_elf_get_section (self, section);
  RsSlice packed = rs_slice_cut (stored, sizeof (Elf64_Chdr), G_MAXUINT64);
  RsCursor cursor = rs_cursor_at (stored, 0);
  struct libdeflate_decompressor *inflater;
  gboolean unpacked;

  if (!(section->sh_flags & SHF_COMPRESSED))
    {
      memcpy (out, stored.data, MIN (size, stored.size));
      return TRUE;
    }
  if (packed.size == 0)
    return FALSE;
  if (rs_cursor_read (&cursor, 4) == COMPRESS_ZSTD)
    return ZSTD_decompress (out, size, packed.data, packed.size) == size;

  inflater = libdeflate_alloc_decompressor ();
  unpacked = inflater != NULL
             && libdeflate_zlib_decompress (inflater, packed.data, packed.size, out, size, NULL)
                    == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor (inflater);
  return unpacked;
}

/* Lays out the sections from @offset on, and a table of their names last. Returns the size of the file. */
static gsize
lay_out_sections (const RsElf *self, const char *const *names, gsize offset, Elf64_Shdr *sections,
                  GString *name_table)
{
  for (; *names != NULL; names++, sections++)
    {
      gsize size = rs_elf_get_unpacked_size (self, rs_elf_find_section (self, *names));

      /* libdw refuses a file with only strings, which dwz may write. An empty line table satisfies it. */
      if (size == 0 && g_str_equal (*names, ".debug_line"))
        size = sizeof (guint32);
      *sections = (Elf64_Shdr){ name_table->len, SHT_PROGBITS, .sh_offset = offset, .sh_size = size };
      g_string_append_len (name_table, *names, strlen (*names) + 1);
      offset += size;
    }
  *sections = (Elf64_Shdr){ 0, SHT_STRTAB, .sh_offset = offset, .sh_size = name_table->len };
  return offset + name_table->len;
}

/* libelf would decompress every debug section, the unused ones too, and more slowly. */
RsElf *
rs_elf_unpack (const RsElf *self, const char *const *names)
{
  guint n_names = g_strv_length ((char **) names);
  g_autofree Elf64_Shdr *sections = g_new0 (Elf64_Shdr, n_names + 2);
  g_autoptr (GString) name_table = g_string_new_len ("", 1);
  Elf64_Ehdr header = { .e_ident = ELFMAG "\2\1\1",
                        .e_type = ET_DYN,
                        .e_machine = self->machine,
                        .e_version = EV_CURRENT,
                        .e_shoff = sizeof header,
                        .e_ehsize = sizeof header,
                        .e_shentsize = sizeof *sections,
                        .e_shnum = n_names + 2,
                        .e_shstrndx = n_names + 1 };
  gsize table_size = header.e_shnum * sizeof *sections;
  gsize size = lay_out_sections (self, names, sizeof header + table_size, sections + 1, name_table);
  guint8 *image = g_try_malloc (size);

  if (image == NULL)
    return NULL;
  rs_expect_dense (image, size);
  for (guint i = 0; i < n_names; i++)
    {
      const Elf64_Shdr *from = rs_elf_find_section (self, names[i]);
      Elf64_Shdr *to = &sections[i + 1];

      if (rs_elf_get_unpacked_size (self, from) == 0)
        memset (image + to->sh_offset, 0, to->sh_size);
      else if (!rs_elf_unpack_section (self, from, image + to->sh_offset, to->sh_size))
        to->sh_size = 0;
    }
  memcpy (image, &header, sizeof header);
  memcpy (image + sizeof header, sections, table_size);
  memcpy (image + size - name_table->len, name_table->str, name_table->len);
  return rs_elf_new (g_bytes_new_take (image, size), self->path);
}

RsElf *
rs_elf_new_view (const char *const *names, const RsSlice *contents)
{
  g_autoptr (RsElf) self = rs_elf_unpack (&(RsElf){ 0 }, names);

  for (gsize i = 0; self != NULL && names[i] != NULL; i++)
    {
      Elf_Data *data = elf_getdata (elf_getscn (self->handle, i + 1), NULL);

      if (data == NULL)
        return NULL;
      data->d_buf = (guint8 *) contents[i].data;
      data->d_size = contents[i].size;
    }
  return g_steal_pointer (&self);
}

RsElf *
rs_elf_open_mini_debug (const RsElf *self)
{
  RsSlice packed = rs_elf_get_section (self, rs_elf_find_section (self, ".gnu_debugdata"));

  for (gsize capacity = packed.size * 16; capacity > 0 && capacity <= MAX_MINI_DEBUG; capacity *= 4)
    {
      g_autofree guint8 *image = g_malloc (capacity);
      guint64 memory_limit = MAX_MINI_DEBUG;
      gsize consumed = 0, size = 0;
      lzma_ret result = lzma_stream_buffer_decode (&memory_limit, 0, NULL, packed.data, &consumed,
                                                   packed.size, image, &size, capacity);

      if (result == LZMA_OK)
        return rs_elf_new (g_bytes_new_take (g_steal_pointer (&image), size), self->path);
      if (result != LZMA_BUF_ERROR)
        break;
    }
  return NULL;
}
