#include "collector/runtimes/hotspot/rs-hotspot-threads.h"

#include "collector/host/rs-proc.h"
#include "collector/runtimes/hotspot/rs-hotspot-monitors.h"
#include "recorder/protocol/rs-glibc.h"

#define WORD 8
#define MAX_THREADS 65536
/* The garbage collector's threads are in no list. */
#define MAX_MISSES 16
#define N_HOLDERS 251
#define MAX_FLAGS 8192
#define MAX_FIELDS_SIZE 4096
#define MAX_NAME_SIZE 1024
/* Before this, the elements of an array start at a whole word. */
#define FIRST_VERSION_WITH_PACKED_ARRAYS 23

struct RsHotspotThreads
{
  const RsHotspotLayout *layout;
  RsUnwindInput process;
  GHashTable *by_tid;              /* Where each JavaThread was last found; or how often it was not. */
  guint64 last_holders[N_HOLDERS]; /* Of monitors, by a hash of their addresses. */

  /* Offsets in Java objects, found when they are first needed. */
  guint64 name, value, coder, header_size;
  gboolean has_narrow_references;
};

RsHotspotThreads *
rs_hotspot_threads_new (const RsHotspotLayout *layout)
{
  RsHotspotThreads *self = g_new0 (RsHotspotThreads, 1);

  self->layout = layout;
  self->process.read_code = rs_proc_read_memory;
  self->by_tid = g_hash_table_new (NULL, NULL);
  return self;
}

void
rs_hotspot_threads_free (RsHotspotThreads *self)
{
  g_hash_table_unref (self->by_tid);
  g_free (self);
}

static guint64
read_field (const RsHotspotThreads *self, guint64 object, RsHotspotField field)
{
  return rs_hotspot_read (&self->process, object, field);
}

static guint64
read_number (const RsHotspotThreads *self, guint64 address, guint size)
{
  return read_field (self, address, (RsHotspotField){ 0, size });
}

/* ---- Threads ---- */

/* The JVM's thread ids may be of another pid namespace, but the kernel knows where glibc keeps each thread.
 */
static gboolean
has_robust_list (const RsHotspotThreads *self, guint64 thread, guint64 robust_list)
{
  guint64 os_thread = read_field (self, thread, self->layout->thread.os_thread);

  return robust_list - read_field (self, os_thread, self->layout->thread.pthread)
         <= RS_GLIBC_MAX_ROBUST_LIST_OFFSET;
}

typedef gboolean (*ThreadTest) (const RsHotspotThreads *self, guint64 thread, guint64 wanted);

/* Newest first, since a thread is mostly looked for when it is new. */
static guint64
search_list (const RsHotspotThreads *self, ThreadTest test, guint64 wanted)
{
  guint64 list = read_field (self, 0, self->layout->statics.threads);
  gsize length = read_field (self, list, self->layout->thread.list_length);
  g_autofree guint64 *threads = g_new (guint64, MIN (length, MAX_THREADS));

  if (length > MAX_THREADS
      || !rs_hotspot_copy (&self->process, read_field (self, list, self->layout->thread.list_data), threads,
                           length * WORD))
    return 0;
  while (length-- > 0)
    if (test (self, threads[length], wanted))
      return threads[length];
  return 0;
}

static guint64
find_thread (RsHotspotThreads *self, pid_t tid)
{
  guint64 known = GPOINTER_TO_SIZE (g_hash_table_lookup (self->by_tid, GINT_TO_POINTER (tid)));
  guint64 robust_list = known != MAX_MISSES ? rs_proc_find_robust_list (tid) : 0, thread;

  if (robust_list == 0)
    return 0;
  if (known > MAX_MISSES && has_robust_list (self, known, robust_list))
    return known;
  if (g_hash_table_size (self->by_tid) >= MAX_THREADS)
    g_hash_table_remove_all (self->by_tid);
  thread = search_list (self, has_robust_list, robust_list);
  g_hash_table_insert (self->by_tid, GINT_TO_POINTER (tid),
                       GSIZE_TO_POINTER (thread
                                             ?: known < MAX_MISSES ? known + 1
                                                                   : 1));
  return thread;
}

static gboolean
owns_monitor (const RsHotspotThreads *self, guint64 thread, guint64 monitor)
{
  return rs_hotspot_owns_monitor (self->layout, &self->process, thread, monitor);
}

gboolean
rs_hotspot_threads_awaits_monitor (RsHotspotThreads *self, pid_t tid, pid_t *out_holder)
{
  const RsHotspotLayout *layout = self->layout;
  guint64 thread, monitor, *holder;

  self->process.code_data = GINT_TO_POINTER (tid);
  thread = find_thread (self, tid);
  monitor = thread != 0 ? rs_hotspot_find_awaited_monitor (layout, &self->process, thread) : 0;
  if (monitor == 0)
    return FALSE;
  holder = &self->last_holders[monitor % N_HOLDERS];
  if (*holder == 0 || !owns_monitor (self, *holder, monitor))
    *holder = search_list (self, owns_monitor, monitor);
  *out_holder =
      (pid_t) read_field (self, read_field (self, *holder, layout->thread.os_thread), layout->thread.id);
  return TRUE;
}

/* ---- The fields of Java classes ---- */

typedef struct
{
  guint64 name_index, offset;
} Field;

/* Before 21: six shorts, the last two of which hold the offset above a tag. */
static Field
decode_fixed_field (RsCursor *fields)
{
  RsSlice row = rs_cursor_take (fields, 6 * sizeof (guint16));

  return (Field){ rs_hotspot_get (row, (RsHotspotField){ 2, 2 }),
                  rs_hotspot_get (row, (RsHotspotField){ 8, 4 }) >> 2 };
}

/* From 21 on: name, signature, offset, access and flags, and a number more for each of three flags. */
static Field
decode_packed_field (const RsHotspotLayout *layout, RsCursor *fields)
{
  enum
  {
    INITIALIZED = 1 << 0,
    GENERIC = 1 << 2,
    CONTENDED = 1 << 4,
  };
  guint32 numbers[5];

  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    numbers[i] = rs_hotspot_decode_number (layout, fields);
  for (int i = __builtin_popcount (numbers[4] & (INITIALIZED | GENERIC | CONTENDED)); i > 0; i--)
    rs_hotspot_decode_number (layout, fields);
  return (Field){ numbers[0], numbers[2] };
}

/* 0 if the class, to which the static field @class_field points, has no field of that name. */
static guint64
find_field (const RsHotspotThreads *self, RsHotspotField class_field, const char *name)
{
  const RsHotspotLayout *layout = self->layout;
  gboolean is_packed = layout->class.packed_fields.size > 0;
  guint64 class = read_field (self, 0, class_field), pool = read_field (self, class, layout->class.constants);
  guint64 array = read_field (self, class, is_packed ? layout->class.packed_fields : layout->class.fields);
  guint8 bytes[MAX_FIELDS_SIZE];
  gsize size = rs_proc_read_memory (array + sizeof (int), bytes, sizeof bytes, self->process.code_data);
  RsCursor fields = rs_cursor_at ((RsSlice){ bytes, size }, 0);
  guint64 n_fields = is_packed ? rs_hotspot_decode_number (layout, &fields)
                               : read_field (self, class, layout->class.n_fields);

  /* The number of those that the JVM adds, which come last. */
  if (is_packed)
    rs_hotspot_decode_number (layout, &fields);
  for (guint64 i = 0; i < n_fields && !fields.failed; i++)
    {
      Field field = is_packed ? decode_packed_field (layout, &fields) : decode_fixed_field (&fields);
      g_autofree char *text = rs_hotspot_dup_symbol (
          layout, &self->process,
          read_number (self, pool + layout->pool.size + field.name_index * WORD, WORD));

      if (g_strcmp0 (text, name) == 0)
        return field.offset;
    }
  return 0;
}

static gboolean
uses_compressed_oops (const RsHotspotThreads *self)
{
  static const char wanted[] = "UseCompressedOops";
  const RsHotspotLayout *layout = self->layout;
  guint64 flag = read_field (self, 0, layout->statics.flags);
  guint64 n_flags = read_field (self, 0, layout->statics.n_flags);
  char name[sizeof wanted];

  for (guint64 i = 0; i < MIN (n_flags, MAX_FLAGS); i++, flag += layout->flag.size)
    if (rs_hotspot_copy (&self->process, read_field (self, flag, layout->flag.name), name, sizeof name)
        && memcmp (name, wanted, sizeof name) == 0)
      return read_number (self, read_field (self, flag, layout->flag.address), 1) != 0;
  return FALSE;
}

static gboolean
find_offsets (RsHotspotThreads *self)
{
  RsHotspotField string = self->layout->statics.string_class;
  guint64 hash = find_field (self, string, "hash");

  self->value = find_field (self, string, "value");
  self->coder = find_field (self, string, "coder");
  if (hash == 0 || self->value == 0 || self->coder == 0)
    return FALSE;
  /* A string's first field follows the header that all objects have. */
  self->header_size = MIN (hash, MIN (self->value, self->coder));
  self->has_narrow_references = uses_compressed_oops (self);
  self->name = find_field (self, self->layout->statics.thread_class, "name");
  return self->name != 0;
}

/* ---- Names ---- */

static guint64
follow (const RsHotspotThreads *self, guint64 object, guint64 offset)
{
  guint64 reference = read_number (self, object + offset, self->has_narrow_references ? 4 : WORD);

  if (!self->has_narrow_references || reference == 0)
    return reference;
  return read_field (self, 0, self->layout->statics.narrow_base)
         + (reference << (read_field (self, 0, self->layout->statics.narrow_shift) % 32));
}

static char *
read_name (const RsHotspotThreads *self, guint64 thread)
{
  guint64 object = read_number (self, read_field (self, thread, self->layout->thread.object), WORD);
  guint64 string = follow (self, object, self->name), array = follow (self, string, self->value);
  guint64 size = read_number (self, array + self->header_size, 4),
          coder = read_number (self, string + self->coder, 1);
  guint64 elements = self->header_size + 4;
  gunichar2 units[MAX_NAME_SIZE];
  guint8 bytes[MAX_NAME_SIZE];

  if (self->layout->version < FIRST_VERSION_WITH_PACKED_ARRAYS)
    elements += elements % WORD;
  if (size > sizeof bytes || coder > 1 || !rs_hotspot_copy (&self->process, array + elements, bytes, size))
    return NULL;
  /* The coder is 0 for Latin-1, and 1 for UTF-16. */
  for (guint64 i = 0; i < size >> coder; i++)
    units[i] = coder == 0 ? bytes[i] : bytes[2 * i] | bytes[2 * i + 1] << 8;
  return g_utf16_to_utf8 (units, (glong) (size >> coder), NULL, NULL, NULL);
}

char *
rs_hotspot_threads_dup_name (RsHotspotThreads *self, pid_t tid)
{
  g_autofree char *name = NULL, *again = NULL;
  guint64 thread;

  self->process.code_data = GINT_TO_POINTER (tid);
  thread = find_thread (self, tid);
  if (thread == 0 || (self->name == 0 && !find_offsets (self)))
    return NULL;
  /* The garbage collector may move the objects meanwhile. */
  name = read_name (self, thread);
  again = read_name (self, thread);
  /* The main thread takes that name once its work is done. */
  if (g_strcmp0 (name, again) != 0 || g_strcmp0 (name, "DestroyJavaVM") == 0)
    return NULL;
  return g_steal_pointer (&name);
}
