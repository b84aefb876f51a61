/* dlsym is not safe in a signal handler, and calling it for every name at the start would cost a short
 * process a tenth of its time. So each name is looked up on first use, in the tables of the libraries that
 * the program started with. Those never change or go, so that takes no lock. */
#include "recorder/core/rs-real.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-text.h"

#include <errno.h>

/* Set in the version of a symbol that only old programs get. */
#define VERSION_IS_HIDDEN 0x8000

typedef struct
{
  const Elf64_Sym *symbols;
  const char *names;
  const Elf64_Half *versions; /* Each of these three may be NULL. */
  const uint32_t *gnu_hash, *old_hash;
} Exports;

void *rs_real_functions[RS_N_REAL_FUNCTIONS];

static struct
{
  const struct link_map *own, *last;
  bool precedes_libc;
  const char *single_threaded;
} libraries;

static Exports
read_exports (const struct link_map *library)
{
  Exports exports = { NULL };

  for (const Elf64_Dyn *entry = library->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++)
    {
      /* The loader adds the bias only where it can write. */
      const void *address =
          (void *) (entry->d_un.d_ptr + (entry->d_un.d_ptr < library->l_addr ? library->l_addr : 0));

      if (entry->d_tag == DT_SYMTAB)
        exports.symbols = address;
      else if (entry->d_tag == DT_STRTAB)
        exports.names = address;
      else if (entry->d_tag == DT_VERSYM)
        exports.versions = address;
      else if (entry->d_tag == DT_GNU_HASH)
        exports.gnu_hash = address;
      else if (entry->d_tag == DT_HASH)
        exports.old_hash = address;
    }
  return exports;
}

static bool
defines (const Exports *exports, uint32_t index, const char *name)
{
  const Elf64_Sym *symbol = &exports->symbols[index];

  return symbol->st_shndx != SHN_UNDEF && rs_text_equal (exports->names + symbol->st_name, name)
         && (exports->versions == NULL || !(exports->versions[index] & VERSION_IS_HIDDEN));
}

/* The table holds its sizes, a Bloom filter, the buckets, and each symbol's hash, whose lowest bit ends a
 * bucket. */
static uint32_t
find_by_gnu_hash (const Exports *exports, const char *name)
{
  const uint32_t *table = exports->gnu_hash, n_buckets = table[0], first = table[1];
  const uint32_t *buckets = table + 4 + 2 * (size_t) table[2], *hashes = buckets + n_buckets;
  uint32_t hash = 5381;

  for (const char *c = name; *c != '\0'; c++)
    hash = hash * 33 + (uint8_t) *c;
  for (uint32_t i = n_buckets > 0 ? buckets[hash % n_buckets] : 0; i != 0;
       i = hashes[i - first] & 1 ? 0 : i + 1)
    if ((hashes[i - first] | 1) == (hash | 1) && defines (exports, i, name))
      return i;
  return 0;
}

/* Few libraries have only the old table, whose second word is the number of symbols. */
static uint32_t
find_by_scan (const Exports *exports, const char *name)
{
  for (uint32_t i = 1; exports->old_hash != NULL && i < exports->old_hash[1]; i++)
    if (defines (exports, i, name))
      return i;
  return 0;
}

static void *
find_in (const struct link_map *library, const char *name)
{
  Exports exports = read_exports (library);
  uint32_t index = (exports.gnu_hash != NULL ? find_by_gnu_hash : find_by_scan) (&exports, name);
  void *address = index != 0 ? (void *) (library->l_addr + exports.symbols[index].st_value) : NULL;

  if (address != NULL && ELF64_ST_TYPE (exports.symbols[index].st_info) == STT_GNU_IFUNC)
    return ((void *(*) (void) ) address) ();
  return address;
}

static bool
is_named (const struct link_map *library, const char *prefix)
{
  return rs_text_after (rs_text_get_file_name (library->l_name), prefix) != NULL;
}

/* It had three parts before 2.34. */
static bool
is_of_glibc (const struct link_map *library)
{
  return is_named (library, "libc.so") || is_named (library, "libpthread.so")
         || is_named (library, "libdl.so");
}

/* Where the program finds libc first, no other library's wrapper comes after this one's. */
static void *
find_next (const char *name)
{
  const struct link_map *library = libraries.precedes_libc ? libraries.own->l_next : _r_debug.r_map;
  void *address = NULL;

  for (; address == NULL && library != NULL; library = library != libraries.last ? library->l_next : NULL)
    if (libraries.precedes_libc || is_of_glibc (library))
      address = find_in (library, name);
  return address;
}

/* Stands for what this libc lacks, in case a program finds the name here and tries it. */
static long
fail_as_missing (void)
{
  errno = ENOSYS;
  return -1;
}

static void
list_libraries (void)
{
  const struct link_map *last = NULL;

  for (const struct link_map *library = _r_debug.r_map; library != NULL;
       last = library, library = library->l_next)
    {
      if (library->l_ld == _DYNAMIC)
        libraries.own = library;
      else if (is_named (library, "libc.so"))
        libraries.precedes_libc = libraries.own != NULL;
    }
  libraries.last = last;
}

void
rs_real_resolve (RsRealFunction function)
{
#define RS_REAL_TEXT(name) char name##_[sizeof #name];
#define RS_REAL_NAME(name) #name,
#define RS_REAL_OFFSET(name) offsetof (struct Names, name##_),
  /* Pointers would each need a relocation. */
  static const struct Names
  {
    RS_REAL_FUNCTIONS (RS_REAL_TEXT)
  } names = { RS_REAL_FUNCTIONS (RS_REAL_NAME) };
  static const uint16_t offsets[] = { RS_REAL_FUNCTIONS (RS_REAL_OFFSET) };

  if (libraries.last == NULL)
    list_libraries ();
  rs_real_functions[function] =
      find_next ((const char *) &names + offsets[function]) ?: (void *) fail_as_missing;
}

void
rs_real_init (void)
{
  if (libraries.last == NULL)
    list_libraries ();
  /* After a dlopen the list holds libraries that may go again. */
  for (int i = 0; i < RS_N_REAL_FUNCTIONS && !libraries.precedes_libc; i++)
    rs_real_resolve (i);
  /* By name, since a reference would keep the library from loading on an older libc. The program may have a
   * copy, which is then the one in use. */
  libraries.single_threaded =
      find_in (_r_debug.r_map, "__libc_single_threaded") ?: find_next ("__libc_single_threaded");
}

bool
rs_real_is_interposed (void)
{
  return libraries.precedes_libc;
}

bool
rs_real_has_had_threads (void)
{
  return libraries.single_threaded != NULL && !*libraries.single_threaded;
}
