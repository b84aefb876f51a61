#include "recorder/core/rs-names.h"

#include "recorder/core/rs-lock.h"
#include "recorder/core/rs-process.h"
#include "recorder/protocol/rs-events.h"
#include "recorder/protocol/rs-text.h"

#include <sys/mman.h>

enum
{
  FIRST_CAPACITY = 128 << 10,
  MAX_CAPACITY = 256 << 20,
  MAX_TYPE_BYTES = 32 << 10,
  FIRST_N_BUCKETS = 512,
};

typedef struct
{
  uint32_t offset, number; /* The number is 0 in a free bucket. */
} Bucket;

static struct
{
  RsLock lock;
  uint8_t *records; /* Back to back, in order. */
  size_t size, capacity, published;
  Bucket *buckets;
  uint32_t n_buckets, n_names;
} names;

/* Keeps a signal handler from waiting for its own thread. */
static __thread bool holds_lock;

static bool
lock_names (void)
{
  if (holds_lock)
    return false;
  holds_lock = true;
  rs_lock (&names.lock);
  return true;
}

static void
unlock_names (void)
{
  rs_unlock (&names.lock);
  holds_lock = false;
}

static void
publish_locked (void)
{
  RsRingWriter *writer = rs_process.local != NULL ? &rs_process.local->names : NULL;

  while (writer != NULL && writer->session != NULL && names.published < names.size)
    {
      const RsRecordHeader *record = (const RsRecordHeader *) (names.records + names.published);

      if (!rs_ring_writer_append (writer, record, record->size))
        return;
      names.published += record->size;
    }
}

void
rs_names_publish (void)
{
  if (!lock_names ())
    return;
  publish_locked ();
  unlock_names ();
}

/* How many forks are under way that found the lock with their own thread, as one in a signal handler may. */
static __thread int n_nested_forks;

void
rs_names_before_fork (void)
{
  n_nested_forks += !lock_names ();
}

void
rs_names_after_fork (bool in_child)
{
  if (in_child)
    names.published = 0;
  if (n_nested_forks > 0)
    n_nested_forks--;
  else
    unlock_names ();
}

/* ---- The table ---- */

static uint32_t
hash_record (const RsNameRecord *record)
{
  uint64_t hash = 0;

  for (size_t i = 0; i < record->header.size / 8; i++)
    hash = (hash ^ hash >> 32 ^ ((const RsWord *) record)[i]) * UINT64_C (0x9e3779b97f4a7c15);
  return hash >> 32;
}

static bool
records_equal (const RsNameRecord *a, const RsNameRecord *b)
{
  for (size_t i = 0; i < a->header.size / 8; i++)
    if (((const RsWord *) a)[i] != ((const RsWord *) b)[i])
      return false;
  return true;
}

static Bucket *
find_bucket (Bucket *buckets, uint32_t n_buckets, const RsNameRecord *record)
{
  for (uint32_t i = hash_record (record);; i++)
    {
      Bucket *bucket = &buckets[i & (n_buckets - 1)];

      if (bucket->number == 0 || records_equal (record, (RsNameRecord *) (names.records + bucket->offset)))
        return bucket;
    }
}

static bool
make_room_in_buckets (void)
{
  uint32_t n_buckets = names.n_buckets != 0 ? 2 * names.n_buckets : FIRST_N_BUCKETS;
  Bucket *buckets;

  if (names.n_names < names.n_buckets / 2)
    return true;
  buckets = rs_map_memory (n_buckets * sizeof *buckets);
  if (buckets == NULL)
    return false;
  for (const Bucket *old = names.buckets; old < names.buckets + names.n_buckets; old++)
    if (old->number != 0)
      *find_bucket (buckets, n_buckets, (RsNameRecord *) (names.records + old->offset)) = *old;
  if (names.buckets != NULL)
    rs_syscall (SYS_munmap, names.buckets, names.n_buckets * sizeof *buckets);
  names.buckets = buckets;
  names.n_buckets = n_buckets;
  return true;
}

/* A record is drafted just past the last, and stays there if it is new. */
static RsNameRecord *
begin_record (RsNameKind kind, uint32_t argument)
{
  size_t needed = names.size + 2 * MAX_TYPE_BYTES;
  RsNameRecord *record;

  if (needed > MAX_CAPACITY || !rs_grow_memory (&names.records, &names.capacity, needed, FIRST_CAPACITY)
      || !make_room_in_buckets ())
    return NULL;
  record = (RsNameRecord *) (names.records + names.size);
  *record = (RsNameRecord){ .header.type = kind, .argument = argument };
  return record;
}

static void
add_text (RsNameRecord *record, const char *text)
{
  char *start = (char *) (record + 1) + record->length;

  if (record->length < MAX_TYPE_BYTES)
    record->length +=
        rs_text_append_label (start, text != NULL ? text : "", RINGSIDE_MAX_LABEL_BYTES) + 1 - start;
}

static uint32_t
finish_record (RsNameRecord *record)
{
  Bucket *bucket;

  record->header.size = rs_align8 (sizeof *record + record->length);
  for (size_t i = sizeof *record + record->length; i < record->header.size; i++)
    ((char *) record)[i] = '\0';

  bucket = find_bucket (names.buckets, names.n_buckets, record);
  if (bucket->number == 0)
    {
      *bucket = (Bucket){ names.size, RS_FIRST_NAME + names.n_names++ };
      names.size += record->header.size;
    }
  publish_locked ();
  return bucket->number;
}

uint32_t
rs_names_define (RsNameKind kind, uint32_t argument, const char *const *texts, size_t n_texts)
{
  RsNameRecord *record;
  uint32_t number = 0;

  if (texts[0] == NULL || !lock_names ())
    return 0;
  record = begin_record (kind, argument);
  for (size_t i = 0; i < n_texts && record != NULL; i++)
    add_text (record, texts[i]);
  if (record != NULL && record->length < MAX_TYPE_BYTES)
    number = finish_record (record);
  unlock_names ();
  return number;
}

RingsideCategory
ringside_category (const char *name, RingsideColor color)
{
  return rs_names_define (RS_NAME_CATEGORY, color, &name, 1);
}

RingsideCategory
ringside_subcategory (RingsideCategory category, const char *name)
{
  return rs_names_define (RS_NAME_SUBCATEGORY, category, &name, 1);
}

RingsideName
ringside_name (const char *text, RingsideCategory category)
{
  return rs_names_define (RS_NAME_TEXT, category, &text, 1);
}

RingsideName
ringside_scope_name_ (const char *text, RingsideCategory category, const char *function)
{
  return rs_names_define (RS_NAME_TEXT, category, (const char *[]){ text, function }, 2);
}

RingsideCounter
ringside_counter (const char *name, const char *category, const char *description)
{
  return rs_names_define (RS_NAME_COUNTER, 0, (const char *[]){ name, category, description }, 3);
}

RingsideType
ringside_type (const RingsideTypeInfo *info)
{
  const char *texts[4 + 4 * RINGSIDE_MAX_FIELDS];
  char letters[RINGSIDE_MAX_FIELDS][3];
  size_t n = 0;

  if (info == NULL || info->n_fields > RINGSIDE_MAX_FIELDS)
    return 0;
  texts[n++] = info->name;
  texts[n++] = info->chart_label;
  texts[n++] = info->tooltip_label;
  texts[n++] = info->table_label;
  for (size_t i = 0; i < info->n_fields; i++)
    {
      const RingsideField *field = &info->fields[i];

      letters[i][0] = 'A' + field->format;
      letters[i][1] = 'A' + field->flags;
      letters[i][2] = '\0';
      texts[n++] = field->key;
      texts[n++] = field->label;
      texts[n++] = field->text;
      texts[n++] = letters[i];
    }
  return rs_names_define (RS_NAME_TYPE, info->display, texts, n);
}
