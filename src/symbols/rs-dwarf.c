#include "symbols/rs-dwarf.h"

#include "model/base/rs-parallel.h"
#include "symbols/rs-dwarf-reader.h"

#define LEAST_ADDRESSES_PER_WORKER 100

typedef struct
{
  const RsElf *elf; /* What libdw is given. */
  RsElf *unpacked;
} DebugFile;

struct RsDwarf
{
  DebugFile main;
  DebugFile shared;
  RsDwarfPackage *package;
  RsCodeExtents units;
  RsDwarfReader *readers[RS_MAX_WORKERS]; /* All but the first only prefetch. */
  GHashTable *prefetched;                 /* An address, to a GArray of RsSourceFrame. */
};

static DebugFile
open_debug_file (const RsElf *elf)
{
  static const char *const needed[] = {
    ".debug_info",        ".debug_abbrev", ".debug_line",   ".debug_line_str", ".debug_str",
    ".debug_str_offsets", ".debug_addr",   ".debug_ranges", ".debug_rnglists", NULL
  };
  RsElf *unpacked;

  if (rs_elf_find_section (elf, ".debug_info") != NULL && !rs_elf_is_compressed (elf))
    return (DebugFile){ elf };
  unpacked = rs_elf_unpack (elf, needed);
  return (DebugFile){ unpacked, unpacked };
}

static gboolean
ensure_reader (RsDwarf *self, guint index)
{
  if (self->readers[index] == NULL && self->main.elf != NULL)
    self->readers[index] = rs_dwarf_reader_new (self->main.elf, self->shared.elf, self->package);
  return self->readers[index] != NULL;
}

RsDwarf *
rs_dwarf_new (const RsElf *elf, const RsElf *shared, RsElf *package)
{
  RsDwarf *self = g_new0 (RsDwarf, 1);

  self->prefetched = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  self->main = open_debug_file (elf);
  if (shared != NULL)
    self->shared = open_debug_file (shared);
  if (package != NULL)
    self->package = rs_dwarf_package_new (package, self->main.elf);
  if (ensure_reader (self, 0))
    self->units = rs_dwarf_reader_list_units (self->readers[0]);
  else
    g_clear_pointer (&self, rs_dwarf_free);
  return self;
}

void
rs_dwarf_free (RsDwarf *self)
{
  for (guint i = 0; i < RS_MAX_WORKERS; i++)
    g_clear_pointer (&self->readers[i], rs_dwarf_reader_free);
  g_clear_pointer (&self->package, rs_dwarf_package_free);
  g_hash_table_unref (self->prefetched);
  rs_extents_clear (&self->units);
  g_clear_pointer (&self->main.unpacked, rs_elf_free);
  g_clear_pointer (&self->shared.unpacked, rs_elf_free);
  g_free (self);
}

gboolean
rs_dwarf_find_function (RsDwarf *self, guint64 address, Dwarf_Die *out_function)
{
  const RsCodeExtent *unit = rs_extents_find (&self->units, address);

  return unit != NULL && rs_dwarf_reader_find_function (self->readers[0], unit->value, address, out_function);
}

void
rs_dwarf_describe (RsDwarf *self, guint64 address, GArray *frames)
{
  const GArray *known = g_hash_table_lookup (self->prefetched, GSIZE_TO_POINTER (address));
  const RsCodeExtent *unit = known == NULL ? rs_extents_find (&self->units, address) : NULL;

  if (known != NULL)
    g_array_append_vals (frames, known->data, known->len);
  else if (unit != NULL)
    rs_dwarf_reader_describe (self->readers[0], unit->value, address, frames);
}

void
rs_dwarf_describe_function (RsDwarf *self, RsDwarfPlace *places, gsize n_places, GArray *scopes)
{
  const RsCodeExtent *unit = rs_extents_find (&self->units, places->address);

  if (unit != NULL)
    rs_dwarf_reader_describe_function (self->readers[0], unit->value, places, n_places, scopes);
}

char *
rs_source_frame_dup_path (const RsSourceFrame *self)
{
  if (self->file == NULL || self->directory == NULL || self->directory[0] != '/')
    return g_strdup (self->file);
  return g_canonicalize_filename (self->file, self->directory);
}

typedef struct
{
  RsDwarf *dwarf;
  GCancellable *cancellable;
  RsCodeExtents places; /* Each starts at its unit's offset; the value is the address. */
  GArray **results;
  GMutex lock;
  gsize next;
} Prefetch;

/* Hands out a unit's places together, so that one reader indexes it. Returns where they end. */
static gsize
take_unit (Prefetch *job, gsize *out_first)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&job->lock);
  const RsCodeExtent *places = job->places.items;

  for (*out_first = job->next;
       job->next < job->places.length && places[job->next].start == places[*out_first].start;)
    job->next++;
  return job->next;
}

static void
prefetch_units (guint worker, gpointer data)
{
  Prefetch *job = data;

  for (gsize i, end; (end = take_unit (job, &i)) > i && !g_cancellable_is_cancelled (job->cancellable);)
    for (; i < end; i++)
      rs_dwarf_reader_describe (job->dwarf->readers[worker], job->places.items[i].start,
                                job->places.items[i].value,
                                job->results[i] = g_array_new (FALSE, FALSE, sizeof (RsSourceFrame)));
}

void
rs_dwarf_prefetch (RsDwarf *self, const guint64 *addresses, gsize n_addresses, GCancellable *cancellable)
{
  g_autofree GArray **results = g_new0 (GArray *, n_addresses);
  Prefetch job = { self, cancellable, .results = results };
  guint n_workers = 1;

  while (n_workers < rs_count_workers (n_addresses, LEAST_ADDRESSES_PER_WORKER)
         && ensure_reader (self, n_workers))
    n_workers++;
  for (gsize i = 0; i < n_addresses; i++)
    {
      const RsCodeExtent *unit = rs_extents_find (&self->units, addresses[i]);

      if (unit != NULL)
        rs_extents_add (&job.places, unit->value, 0, addresses[i]);
    }
  rs_extents_sort (&job.places);
  g_mutex_init (&job.lock);
  rs_parallel_for (n_workers, prefetch_units, &job);
  g_mutex_clear (&job.lock);

  for (gsize i = 0; i < job.places.length; i++)
    if (results[i] != NULL)
      g_hash_table_insert (self->prefetched, GSIZE_TO_POINTER (job.places.items[i].value), results[i]);
  rs_extents_clear (&job.places);
}
