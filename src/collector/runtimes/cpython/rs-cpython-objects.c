#include "collector/runtimes/cpython/rs-cpython-objects.h"

#include "collector/host/rs-proc.h"
#include "collector/runtimes/cpython/rs-cpython-code.h"
#include "model/markers/rs-waits.h"
#include "recorder/protocol/rs-glibc.h"

#define WORD G_GUINT64_CONSTANT (8)
#define REFERENCE_TAG_BITS 3
#define TYPE_HAS_INLINE_VALUES (1 << 2)
#define MAX_STRING_SIZE 1024
#define MAX_ATTRIBUTES 64
#define MAX_INTERPRETERS 64

/* The attributes of an object. Objects of one class share their keys, and then the values lie apart. */
typedef struct
{
  guint64 keys;
  guint64 values; /* Or 0. */
} Attributes;

typedef struct
{
  guint64 first_key; /* A key's value follows it. */
  guint64 stride, count;
} Entries;

guint64
rs_cpython_read_word (const RsCpythonMemory *self, guint64 address)
{
  guint64 word = 0;

  return rs_proc_read_memory (address, &word, WORD, GINT_TO_POINTER (self->tid)) == WORD ? word : 0;
}

static gboolean
read_string (const RsCpythonMemory *self, guint64 address, GString *text)
{
  guint8 bytes[MAX_STRING_SIZE];
  gsize size = rs_proc_read_memory (address, bytes, sizeof bytes, GINT_TO_POINTER (self->tid));

  return rs_cpython_decode_string (self->layout, (RsSlice){ bytes, size }, text);
}

/* ---- Attributes ---- */

static guint64
get_first_value (const RsCpythonMemory *self, guint64 values)
{
  return values != 0 && self->layout->minor >= 13 ? values + WORD : values;
}

static Attributes
open_dict (const RsCpythonMemory *self, guint64 dict)
{
  return (
      Attributes){ rs_cpython_read_word (self, dict + self->layout->object.keys),
                   get_first_value (self, rs_cpython_read_word (self, dict + self->layout->object.values)) };
}

/* From 3.11 on an object has no dict until one is asked for, and what it has instead differs by version. */
static Attributes
open_object (const RsCpythonMemory *self, guint64 object)
{
  const RsCpythonLayout *layout = self->layout;
  guint64 type = rs_cpython_read_word (self, object + layout->object.type), dict, values = 0;

  if (layout->minor <= 10)
    return open_dict (
        self,
        rs_cpython_read_word (self, object + rs_cpython_read_word (self, type + layout->object.dict_offset)));

  dict = rs_cpython_read_word (self, object - (layout->is_free_threaded ? 1 : 3) * WORD);
  if (layout->minor == 11)
    values = rs_cpython_read_word (self, object - 4 * WORD);
  else if (layout->minor == 12)
    values = (dict & 1) ? dict + 1 : 0;
  else if (dict == 0 && (rs_cpython_read_word (self, type + layout->object.flags) & TYPE_HAS_INLINE_VALUES))
    values = object + rs_cpython_read_word (self, type + layout->object.basic_size);
  if (values == 0)
    return open_dict (self, dict);
  return (Attributes){ rs_cpython_read_word (self, type + layout->object.shared_keys),
                       get_first_value (self, values) };
}

/* The entries follow a hash table of indexes. An entry starts with a hash, unless all keys are strings. */
static Entries
find_entries (const RsCpythonMemory *self, guint64 keys)
{
  guint64 shape = rs_cpython_read_word (self, keys + WORD), hashes;

  if (self->layout->minor <= 10)
    return (Entries){ keys + 5 * WORD + shape * (shape <= G_MAXUINT8 ? 1 : 2) + WORD, 3 * WORD,
                      rs_cpython_read_word (self, keys + 4 * WORD) };
  hashes = ((shape >> 16) & 0xff) == 0 ? WORD : 0;
  return (Entries){ keys + 4 * WORD + (G_GUINT64_CONSTANT (1) << ((shape >> 8) & 0x3f)) + hashes,
                    2 * WORD + hashes, rs_cpython_read_word (self, keys + 3 * WORD) };
}

static guint64
find_attribute (const RsCpythonMemory *self, guint64 object, const char *name)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Attributes attributes = open_object (self, object);
  Entries entries = find_entries (self, attributes.keys);

  for (guint64 i = 0; i < MIN (entries.count, MAX_ATTRIBUTES); i++)
    {
      guint64 key = entries.first_key + i * entries.stride;

      if (read_string (self, rs_cpython_read_word (self, key), text) && g_str_equal (text->str, name))
        return rs_cpython_read_word (self,
                                     attributes.values != 0 ? attributes.values + i * WORD : key + WORD);
    }
  return 0;
}

char *
rs_cpython_dup_text_of_self (const RsCpythonMemory *self, guint64 frame_address, const char *name)
{
  g_autoptr (GString) text = g_string_new (NULL);
  guint64 local = frame_address + self->layout->frame.locals, reference = rs_cpython_read_word (self, local);
  guint64 value = find_attribute (self, reference & ~(guint64) REFERENCE_TAG_BITS, name);

  if (!read_string (self, value, text) || rs_cpython_read_word (self, local) != reference)
    return NULL;
  return g_utf8_make_valid (text->str, text->len);
}

/* ---- Interpreters and their GILs ---- */

/* The list has the newest first. */
guint64
rs_cpython_find_main_interpreter (const RsCpythonMemory *self, guint64 runtime_address)
{
  guint64 next = rs_cpython_read_word (self, runtime_address + self->layout->runtime.interpreters),
          oldest = 0;

  for (guint n = 0; next != 0 && n < MAX_INTERPRETERS; n++)
    {
      oldest = next;
      next = rs_cpython_read_word (self, oldest + self->layout->interpreter.next);
    }
  return oldest;
}

static pid_t
read_gil_holder (const RsCpythonMemory *self, guint64 gil)
{
  const RsCpythonLayout *layout = self->layout;
  guint64 state = rs_cpython_read_word (self, gil + layout->gil.last_holder);

  if ((gint32) rs_cpython_read_word (self, gil + layout->gil.locked) != 1 || state == 0)
    return 0;
  if (layout->thread.native_thread_id != RS_CHAIN_ABSENT)
    return (pid_t) rs_cpython_read_word (self, state + layout->thread.native_thread_id);
  return (pid_t) rs_cpython_read_word (self, rs_cpython_read_word (self, state + layout->thread.thread_id)
                                                 + RS_PTHREAD_TID_OFFSET);
}

RsRuntimeLock
rs_cpython_find_gil (const RsCpythonMemory *self, guint64 runtime_address, guint64 address)
{
  const RsCpythonLayout *layout = self->layout;
  guint64 gil = 0;

  if (layout->runtime.gil != RS_CHAIN_ABSENT)
    gil = runtime_address + layout->runtime.gil;
  else
    for (guint64 interpreter = rs_cpython_read_word (self, runtime_address + layout->runtime.interpreters),
                 n = 0;
         interpreter != 0 && n < MAX_INTERPRETERS && address - gil >= layout->gil.size;
         interpreter = rs_cpython_read_word (self, interpreter + layout->interpreter.next), n++)
      gil = rs_cpython_read_word (self, interpreter + layout->interpreter.gil);

  if (address - gil >= layout->gil.size)
    return (RsRuntimeLock){ 0 };
  return (RsRuntimeLock){ RS_GIL_LABEL, read_gil_holder (self, gil),
                          rs_cpython_read_word (self, gil + layout->gil.switch_number) };
}
