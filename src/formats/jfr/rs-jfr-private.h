/* A recording is a row of chunks, each complete in itself: its metadata describes every type, its checkpoints
 * hold the constants that events refer to by key, and the rest are events. */
#pragma once

#include "formats/io/rs-id-map.h"
#include "formats/io/rs-json.h"
#include "formats/jfr/rs-jfr.h"

G_BEGIN_DECLS

#define RS_JFR_MAX_FIELDS 256
#define RS_JFR_MAX_DEPTH 32
#define RS_JFR_MAX_WEIGHTS 1000

typedef enum
{
  RS_JFR_STRUCT,
  RS_JFR_BOOLEAN,
  RS_JFR_BYTE,
  RS_JFR_CHAR,
  RS_JFR_SHORT,
  RS_JFR_INT,
  RS_JFR_LONG,
  RS_JFR_FLOAT,
  RS_JFR_DOUBLE,
  RS_JFR_STRING,
  RS_JFR_CONSTANT, /* These two only of fields. */
  RS_JFR_ARRAY,
} RsJfrKind;

/* The fields that the reader looks for by name. */
typedef enum
{
  RS_JFR_START_TIME,
  RS_JFR_DURATION,
  RS_JFR_EVENT_THREAD,
  RS_JFR_SAMPLED_THREAD,
  RS_JFR_STACK_TRACE,
  RS_JFR_TRUNCATED,
  RS_JFR_FRAMES,
  RS_JFR_METHOD,
  RS_JFR_LINE_NUMBER,
  RS_JFR_TYPE,
  RS_JFR_NAME,
  RS_JFR_DESCRIPTOR,
  RS_JFR_JAVA_NAME,
  RS_JFR_JAVA_THREAD_ID,
  RS_JFR_OS_NAME,
  RS_JFR_OS_THREAD_ID,
  RS_JFR_VIRTUAL,
  RS_JFR_N_ROLES,
} RsJfrRole;

typedef struct RsJfrType RsJfrType;

typedef struct
{
  const char *name, *label;
  const RsJfrType *type;
  guint8 kind;      /* RsJfrKind */
  guint8 item_kind; /* The same, unless it is an array. */
  guint8 format;    /* RsFieldFormat, as its annotations say. */
  gboolean is_unsigned;
  double scale; /* To nanoseconds if it is a duration, or to bytes. */
  RsStringIndex key;
} RsJfrField;

typedef struct RsJfrEventPlan RsJfrEventPlan;

struct RsJfrType
{
  const char *name, *label, *category;
  guint32 index;
  RsJfrKind kind;
  RsJfrField *fields;
  guint n_fields;
  guint16 roles[RS_JFR_N_ROLES]; /* The place of each among the fields, or n_fields. */
  RsJfrEventPlan *plan;          /* NULL until such an event is met. */
};

/* Of a number, the number; of a constant, the key; of anything else, its offset in the chunk. */
typedef union
{
  gint64 integer;
  double real;
} RsJfrValue;

typedef struct
{
  const RsJfrType *type;
  RsJfrValue values[RS_JFR_MAX_FIELDS + 1]; /* After the last field comes a 0, for roles that it lacks. */
} RsJfrRecord;

typedef struct
{
  const guint8 *at, *end;
} RsJfrCursor;

typedef struct
{
  RsBuilder *builder;
  gboolean is_damaged;
  gint64 steps_left;
  GString *text; /* What rs_jfr_read_string () last gave. */

  /* Of the chunk. */
  const guint8 *start, *end;
  gint64 start_ns, start_ticks;
  double ns_per_tick;
  GStringChunk *names;
  GPtrArray *types;
  RsIdMap type_ids;
  const RsJfrType *string_type;
  RsIdMap constants; /* From a type's index and a key to an offset. */
  RsIdMap resolved;  /* From the same to what it became in the profile. */
  RsIdMap strings;   /* Likewise, from the offset of a constant string. */

  RsIdMap threads;
  RsIdMap weights;  /* By the string of the name. */
  RsIdMap counters; /* The same. */
  GArray *frames;
} RsJfr;

static inline guint64
rs_jfr_fail (RsJfr *self, RsJfrCursor *cursor)
{
  self->is_damaged = TRUE;
  cursor->at = cursor->end;
  return 0;
}

/* Seven bits a byte, but all eight of the ninth. */
static inline guint64
rs_jfr_read_number (RsJfr *self, RsJfrCursor *cursor)
{
  guint64 number = 0;

  for (guint shift = 0; cursor->at < cursor->end; shift += 7)
    {
      guint64 byte = *cursor->at++;

      if (byte < 0x80 || shift == 56)
        return number | byte << shift;
      number |= (byte & 0x7f) << shift;
    }
  return rs_jfr_fail (self, cursor);
}

/* Of things that take a byte or more each. */
static inline guint32
rs_jfr_read_count (RsJfr *self, RsJfrCursor *cursor)
{
  guint64 count = rs_jfr_read_number (self, cursor);

  return count <= (gsize) (cursor->end - cursor->at) ? count : rs_jfr_fail (self, cursor);
}

static inline RsJfrCursor
rs_jfr_cursor_at (const RsJfr *self, gint64 offset)
{
  return (RsJfrCursor){ self->start + offset, self->end };
}

/* Or NULL. */
static inline RsJfrType *
rs_jfr_find_type (const RsJfr *self, guint64 id)
{
  guint32 index = rs_id_map_get (&self->type_ids, 0, id);

  return index != RS_NONE ? g_ptr_array_index (self->types, index) : NULL;
}

/* ---- rs-jfr-metadata.c ---- */

void rs_jfr_type_free (gpointer data);
/* Fills the types from the body of a metadata event. */
void rs_jfr_read_metadata (RsJfr *jfr, RsJfrCursor *cursor);
/* Its place, or type->n_fields. */
guint rs_jfr_find_field (const RsJfrType *type, const char *name);

/* ---- rs-jfr-values.c ---- */

guint64 rs_jfr_read_fixed (RsJfr *self, RsJfrCursor *cursor, gsize size);
/* Where the string at @offset has its characters, as it may stand for a constant; or RS_NONE. */
guint32 rs_jfr_locate_string (RsJfr *self, guint32 offset);
/* Into self->text, as UTF-8. */
void rs_jfr_read_string (RsJfr *self, RsJfrCursor *cursor);
void rs_jfr_read_record (RsJfr *self, RsJfrCursor *cursor, const RsJfrType *type, RsJfrRecord *out);
/* Notes where the constants are, from the body of a checkpoint event. */
void rs_jfr_read_checkpoint (RsJfr *self, RsJfrCursor *cursor);
/* These take the place of a field, which may be n_fields. The first is 0 unless that holds a number. */
double rs_jfr_get_number (const RsJfrRecord *record, guint index);
/* FALSE unless the field refers to a constant that the chunk has. */
gboolean rs_jfr_get_constant (RsJfr *self, const RsJfrRecord *record, guint index, RsJfrRecord *out);

/* ---- rs-jfr-constants.c ---- */

/* A string, or the name of a class, a thread or any other constant. */
RsStringIndex rs_jfr_get_text (RsJfr *self, const RsJfrRecord *record, guint field);
/* The thread of the event, or else one for the JVM itself. */
RsThread *rs_jfr_get_thread (RsJfr *self, const RsJfrRecord *event);
/* Or RS_NONE. */
RsStackIndex rs_jfr_get_stack (RsJfr *self, const RsJfrRecord *event);

/* ---- rs-jfr-events.c ---- */

void rs_jfr_read_event (RsJfr *self, RsJfrCursor *cursor, RsJfrType *type);
void rs_jfr_finish_weights (RsJfr *self);

G_END_DECLS
