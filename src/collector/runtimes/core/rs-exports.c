#include "collector/runtimes/core/rs-exports.h"

typedef struct
{
  RsSlice symbols, names;
} DynamicSymbols;

static guint64
match_symbol (const DynamicSymbols *table, guint64 index, const char *name)
{
  RsSlice bytes = rs_slice_cut (table->symbols, index * sizeof (Elf64_Sym), sizeof (Elf64_Sym));
  Elf64_Sym symbol;

  if (bytes.size < sizeof symbol)
    return 0;
  memcpy (&symbol, bytes.data, sizeof symbol);
  if (symbol.st_shndx == SHN_UNDEF
      || g_strcmp0 (rs_slice_get_string (table->names, symbol.st_name), name) != 0)
    return 0;
  return symbol.st_value;
}

/* The section has four counts, a Bloom filter, the first symbol of each bucket, and a hash for each symbol
 * whose low bit ends its bucket. */
static guint64
search_gnu_hash (const DynamicSymbols *table, RsSlice section, const char *name)
{
  RsCursor cursor = rs_cursor_at (section, 0);
  guint64 n_buckets = rs_cursor_read (&cursor, 4), first_hashed = rs_cursor_read (&cursor, 4);
  guint64 buckets = 16 + 8 * rs_cursor_read (&cursor, 4), index, address = 0;
  guint32 hash = 5381;

  if (n_buckets == 0)
    return 0;
  for (const char *at = name; *at != '\0'; at++)
    hash = hash * 33 + (guint8) *at;
  cursor = rs_cursor_at (section, buckets + 4 * (hash % n_buckets));
  index = rs_cursor_read (&cursor, 4);
  if (index < first_hashed)
    return 0;

  cursor = rs_cursor_at (section, buckets + 4 * (n_buckets + index - first_hashed));
  for (guint32 other = 0; address == 0 && !(other & 1) && !cursor.failed; index++)
    {
      other = rs_cursor_read (&cursor, 4);
      if ((other | 1) == (hash | 1))
        address = match_symbol (table, index, name);
    }
  return address;
}

guint64
rs_elf_find_export (const RsElf *elf, const char *name)
{
  const Elf64_Shdr *symbols = rs_elf_find_section_of_type (elf, SHT_DYNSYM);
  const Elf64_Shdr *hashes = rs_elf_find_section_of_type (elf, SHT_GNU_HASH);
  DynamicSymbols table;
  guint64 address = 0;

  if (symbols == NULL)
    return 0;
  table = (DynamicSymbols){ rs_elf_get_section (elf, symbols), rs_elf_get_linked_section (elf, symbols) };
  if (hashes != NULL)
    return search_gnu_hash (&table, rs_elf_get_section (elf, hashes), name);
  for (gsize i = 0; address == 0 && i < table.symbols.size / sizeof (Elf64_Sym); i++)
    address = match_symbol (&table, i, name);
  return address;
}
