#include "recorder/rs-injection.h"

#include "recorder/rs-arch.h"
#include "recorder/rs-text.h"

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
};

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

static void
find_sanitizer (RsInjection *self, int fd, const Elf64_Phdr *segments, int n_segments,
                const Elf64_Phdr *dynamic)
{
  uint64_t first_needed = 0, strings = 0;
  Elf64_Dyn entries[32];

  for (uint64_t done = 0; done < dynamic->p_filesz && strings == 0; done += sizeof entries)
    {
      long size = rs_syscall (SYS_pread64, fd, entries, sizeof entries, dynamic->p_offset + done);

      if (size <= 0)
        return;
      for (size_t i = 0; i < size / sizeof *entries && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == DT_NEEDED && first_needed == 0)
          first_needed = entries[i].d_un.d_val;
        else if (entries[i].d_tag == DT_STRTAB)
          strings = address_to_offset (segments, n_segments, entries[i].d_un.d_ptr);
    }

  read_text_at (fd, self->first_library, sizeof self->first_library, strings + first_needed);
  if (!rs_text_after (self->first_library, "libasan.so") && !rs_text_after (self->first_library, "libtsan.so")
      && !rs_text_after (self->first_library, "libclang_rt."))
    self->first_library[0] = '\0';
}

static void
plan_for_elf (RsInjection *self, int fd, const Elf64_Ehdr *header)
{
  Elf64_Phdr segments[MAX_SEGMENTS];
  int n_segments = header->e_phnum < MAX_SEGMENTS ? header->e_phnum : MAX_SEGMENTS;
  char loader[SCRIPT_LINE_SIZE];

  if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != RS_ELF_MACHINE
      || !read_at (fd, segments, n_segments * sizeof *segments, header->e_phoff))
    return;

  for (int i = 0; i < n_segments; i++)
    if (segments[i].p_type == PT_INTERP && read_text_at (fd, loader, sizeof loader, segments[i].p_offset))
      /* A loader elsewhere brings its own libc, which may be too old for the library. */
      self->possible = rs_text_equal (loader, RS_LOADER_PATH);
    else if (segments[i].p_type == PT_DYNAMIC)
      find_sanitizer (self, fd, segments, n_segments, &segments[i]);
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

/* The loader complains aloud about a library that it cannot open, as after chroot, and ignores it in a
 * process whose real and effective ids differ. */
static bool
can_load_library (const RsSession *session)
{
  return rs_syscall (SYS_geteuid) == session->owner_uid && rs_syscall (SYS_getuid) == session->owner_uid
         && rs_syscall (SYS_getegid) == rs_syscall (SYS_getgid)
         && rs_syscall (SYS_access, session->library_path, R_OK) == 0;
}

void
rs_injection_plan (RsInjection *self, const RsSession *session, int directory_fd, const char *path)
{
  union
  {
    char line[SCRIPT_LINE_SIZE];
    Elf64_Ehdr elf;
  } start;

  self->possible = false;
  self->first_library[0] = '\0';
  for (int depth = 0; depth <= MAX_SCRIPT_DEPTH; depth++)
    {
      struct stat status;
      int fd = open_program (directory_fd, path, &status);

      if (fd < 0)
        return;
      read_text_at (fd, start.line, sizeof start.line, 0);
      if (rs_text_after (start.line, ELFMAG) && status.st_size >= (off_t) sizeof start.elf
          && !gains_privileges (fd, &status) && can_load_library (session))
        plan_for_elf (self, fd, &start.elf);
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

  return (n + 3) * sizeof (char *) + rs_text_length (preload) + sizeof (RsInjection) + RS_MAX_PATH + 128;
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
  text = rs_text_append (rs_text_append (text, PRELOAD_PREFIX), preload);
  text = rs_text_append (rs_text_append (text, ":"), self->first_library);
  text = rs_text_append_bounded (rs_text_append (text, ":"), session->library_path, RS_MAX_PATH) + 1;

  entries[n + 1] = text;
  text = rs_text_append_number (rs_text_append (text, SESSION_PREFIX), (uint32_t) session->id);
  rs_text_append_number (rs_text_append (text, ","), task);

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
rs_injection_remove (char **environment, int *out_session_id, uint64_t *out_task)
{
  const char *preload, *value;
  size_t n = count_entries (environment, &preload);

  if (!rs_injection_is_present (environment))
    return false;
  value = rs_text_after (environment[n - 1], SESSION_PREFIX);
  *out_session_id = rs_text_parse_number (&value);
  value += *value == ',';
  *out_task = rs_text_parse_number (&value);

  /* /proc/self/environ shows the original bytes. */
  for (size_t i = n - 2; i < n; i++)
    for (volatile char *c = environment[i]; *c != '\0'; c++)
      *c = '\0';

  /* Runtimes look for the auxiliary vector right after the terminator, so the gap becomes an entry of it. */
  environment[n - 2] = NULL;
  environment[n - 1] = (char *) AT_IGNORE;
  return true;
}
