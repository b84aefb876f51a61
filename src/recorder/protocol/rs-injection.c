#include "recorder/protocol/rs-injection.h"

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-session.h"
#include "recorder/protocol/rs-text.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The loader obeys the last LD_PRELOAD, so the program's own entry can stay where it is. */
#define PRELOAD_PREFIX "LD_PRELOAD="
#define SESSION_PREFIX "RINGSIDE_SESSION="

enum
{
  MAX_SCRIPT_DEPTH = 4,
  SCRIPT_LINE_SIZE = 256,
  MAX_SEGMENTS = 24,
  MAX_LIBRARIES = 64,
};

static const char *const sanitizers[] = { "libasan.so", "libtsan.so", "liblsan.so", "libclang_rt.", NULL };

static bool
read_at (int fd, void *buffer, size_t size, uint64_t offset)
{
  return rs_syscall (SYS_pread64, fd, buffer, size, offset) == (long) size;
}

static bool
read_text_at (int fd, char *buffer, size_t size, uint64_t offset)
{
  long length = rs_syscall (SYS_pread64, fd, buffer, size - 1, offset);

  buffer[length > 0 ? length : 0] = '\0';
  return length > 0;
}

static uint64_t
address_to_offset (const Elf64_Phdr *segments, int n_segments, uint64_t address)
{
  for (int i = 0; i < n_segments; i++)
    if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
      return address - segments[i].p_vaddr + segments[i].p_offset;
  return 0;
}

static bool
begins_with_any (const char *name, const char *const *prefixes)
{
  for (; *prefixes != NULL; prefixes++)
    if (rs_text_after (name, *prefixes))
      return true;
  return false;
}

static void
note_library (RsInjection *self, const char *name, bool is_first)
{
  static const char *const glib_users[] = { "libglib-2.0.", "libgobject-2.0.", "libgio-2.0.",
                                            "libgtk-",      "libadwaita-",     NULL };

  if (is_first && begins_with_any (name, sanitizers))
    rs_text_append (self->first_library, name);
  self->links_glib |= begins_with_any (name, glib_users);
}

static void
read_libraries (RsInjection *self, int fd, const Elf64_Phdr *segments, int n_segments,
                const Elf64_Phdr *dynamic)
{
  uint32_t needed[MAX_LIBRARIES];
  char name[sizeof self->first_library];
  Elf64_Dyn entries[32];
  uint64_t strings = 0;
  int n_needed = 0;

  /* Linkers put the libraries first. */
  for (uint64_t done = 0; done < dynamic->p_filesz && strings == 0; done += sizeof entries)
    {
      long size = rs_syscall (SYS_pread64, fd, entries, sizeof entries, dynamic->p_offset + done);

      if (size <= 0)
        return;
      for (size_t i = 0; i < size / sizeof *entries && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == DT_NEEDED && n_needed < MAX_LIBRARIES)
          needed[n_needed++] = entries[i].d_un.d_val;
        else if (entries[i].d_tag == DT_STRTAB)
          strings = address_to_offset (segments, n_segments, entries[i].d_un.d_ptr);
    }
  for (int i = 0;
       i < n_needed && !self->links_glib && read_text_at (fd, name, sizeof name, strings + needed[i]); i++)
    note_library (self, name, i == 0);
}

static RsObstacle
check_loader (const char *path)
{
  if (rs_text_equal (path, RS_LOADER_PATH))
    return RS_OBSTACLE_NONE;
  return rs_text_after (rs_text_get_file_name (path), "ld-musl-") ? RS_OBSTACLE_MUSL
                                                                  : RS_OBSTACLE_OTHER_LOADER;
}

static RsObstacle
plan_for_elf (RsInjection *self, int fd, const Elf64_Ehdr *header)
{
  Elf64_Phdr segments[MAX_SEGMENTS];
  int n_segments = header->e_phnum < MAX_SEGMENTS ? header->e_phnum : MAX_SEGMENTS;
  RsObstacle obstacle = RS_OBSTACLE_STATIC;
  char loader[SCRIPT_LINE_SIZE];

  if (header->e_ident[EI_CLASS] != ELFCLASS64)
    return RS_OBSTACLE_32_BITS;
  if (header->e_machine != RS_ELF_MACHINE)
    return RS_OBSTACLE_OTHER_MACHINE;
  if (!read_at (fd, segments, n_segments * sizeof *segments, header->e_phoff))
    return RS_OBSTACLE_UNREADABLE_PROGRAM;

  for (int i = 0; i < n_segments; i++)
    if (segments[i].p_type == PT_INTERP && read_text_at (fd, loader, sizeof loader, segments[i].p_offset))
      obstacle = check_loader (loader);
    else if (segments[i].p_type == PT_DYNAMIC)
      read_libraries (self, fd, segments, n_segments, &segments[i]);
  return obstacle;
}

static bool
gains_privileges (int fd, const struct stat *status)
{
  return ((status->st_mode & S_ISUID) && status->st_uid != rs_syscall (SYS_getuid))
         || ((status->st_mode & S_ISGID) && status->st_gid != rs_syscall (SYS_getgid))
         || rs_syscall (SYS_fgetxattr, fd, "security.capability") > 0;
}

static int
open_program (int directory_fd, const char *path, struct stat *out_status)
{
  char own_path[48];

  /* Opening a device or a FIFO could have effects, and the descriptor may be O_PATH. */
  if (rs_syscall (SYS_newfstatat, directory_fd, path, out_status, AT_EMPTY_PATH) < 0
      || !S_ISREG (out_status->st_mode))
    return -1;
  if (path[0] == '\0')
    {
      rs_text_append_number (rs_text_append (own_path, "/proc/self/fd/"), directory_fd);
      path = own_path;
    }
  return rs_syscall (SYS_openat, directory_fd, path, O_RDONLY | O_CLOEXEC);
}

/* Cuts the interpreter's path out of a #! line. */
static const char *
find_interpreter (char *line)
{
  char *start = line + 2, *end;

  while (*start == ' ' || *start == '\t')
    start++;
  for (end = start; *end != '\0' && *end != ' ' && *end != '\t' && *end != '\n'; end++)
    ;
  *end = '\0';
  return start;
}

/* A security module may refuse what access () allows. */
static bool
can_open (const char *path)
{
  long fd = rs_syscall (SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);

  if (fd >= 0)
    rs_syscall (SYS_close, fd);
  return fd >= 0;
}

/* The loader complains aloud about a library that it cannot open, as after chroot, and ignores it in a
 * process whose real and effective ids differ. */
static RsObstacle
check_process (const RsSession *session)
{
  RsObstacle obstacle = rs_session_check_reach (session);

  if (obstacle != RS_OBSTACLE_NONE)
    return obstacle;
  if (rs_syscall (SYS_geteuid) != rs_syscall (SYS_getuid)
      || rs_syscall (SYS_getegid) != rs_syscall (SYS_getgid))
    return RS_OBSTACLE_SET_ID;
  if (rs_session_get_max_pool_size () < RS_MIN_ADDRESS_SPACE / RS_ADDRESS_SPACE_SHARE)
    return RS_OBSTACLE_ADDRESS_SPACE;
  return can_open (session->library_path) ? RS_OBSTACLE_NONE : RS_OBSTACLE_UNREADABLE_LIBRARY;
}

void
rs_injection_plan (RsInjection *self, const RsSession *session, int directory_fd, const char *path)
{
  union
  {
    char line[SCRIPT_LINE_SIZE];
    Elf64_Ehdr elf;
  } start;

  self->possible = self->links_glib = false;
  self->obstacle = RS_OBSTACLE_UNREADABLE_PROGRAM;
  self->first_library[0] = '\0';
  for (int depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++)
    {
      struct stat status;
      int fd = open_program (directory_fd, path, &status);

      if (fd < 0)
        return;
      read_text_at (fd, start.line, sizeof start.line, 0);
      if (rs_text_after (start.line, ELFMAG) && status.st_size >= (off_t) sizeof start.elf)
        self->obstacle = gains_privileges (fd, &status)
                             ? RS_OBSTACLE_SET_ID
                             : plan_for_elf (self, fd, &start.elf) ?: check_process (session);
      self->possible = self->obstacle == RS_OBSTACLE_NONE;
      rs_syscall (SYS_close, fd);

      if (!rs_text_after (start.line, "#!"))
        return;
      path = find_interpreter (start.line);
      directory_fd = AT_FDCWD;
    }
}

static size_t
count_entries (char *const *environment, const char **out_preload)
{
  size_t n = 0;

  *out_preload = "";
  for (; environment != NULL && environment[n] != NULL; n++)
    if (rs_text_after (environment[n], PRELOAD_PREFIX))
      *out_preload = rs_text_after (environment[n], PRELOAD_PREFIX);
  return n;
}

size_t
rs_injection_size (char *const *environment)
{
  const char *preload;
  size_t n = count_entries (environment, &preload);

  return (n + 3) * sizeof (char *) + rs_text_length (preload) + sizeof (RsInjection) + 3 * RS_MAX_LIBRARY_PATH
         + 128;
}

static bool
names_sanitizer (const char *preload)
{
  while (*preload != '\0' && !begins_with_any (preload, sanitizers))
    preload++;
  return *preload != '\0';
}

static char *
append_library (char *text, const char *path, bool is_optional)
{
  if (path[0] == '\0' || (is_optional && !can_open (path)))
    return text;
  return rs_text_append_bounded (rs_text_append (text, ":"), path, RS_MAX_LIBRARY_PATH);
}

char **
rs_injection_build (const RsInjection *self, const RsSession *session, uint64_t task,
                    char *const *environment, void *buffer)
{
  const char *preload;
  size_t n = count_entries (environment, &preload);
  char **entries = buffer;
  char *text = (char *) (entries + n + 3);

  for (size_t i = 0; i < n; i++)
    entries[i] = environment[i];

  entries[n] = text;
  text = rs_text_append (text, PRELOAD_PREFIX);
  /* Before any allocator that the user preloads. A sanitizer has the allocator to itself. */
  if (self->first_library[0] == '\0' && !names_sanitizer (preload))
    text = append_library (text, session->allocations_path, true);
  text = rs_text_append (rs_text_append (text, ":"), preload);
  text = append_library (text, self->first_library, false);
  text = append_library (text, session->library_path, false);
  if (self->links_glib)
    text = append_library (text, session->glib_path, true);
  text++;

  entries[n + 1] = text;
  text = rs_text_append_number (rs_text_append (text, SESSION_PREFIX), (uint32_t) session->id);
  text = rs_text_append_number (rs_text_append (text, ","), task);
  rs_text_append_number (rs_text_append (text, ","), (uint32_t) self->creator_pid);

  entries[n + 2] = NULL;
  return entries;
}

bool
rs_injection_is_present (char *const *environment)
{
  const char *preload;
  size_t n = count_entries (environment, &preload);

  return n >= 2 && rs_text_after (environment[n - 2], PRELOAD_PREFIX)
         && rs_text_after (environment[n - 1], SESSION_PREFIX);
}

bool
rs_injection_remove (char **environment, int *out_session_id, uint64_t *out_task, int *out_creator_pid)
{
  const char *preload, *value;
  size_t n = count_entries (environment, &preload);

  if (!rs_injection_is_present (environment))
    return false;
  value = rs_text_after (environment[n - 1], SESSION_PREFIX);
  *out_session_id = rs_text_parse_number (&value);
  value += *value == ',';
  *out_task = rs_text_parse_number (&value);
  value += *value == ',';
  *out_creator_pid = (int) rs_text_parse_number (&value);

  /* /proc/self/environ shows the original bytes. */
  for (size_t i = n - 2; i < n; i++)
    for (volatile char *c = environment[i]; *c != '\0'; c++)
      *c = '\0';

  /* Runtimes look for the auxiliary vector right after the terminator, so the gap becomes an entry of it. */
  environment[n - 2] = NULL;
  environment[n - 1] = (char *) AT_IGNORE;
  return true;
}
