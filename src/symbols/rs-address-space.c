#include "symbols/rs-address-space.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "symbols/rs-file-map.h"
#include "symbols/rs-moved-text.h"

/* Linkers align segments to at most a huge page, and leave no larger gaps between them. */
#define MAX_SEGMENT_GAP (4 << 20)
#define LEAST_PAGE_SIZE 4096

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 bias;
  RsModule *module;
  guint64
      file_origin; /* Where byte 0 of the file would lie; with the inode, it tells a mapping seen again. */
  guint64 inode;
  gboolean is_from_loader;
  gint64 from_ns;
  gint64 until_ns;
} Region;

struct RsAddressSpace
{
  RsModuleCache *modules;
  pid_t pid;
  gint64 created_us; /* Since 1970. */
  GArray *current;   /* Region, by address, without overlaps. */
  GArray *replaced;  /* Region */
  guint last_hit;
  gboolean is_jvm;
  RsJitMap *jit_map;
  RsModuleMappedFunc on_mapped;
  gpointer on_mapped_data;
};

RsAddressSpace *
rs_address_space_new (RsModuleCache *modules, pid_t pid)
{
  RsAddressSpace *self = g_new0 (RsAddressSpace, 1);

  self->modules = modules;
  self->pid = pid;
  self->created_us = g_get_real_time ();
  self->current = g_array_new (FALSE, FALSE, sizeof (Region));
  self->replaced = g_array_new (FALSE, FALSE, sizeof (Region));
  return self;
}

void
rs_address_space_free (RsAddressSpace *self)
{
  g_array_unref (self->current);
  g_array_unref (self->replaced);
  g_clear_pointer (&self->jit_map, rs_jit_map_unref);
  g_free (self);
}

void
rs_address_space_watch (RsAddressSpace *self, RsModuleMappedFunc func, gpointer user_data)
{
  self->on_mapped = func;
  self->on_mapped_data = user_data;
}

RsJitMap *
rs_address_space_get_jit_map (RsAddressSpace *self)
{
  if (self->jit_map == NULL)
    self->jit_map = rs_jit_map_new (self->pid, self->created_us);
  return self->jit_map;
}

gboolean
rs_address_space_is_jvm (const RsAddressSpace *self)
{
  return self->is_jvm;
}

static gboolean
has_inode (int fd, guint64 inode, gboolean deleted)
{
  struct stat status;
  struct statfs system;

  if (fstat (fd, &status) == 0 && (inode == 0 ? !deleted : status.st_ino == inode))
    return TRUE;
  /* On overlayfs, a mapping may show the inode of the layer below. */
  return !deleted && fstatfs (fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* The file that a mapping was made from. */
typedef struct
{
  const char *path;
  guint64 inode;
  const char *build_id;
} Wanted;

static RsModule *
check_build_id (RsModule *module, const Wanted *wanted)
{
  return module != NULL
                 && (wanted->build_id[0] == '\0'
                     || g_str_equal (rs_module_get_build_id (module), wanted->build_id))
             ? module
             : NULL;
}

/* Takes @source. */
static RsModule *
open_as (RsAddressSpace *self, char *source, const Wanted *wanted, gboolean deleted)
{
  int fd = rs_open_regular_file (source);
  RsModule *module = NULL;

  g_free (source);
  if (fd < 0)
    return NULL;
  if (has_inode (fd, wanted->inode, deleted))
    module = rs_module_cache_open_fd (self->modules, fd, wanted->path);
  close (fd);
  return check_build_id (module, wanted);
}

static RsModule *
open_program (RsAddressSpace *self, const Wanted *wanted)
{
  g_autofree char *link = g_strdup_printf ("/proc/%d/exe", self->pid);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *deleted_path = g_strconcat (wanted->path, RS_DELETED_SUFFIX, NULL);

  if (g_strcmp0 (target, wanted->path) != 0 && g_strcmp0 (target, deleted_path) != 0)
    return NULL;
  return open_as (self, g_steal_pointer (&link), wanted, FALSE);
}

static RsModule *
open_module (RsAddressSpace *self, const RsMapping *mapping)
{
  gboolean deleted = g_str_has_suffix (mapping->path, RS_DELETED_SUFFIX);
  g_autofree char *path =
      g_strndup (mapping->path, strlen (mapping->path) - (deleted ? strlen (RS_DELETED_SUFFIX) : 0));
  g_autofree char *build_id = rs_format_build_id (mapping->build_id);
  Wanted wanted = { path, mapping->inode, build_id };
  /* A build id proves it to be a file that is open already, as libc is for all but the first process. */
  RsModule *module =
      build_id[0] != '\0' ? check_build_id (rs_module_cache_recall (self->modules, path, 0), &wanted) : NULL;

  /* The process may see other mounts than we do. */
  if (module == NULL)
    module = open_as (self, g_strdup_printf ("/proc/%d/root%s", self->pid, path), &wanted, deleted);
  if (module == NULL)
    module = open_as (self, g_strdup (path), &wanted, deleted);
  if (module == NULL)
    module = open_program (self, &wanted);
  if (module == NULL)
    module = open_as (self,
                      g_strdup_printf ("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                                       self->pid, mapping->start, mapping->end),
                      &wanted, FALSE);
  return module != NULL
             ? module
             : check_build_id (rs_module_cache_recall (self->modules, path, mapping->inode), &wanted);
}

/* The load bias, if @mapping is of @segment. */
static gboolean
match_segment (const Elf64_Phdr *segment, const RsMapping *mapping, guint64 *out_bias)
{
  *out_bias = mapping->start - mapping->file_offset + segment->p_offset - segment->p_vaddr;
  return segment->p_type == PT_LOAD
         && segment->p_offset < mapping->file_offset + (mapping->end - mapping->start)
         && mapping->file_offset < segment->p_offset + segment->p_filesz;
}

/* Segments may share a page of the file, so only executable ones count. */
static gboolean
find_bias (const RsElf *elf, const RsMapping *mapping, guint64 *out_bias)
{
  *out_bias = mapping->bias;
  if (mapping->has_bias)
    return TRUE;
  for (gsize i = 0; i < elf->n_segments; i++)
    if ((elf->segments[i].p_flags & PF_X) && match_segment (&elf->segments[i], mapping, out_bias))
      return TRUE;
  return FALSE;
}

static Region
make_region (RsAddressSpace *self, const RsMapping *mapping, gint64 time_ns)
{
  Region region = { mapping->start,
                    mapping->end,
                    .file_origin = mapping->start - mapping->file_offset,
                    .inode = mapping->inode,
                    .is_from_loader = mapping->has_bias,
                    .from_ns = time_ns,
                    .until_ns = G_MAXINT64 };
  const char *path = mapping->path != NULL ? mapping->path : "";

  if (g_str_equal (path, "[vdso]"))
    region.module = rs_module_cache_get_vdso (self->modules);
  else if (g_pattern_match_simple ("/*/jit-*.dump", path) || g_pattern_match_simple ("/jit-*.dump", path))
    rs_jit_map_set_dump (rs_address_space_get_jit_map (self), path);
  else if (path[0] == '/' && path[1] != '/') /* perf calls anonymous memory "//anon". */
    region.module = open_module (self, mapping);

  if (region.module == NULL || !find_bias (rs_module_get_elf (region.module), mapping, &region.bias))
    {
      region.module = NULL;
      region.bias = 0;
    }
  self->is_jvm |= region.module != NULL && g_str_equal (rs_module_get_name (region.module), "libjvm.so");
  return region;
}

/* The first current region that ends after @address, or their number. */
static guint
search (const RsAddressSpace *self, guint64 address)
{
  guint low = 0, high = self->current->len;

  while (low < high)
    {
      guint middle = low + (high - low) / 2;

      if (g_array_index (self->current, Region, middle).end <= address)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

static const Region *
get_overlap (const RsAddressSpace *self, guint index, guint64 end)
{
  const Region *region = index < self->current->len ? &g_array_index (self->current, Region, index) : NULL;

  return region != NULL && region->start < end ? region : NULL;
}

/* Cuts the addresses of @region out of the current regions, and returns the index that it should get. */
static guint
make_room (RsAddressSpace *self, Region *region)
{
  guint index = search (self, region->start);
  gint64 time_ns = region->from_ns;

  while (get_overlap (self, index, region->end) != NULL)
    {
      Region old = g_array_index (self->current, Region, index);
      Region before = old, after = old;

      g_array_remove_index (self->current, index);
      before.end = old.start = MAX (old.start, region->start);
      after.start = old.end = MIN (old.end, region->end);
      old.until_ns = time_ns;
      if (old.module != region->module || old.bias != region->bias)
        g_array_append_val (self->replaced, old);
      else
        region->from_ns = MIN (region->from_ns, old.from_ns);

      if (after.start < after.end)
        g_array_insert_val (self->current, index, after);
      if (before.start < before.end)
        g_array_insert_val (self->current, index++, before);
    }
  return index;
}

/* ---- Text that was moved to anonymous memory ---- */

static gboolean
claim_moved_text (const RsAddressSpace *self, Region *region, RsModule *module, guint64 bias)
{
  if (module == NULL
      || !rs_is_moved_text (self->pid, region->start, region->end, rs_module_get_elf (module), bias))
    return FALSE;
  region->module = module;
  region->bias = bias;
  return TRUE;
}

/* By the code that @region replaces or continues. */
static gboolean
claim_by_known_code (const RsAddressSpace *self, Region *region)
{
  const Region *known;

  for (guint i = search (self, region->start - 1); (known = get_overlap (self, i, region->end)) != NULL; i++)
    if (claim_moved_text (self, region, known->module, known->bias))
      return TRUE;
  return FALSE;
}

/* If all of a module's text has moved, only the mappings of its other segments tell of it. */
static gboolean
claim_by_neighbour (RsAddressSpace *self, Region *region, const RsMapping *neighbour)
{
  guint64 gap =
      neighbour->start < region->start ? region->start - neighbour->end : neighbour->start - region->end;
  RsModule *module = neighbour->inode != 0 && gap <= MAX_SEGMENT_GAP ? open_module (self, neighbour) : NULL;
  guint64 bias;

  for (gsize i = 0; module != NULL && i < rs_module_get_elf (module)->n_segments; i++)
    if (match_segment (&rs_module_get_elf (module)->segments[i], neighbour, &bias)
        && claim_moved_text (self, region, module, bias))
      return TRUE;
  /* Where segments are aligned for larger pages, the loader leaves the file mapped in the gap between them.
   */
  return module != NULL
         && claim_moved_text (self, region, module,
                              neighbour->start - neighbour->file_offset - rs_module_get_elf (module)->base);
}

/* ---- Mapping ---- */

static void
insert (RsAddressSpace *self, Region region)
{
  guint index = make_room (self, &region);

  g_array_insert_val (self->current, index, region);
}

/* The kernel leaves the gaps between the segments of a program and of its loader free. Where those are
 * aligned for larger pages than are in use, as on ARM64, other code comes to lie there: the vDSO, for one. */
static void
insert_around_gaps (RsAddressSpace *self, Region rest)
{
  const RsElf *elf = rs_module_get_elf (rest.module);
  Region part = rest;

  part.end = part.start;
  for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + elf->n_segments; segment++)
    {
      guint64 start = rest.bias + segment->p_vaddr;

      if (segment->p_type != PT_LOAD || start < part.end || start >= rest.end)
        continue;
      if (part.end > part.start && start - part.end >= LEAST_PAGE_SIZE)
        {
          insert (self, part);
          part.start = rest.start = MAX (start - start % LEAST_PAGE_SIZE, part.end);
        }
      part.end = start + MIN (segment->p_memsz, rest.end - start);
    }
  insert (self, rest);
}

/* @before and @after are the private mappings next to @mapping; all zeros if they are not known. */
static void
map_between (RsAddressSpace *self, const RsMapping *mapping, const RsMapping *before, const RsMapping *after,
             gint64 time_ns)
{
  const Region *newer;
  Region region;

  if (mapping->start >= mapping->end)
    return;
  region = make_region (self, mapping, time_ns);
  if (region.module == NULL && !region.is_from_loader && !claim_by_known_code (self, &region)
      && !claim_by_neighbour (self, &region, before))
    claim_by_neighbour (self, &region, after);
  newer = get_overlap (self, search (self, region.start), region.end);
  if (newer != NULL && newer->from_ns > time_ns && newer->module != region.module)
    {
      region.until_ns = newer->from_ns;
      g_array_append_val (self->replaced, region);
      return;
    }
  if (region.module != NULL && region.is_from_loader)
    insert_around_gaps (self, region);
  else
    insert (self, region);
  if (region.module != NULL && self->on_mapped != NULL)
    self->on_mapped (region.module, region.bias, self->on_mapped_data);
}

void
rs_address_space_map (RsAddressSpace *self, const RsMapping *mapping, gint64 time_ns)
{
  map_between (self, mapping, &(RsMapping){ 0 }, &(RsMapping){ 0 }, time_ns);
}

void
rs_address_space_unmap (RsAddressSpace *self, guint64 start, guint64 end, gint64 time_ns)
{
  /* No region has this bias, so all that lies there counts as replaced. */
  if (start < end)
    make_room (self, &(Region){ start, end, .bias = G_MAXUINT64, .from_ns = time_ns });
}

static gboolean
is_mapped (const RsAddressSpace *self, const RsMapping *mapping)
{
  const Region *region = get_overlap (self, search (self, mapping->start), mapping->start + 1);

  if (region != NULL && region->is_from_loader)
    return region->module != NULL
           && (mapping->inode == 0 || mapping->inode == rs_module_get_inode (region->module));
  return region != NULL && region->end >= mapping->end && region->inode == mapping->inode
         && (mapping->inode == 0 ? region->start == mapping->start
                                 : region->file_origin == mapping->start - mapping->file_offset);
}

/* "start-end perms offset major:minor inode   path", if perms has the letter @required. Only a newline is
 * escaped in the path, and that is undone in place. */
static gboolean
parse_line (char *line, char required, RsMapping *out_mapping)
{
  RsMapping mapping = { 0 };
  char *rest;

  if (line == NULL)
    return FALSE;
  mapping.start = g_ascii_strtoull (line, &rest, 16);
  if (*rest != '-')
    return FALSE;
  mapping.end = g_ascii_strtoull (rest + 1, &rest, 16);
  if (strnlen (rest, 6) < 6 || memchr (rest, required, 5) == NULL)
    return FALSE;
  mapping.file_offset = g_ascii_strtoull (rest + 6, &rest, 16);
  rest = *rest == ' ' ? strchr (rest + 1, ' ') : NULL;
  if (rest == NULL)
    return FALSE;
  mapping.inode = g_ascii_strtoull (rest, &rest, 10);
  mapping.path = rest + strspn (rest, " ");
  while ((rest = strstr (rest, "\\012")) != NULL)
    {
      *rest = '\n';
      memmove (rest + 1, rest + 4, strlen (rest + 4) + 1);
    }
  *out_mapping = mapping;
  return TRUE;
}

void
rs_address_space_parse_maps (RsAddressSpace *self, const char *text, gsize length, gint64 time_ns)
{
  g_autofree char *copy = g_strndup (text, length);
  char *rest = copy, *previous = NULL, *next;

  for (char *line = strsep (&rest, "\n"); line != NULL; previous = line, line = next)
    {
      RsMapping mapping, before = { 0 }, after = { 0 };

      next = strsep (&rest, "\n");
      if (!parse_line (line, 'x', &mapping) || is_mapped (self, &mapping))
        continue;
      parse_line (previous, 'p', &before);
      parse_line (next, 'p', &after);
      map_between (self, &mapping, &before, &after, time_ns);
    }
}

void
rs_address_space_forget (RsAddressSpace *self, gint64 time_ns)
{
  for (guint i = self->replaced->len; i-- > 0;)
    if (g_array_index (self->replaced, Region, i).until_ns < time_ns)
      g_array_remove_index_fast (self->replaced, i);
}

void
rs_address_space_list_modules (const RsAddressSpace *self, GHashTable *modules)
{
  for (guint i = 0; i < self->current->len; i++)
    g_hash_table_add (modules, g_array_index (self->current, Region, i).module);
  for (guint i = 0; i < self->replaced->len; i++)
    g_hash_table_add (modules, g_array_index (self->replaced, Region, i).module);
}

static gboolean
holds (const Region *region, guint64 address)
{
  return address - region->start < region->end - region->start;
}

/* The newest region that came by @time_ns; failing that, the oldest. */
static const Region *
search_past (const RsAddressSpace *self, const Region *best, guint64 address, gint64 time_ns)
{
  for (guint i = 0; i < self->replaced->len; i++)
    {
      const Region *region = &g_array_index (self->replaced, Region, i);

      if (holds (region, address) && region->until_ns > time_ns
          && (best == NULL
              || (best->from_ns > time_ns ? region->from_ns < best->from_ns
                                          : region->from_ns <= time_ns && region->from_ns >= best->from_ns)))
        best = region;
    }
  return best;
}

gboolean
rs_address_space_locate (RsAddressSpace *self, guint64 address, gint64 time_ns, RsLocation *out_location)
{
  const Region *region = get_overlap (self, self->last_hit, G_MAXUINT64);

  if (region == NULL || !holds (region, address))
    {
      self->last_hit = search (self, address);
      region = get_overlap (self, self->last_hit, address + 1);
    }
  if (G_UNLIKELY (region == NULL || region->from_ns > time_ns))
    region = search_past (self, region, address, time_ns);
  *out_location =
      region != NULL ? (RsLocation){ region->module, address - region->bias } : (RsLocation){ NULL, address };
  return region != NULL;
}

pid_t
rs_address_space_get_pid (const RsAddressSpace *self)
{
  return self->pid;
}
