#include "symbols/rs-jit-map.h"

#include <sys/stat.h>
#include <unistd.h>

#include "symbols/rs-cursor.h"
#include "symbols/rs-file-map.h"

#define PAGE_SHIFT 12
#define MAX_CODE_SIZE (16 << 20)
#define START_TIME_FIELD 19 /* In /proc/PID/stat, counted from the state. */
/* File times are coarse, and we may hear of a process a while after it started. */
#define START_SLACK_US (2 * G_USEC_PER_SEC)

/* From perf's jitdump-specification.txt. */
#define DUMP_MAGIC 0x4A695444
#define DUMP_HEADER_SIZE 40
#define DUMP_HAS_OTHER_CLOCK 1
#define RECORD_HEADER_SIZE 16
enum
{
  RECORD_CODE_LOAD,
  RECORD_CODE_MOVE,
};

typedef struct
{
  guint64 start;
  guint64 size;
  gint64 from_ns;
  const char *name;
} Code;

typedef struct
{
  char *path;
  gsize consumed;
} Source;

struct RsJitMap
{
  Source map;
  Source dump;
  gboolean dump_is_timed;
  gint64 started_us;
  uid_t owner;
  gint64 refreshed_ns;
  GStringChunk *names;
  GHashTable *pages; /* A page's number to a GArray of the Code on it, oldest first. */
};

static char *
read_process_file (pid_t pid, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", pid, name);
  char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? text : NULL;
}

static gint64
get_start_us (pid_t pid, gint64 fallback_us)
{
  g_autofree char *text = read_process_file (pid, "stat");
  const char *name_end = text != NULL ? strrchr (text, ')') : NULL;
  g_auto (GStrv) fields = g_strsplit (name_end != NULL ? name_end + 2 : "", " ", -1);
  struct timespec uptime;

  if (g_strv_length (fields) <= START_TIME_FIELD || clock_gettime (CLOCK_BOOTTIME, &uptime) != 0)
    return fallback_us;
  return g_get_real_time () - uptime.tv_sec * G_USEC_PER_SEC - uptime.tv_nsec / 1000
         + g_ascii_strtoll (fields[START_TIME_FIELD], NULL, 10) * G_USEC_PER_SEC / sysconf (_SC_CLK_TCK);
}

/* A process in a container has a /tmp and a pid of its own. */
static void
identify_process (RsJitMap *self, pid_t pid)
{
  g_autofree char *status = read_process_file (pid, "status");
  const char *uids = status != NULL ? strstr (status, "\nUid:") : NULL;
  const char *pids = status != NULL ? strstr (status, "\nNSpid:") : NULL;
  const char *last = NULL;
  gint64 inner = pid;

  self->owner = uids != NULL ? g_ascii_strtoull (uids + strlen ("\nUid:"), NULL, 10) : geteuid ();
  if (pids != NULL)
    last = memrchr (pids, '\t', 1 + strcspn (pids + 1, "\n"));
  if (last != NULL)
    inner = g_ascii_strtoll (last, NULL, 10);
  self->map.path = inner == pid ? g_strdup_printf ("/tmp/perf-%d.map", pid)
                                : g_strdup_printf ("/proc/%d/root/tmp/perf-%d.map", pid, (int) inner);
}

RsJitMap *
rs_jit_map_new (pid_t pid, gint64 seen_us)
{
  RsJitMap *self = g_rc_box_new0 (RsJitMap);

  identify_process (self, pid);
  self->started_us = get_start_us (pid, seen_us);
  self->names = g_string_chunk_new (4096);
  self->pages = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  return self;
}

RsJitMap *
rs_jit_map_ref (RsJitMap *self)
{
  return g_rc_box_acquire (self);
}

static void
jit_map_clear (gpointer data)
{
  RsJitMap *self = data;

  g_free (self->map.path);
  g_free (self->dump.path);
  g_string_chunk_free (self->names);
  g_hash_table_unref (self->pages);
}

void
rs_jit_map_unref (RsJitMap *self)
{
  g_rc_box_release_full (self, jit_map_clear);
}

void
rs_jit_map_set_dump (RsJitMap *self, const char *path)
{
  if (g_strcmp0 (self->dump.path, path) == 0)
    return;
  g_free (self->dump.path);
  self->dump = (Source){ g_strdup (path) };
  self->refreshed_ns = 0;
}

static void
add_code (RsJitMap *self, Code code)
{
  if (code.size == 0 || code.size > MAX_CODE_SIZE || code.name == NULL || code.name[0] == '\0')
    return;
  for (guint64 page = code.start >> PAGE_SHIFT; page <= (code.start + code.size - 1) >> PAGE_SHIFT; page++)
    {
      GArray *codes = g_hash_table_lookup (self->pages, GSIZE_TO_POINTER (page));

      if (codes == NULL)
        {
          codes = g_array_new (FALSE, FALSE, sizeof (Code));
          g_hash_table_insert (self->pages, GSIZE_TO_POINTER (page), codes);
        }
      g_array_append_val (codes, code);
    }
}

/* The newest code that was there by @time_ns; failing that, the first that came. */
static const char *
find_name (const RsJitMap *self, guint64 address, gint64 time_ns)
{
  const GArray *codes = g_hash_table_lookup (self->pages, GSIZE_TO_POINTER (address >> PAGE_SHIFT));
  const char *name = NULL;

  for (guint i = codes != NULL ? codes->len : 0; i-- > 0;)
    {
      const Code *code = &g_array_index (codes, Code, i);

      if (address - code->start >= code->size)
        continue;
      name = code->name;
      if (code->from_ns <= time_ns)
        break;
    }
  return name;
}

/* Lines are "START SIZE name", in hex. They have no time, but are newer than the last look at the file. */
static gsize
parse_map (RsJitMap *self, RsSlice text)
{
  g_autoptr (GString) line = g_string_new (NULL);
  const guint8 *end;
  gsize consumed = 0;

  while (consumed < text.size && (end = memchr (text.data + consumed, '\n', text.size - consumed)) != NULL)
    {
      Code code = { .from_ns = self->refreshed_ns };
      char *rest;

      g_string_append_len (g_string_truncate (line, 0), (const char *) text.data + consumed,
                           end - text.data - consumed);
      consumed += line->len + 1;
      code.start = g_ascii_strtoull (line->str, &rest, 16);
      code.size = g_ascii_strtoull (rest, &rest, 16);
      code.name = g_string_chunk_insert_const (self->names, g_strstrip (rest));
      add_code (self, code);
    }
  return consumed;
}

static void
parse_record (RsJitMap *self, guint32 kind, gint64 time_ns, RsCursor body)
{
  Code code = { .from_ns = self->dump_is_timed ? time_ns : self->refreshed_ns };

  rs_cursor_take (&body, 16); /* The pid, the tid and the address once more. */
  if (kind == RECORD_CODE_MOVE)
    code.name = find_name (self, rs_cursor_read (&body, 8), G_MAXINT64);
  code.start = rs_cursor_read (&body, 8);
  code.size = rs_cursor_read (&body, 8);
  rs_cursor_take (&body, 8); /* The code's serial number. */
  if (kind == RECORD_CODE_LOAD)
    code.name = g_string_chunk_insert_const (self->names, rs_cursor_read_string (&body));
  if (!body.failed)
    add_code (self, code);
}

static gsize
parse_dump_header (RsJitMap *self, RsSlice bytes)
{
  RsCursor cursor = rs_cursor_at (bytes, 0);
  guint32 magic = rs_cursor_read (&cursor, 4), size;

  rs_cursor_take (&cursor, 4); /* The version. */
  size = rs_cursor_read (&cursor, 4);
  cursor = rs_cursor_at (bytes, DUMP_HEADER_SIZE - 8);
  self->dump_is_timed = !(rs_cursor_read (&cursor, 8) & DUMP_HAS_OTHER_CLOCK);
  return !cursor.failed && magic == DUMP_MAGIC && size >= DUMP_HEADER_SIZE ? size : 0;
}

static gsize
parse_dump (RsJitMap *self, RsSlice bytes)
{
  gsize consumed = self->dump.consumed == 0 ? parse_dump_header (self, bytes) : 0;

  while (self->dump.consumed + consumed > 0)
    {
      RsCursor cursor = rs_cursor_at (bytes, consumed);
      guint32 kind = rs_cursor_read (&cursor, 4);
      guint64 size = rs_cursor_read (&cursor, 4);
      gint64 time_ns = rs_cursor_read (&cursor, 8);
      RsSlice body = rs_cursor_take (&cursor, size - RECORD_HEADER_SIZE);

      if (cursor.failed)
        break;
      parse_record (self, kind, time_ns, rs_cursor_at (body, 0));
      consumed += size;
    }
  return consumed;
}

/* Anyone may put a file in /tmp, and an earlier process with the same pid may have left one. */
static gboolean
is_written_by_process (const RsJitMap *self, const struct stat *status)
{
  return (status->st_uid == self->owner || status->st_uid == geteuid ())
         && status->st_mtim.tv_sec * G_USEC_PER_SEC + status->st_mtim.tv_nsec / 1000
                >= self->started_us - START_SLACK_US;
}

static void
read_source (RsJitMap *self, Source *source, gsize (*parse) (RsJitMap *, RsSlice))
{
  int fd = source->path != NULL ? rs_open_regular_file (source->path) : -1;
  g_autoptr (GBytes) bytes = NULL;
  struct stat status;
  RsSlice all;

  if (fd < 0)
    return;
  if (fstat (fd, &status) == 0 && is_written_by_process (self, &status)
      && (gsize) status.st_size != source->consumed)
    bytes = rs_map_file (fd);
  close (fd);
  if (bytes == NULL)
    return;
  all.data = g_bytes_get_data (bytes, &all.size);
  if (all.size < source->consumed)
    source->consumed = 0;
  source->consumed += parse (self, rs_slice_cut (all, source->consumed, G_MAXUINT64));
}

void
rs_jit_map_refresh (RsJitMap *self)
{
  gint64 now_ns = g_get_monotonic_time () * 1000;

  read_source (self, &self->map, parse_map);
  read_source (self, &self->dump, parse_dump);
  self->refreshed_ns = now_ns;
}

const char *
rs_jit_map_find (RsJitMap *self, guint64 address, gint64 time_ns)
{
  if (time_ns >= self->refreshed_ns)
    rs_jit_map_refresh (self);
  return find_name (self, address, time_ns);
}
