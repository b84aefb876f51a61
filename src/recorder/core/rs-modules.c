/* dlopen is not wrapped, since it searches its caller's run path. So a module is listed at the next update,
 * which at the latest comes just before it is unloaded or the process ends. */
#include "recorder/core/rs-modules.h"

#include "recorder/core/rs-process.h"
#include "recorder/core/rs-real.h"
#include "recorder/protocol/rs-text.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/stat.h>

enum
{
  FIRST_CAPACITY = 64 << 10,
  MAX_PATH_RECORD = sizeof (RsModuleRecord) + 2 * RS_MAX_PATH + 16,
  STILL_LOADED = 1 << 30, /* Among a listed record's flags during an update. */
};

/* Copies of the records of all listed modules, back to back. The loader's lock guards them. */
static struct
{
  uint8_t *records;
  size_t size, capacity;
  unsigned long long n_loads, n_unloads;
  volatile bool updating;
} listed;

/* A signal handler that ends the process must not walk a list that dlclose is halfway through changing. */
static __thread int dlclose_depth;

#define FOR_EACH_LISTED(record)                                                                              \
  for (RsModuleRecord *record = (RsModuleRecord *) listed.records;                                           \
       (uint8_t *) record < listed.records + listed.size;                                                    \
       record = (RsModuleRecord *) ((uint8_t *) record + record->header.size))

static void
publish (const RsRecordHeader *record)
{
  rs_ring_writer_append (&rs_process.local->writer, record, record->size);
}

static void
read_build_id (RsModuleRecord *record, const uint8_t *notes, size_t size, size_t alignment)
{
  for (size_t offset = 0; offset + sizeof (Elf64_Nhdr) <= size;)
    {
      const Elf64_Nhdr *note = (const Elf64_Nhdr *) (notes + offset);
      size_t content = (offset + sizeof *note + note->n_namesz + alignment - 1) & -alignment;

      if (content + note->n_descsz > size)
        return;
      if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU"
          && note->n_descsz <= RS_MAX_BUILD_ID && rs_text_equal ((const char *) (note + 1), "GNU"))
        {
          record->build_id_length = note->n_descsz;
          rs_copy_unchecked (record->build_id, notes + content, note->n_descsz);
        }
      offset = (content + note->n_descsz + alignment - 1) & -alignment;
    }
}

static bool
is_mapped (const struct dl_phdr_info *module, const Elf64_Phdr *part)
{
  for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) && part->p_vaddr >= segment->p_vaddr
        && part->p_vaddr + part->p_memsz <= segment->p_vaddr + segment->p_memsz)
      return true;
  return false;
}

/* All that can be told without a system call. */
static RsModuleRecord
describe (const struct dl_phdr_info *module)
{
  RsModuleRecord record = { .header.type = RS_RECORD_MODULE, .start = UINT64_MAX, .bias = module->dlpi_addr };

  for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
       segment++)
    {
      uint64_t start = module->dlpi_addr + segment->p_vaddr;

      if (segment->p_type == PT_NOTE && is_mapped (module, segment))
        read_build_id (&record, (const uint8_t *) start, segment->p_memsz, segment->p_align == 8 ? 8 : 4);
      if (segment->p_type == PT_LOAD && start < record.start)
        {
          record.start = start & -(uint64_t) RS_PAGE_SIZE;
          record.file_offset = segment->p_offset & -(uint64_t) RS_PAGE_SIZE;
        }
      if (segment->p_type == PT_LOAD && start + segment->p_memsz > record.end)
        record.end = start + segment->p_memsz;
    }

  if (module->dlpi_name[0] == '\0')
    record.flags = RS_MODULE_EXECUTABLE;
  else if (record.start == getauxval (AT_SYSINFO_EHDR))
    record.flags = RS_MODULE_VDSO;
  return record;
}

static RsModuleRecord *
find_listed (const RsModuleRecord *wanted)
{
  FOR_EACH_LISTED (record)
  {
    uint32_t n_equal = 0;

    if (record->start != wanted->start || record->end != wanted->end)
      continue;
    while (n_equal < RS_MAX_BUILD_ID && record->build_id[n_equal] == wanted->build_id[n_equal])
      n_equal++;
    return n_equal == RS_MAX_BUILD_ID ? record : NULL;
  }
  return NULL;
}

static int
mark_if_listed (struct dl_phdr_info *module, size_t size, void *unused)
{
  RsModuleRecord described = describe (module);
  RsModuleRecord *record = find_listed (&described);

  if (record != NULL)
    record->flags |= STILL_LOADED;
  return 0;
}

static void
drop_unloaded (void)
{
  RsUnloadRecord unload = {
    .header = { sizeof unload, RS_RECORD_UNLOAD },
    .generation = rs_process.local->slot->generation + 1,
    .time_ns = rs_read_clock (CLOCK_MONOTONIC),
  };
  size_t kept = 0;

  RS_REAL (dl_iterate_phdr) (mark_if_listed, NULL);
  for (size_t offset = 0, size; offset < listed.size; offset += size)
    {
      RsModuleRecord *record = (RsModuleRecord *) (listed.records + offset);

      size = record->header.size;
      if (record->flags & STILL_LOADED)
        {
          record->flags &= ~STILL_LOADED;
          rs_copy_unchecked (listed.records + kept, record, size);
          kept += size;
        }
      else
        {
          unload.start = record->start;
          publish (&unload.header);
        }
    }
  listed.size = kept;
  rs_process.local->slot->generation = unload.generation;
}

/* The path that exec was given, if that is the executable's: an interpreter gets it as an argument instead.
 * The first look at /proc/self would cost a short process 5% of its time. */
static const char *
find_exec_path (void)
{
  const char *path = (const char *) getauxval (AT_EXECFN);

  if (rs_process.started || path == NULL || path[0] != '/' || rs_text_after (path, "/proc/") != NULL
      || rs_text_after (path, "/dev/") != NULL || getauxval (AT_BASE) == 0)
    return NULL;
  for (char **argument = rs_process.arguments; *argument != NULL; argument++)
    if (argument != rs_process.arguments && rs_text_equal (*argument, path))
      return NULL;
  return path;
}

static size_t
find_path (const struct dl_phdr_info *module, const RsModuleRecord *record, char *path)
{
  uint32_t flags = record->flags;
  /* Only the build id can show that the path still leads to the same file. */
  const char *exec_path =
      (flags & RS_MODULE_EXECUTABLE) && record->build_id_length > 0 ? find_exec_path () : NULL;
  long length = 0;

  if (exec_path != NULL)
    return rs_text_append_bounded (path, exec_path, RS_MAX_PATH) - path;
  if (flags & RS_MODULE_EXECUTABLE)
    length = rs_path_syscall (readlink, "/proc/self/exe", path, RS_MAX_PATH);
  else if (module->dlpi_name[0] != '/' && !(flags & RS_MODULE_VDSO)
           && (length = rs_syscall (SYS_getcwd, path, RS_MAX_PATH)) > 0)
    path[length - 1] = '/';
  return rs_text_append_bounded (path + (length > 0 ? length : 0), module->dlpi_name, RS_MAX_PATH) - path;
}

static int
list_if_new (struct dl_phdr_info *module, size_t size, void *unused)
{
  RsModuleRecord described = describe (module);
  RsModuleRecord *record;
  struct stat status = { 0 };

  if (described.end == 0 || find_listed (&described) != NULL
      || !rs_grow_memory (&listed.records, &listed.capacity, listed.size + MAX_PATH_RECORD, FIRST_CAPACITY))
    return 0;
  record = (RsModuleRecord *) (listed.records + listed.size);
  *record = described;
  record->generation = rs_process.local->slot->generation;
  record->path_length = find_path (module, record, (char *) (record + 1));
  record->header.size = rs_align8 (sizeof *record + record->path_length);
  if (record->build_id_length == 0 && rs_syscall (SYS_newfstatat, AT_FDCWD, record + 1, &status, 0) == 0)
    {
      record->device = status.st_dev;
      record->inode = status.st_ino;
    }
  listed.size += record->header.size;
  publish (&record->header);
  return 0;
}

/* Called for the first module only, to do the whole update under the loader's lock, which is recursive. A
 * lock of our own could be taken in either order with that one. */
static int
update_locked (struct dl_phdr_info *module, size_t size, void *unused)
{
  if (listed.updating)
    return 1;
  listed.updating = true;
  if (module->dlpi_subs != listed.n_unloads)
    drop_unloaded ();
  if (module->dlpi_adds != listed.n_loads)
    RS_REAL (dl_iterate_phdr) (list_if_new, NULL);
  listed.n_loads = module->dlpi_adds;
  listed.n_unloads = module->dlpi_subs;
  listed.updating = false;
  return 1;
}

void
rs_modules_update (void)
{
  if (rs_process_has_slot ())
    RS_REAL (dl_iterate_phdr) (update_locked, NULL);
}

void
rs_modules_update_if_safe (void)
{
  if (!rs_process.loader_lock_unsafe && dlclose_depth == 0 && !rs_process_check_confined ())
    rs_modules_update ();
}

void
rs_modules_list_inherited (void)
{
  if (listed.updating)
    listed = (__typeof__ (listed)){ 0 };
  FOR_EACH_LISTED (record)
  {
    record->generation = 0;
    publish (&record->header);
  }
}

RS_EXPORT int
dlclose (void *handle)
{
  int result;

  rs_modules_update_if_safe ();
  dlclose_depth++;
  result = RS_REAL (dlclose) (handle);
  dlclose_depth--;
  rs_modules_update_if_safe ();
  return result;
}
