/* A profile: an immutable snapshot of the tables. Any thread may read it. RsBuilder makes one. */
#pragma once

#include <gio/gio.h>

#include "model/base/rs-i18n.h"
#include "model/profile/rs-profile-tables.h"

G_BEGIN_DECLS

/* From start_ns up to, and not including, end_ns. */
typedef struct
{
  gint64 start_ns;
  gint64 end_ns;
} RsRange;

#define RS_RANGE_ALL ((RsRange){ -RS_MAX_TIME * 2, RS_MAX_TIME * 2 })

static inline gint64
rs_range_get_length (RsRange self)
{
  return self.end_ns - self.start_ns;
}

static inline gboolean
rs_ranges_overlap (RsRange a, RsRange b)
{
  return a.start_ns < b.end_ns && b.start_ns < a.end_ns;
}

/* Empty if they do not overlap. */
static inline RsRange
rs_ranges_intersect (RsRange a, RsRange b)
{
  gint64 start_ns = MAX (a.start_ns, b.start_ns), end_ns = MIN (a.end_ns, b.end_ns);

  return (RsRange){ start_ns, MAX (end_ns, start_ns) };
}

typedef enum
{
  RS_PROFILE_RECORDED = 1 << 0, /* By Ringside: wall time, CPU time and states are all measured. */
  RS_PROFILE_UNTIMED = 1 << 1,  /* Times are only an order, as for folded stacks. */
  RS_PROFILE_SUMMED = 1 << 2,   /* Though untimed, its wall and CPU times are true sums, as for pprof. */
} RsProfileFlags;

typedef struct
{
  RsStringIndex product;
  RsStringIndex imported_from; /* The format's name, where it is not ours or Gecko's. */
  guint32 flags;               /* RsProfileFlags */
  double start_time_ms;        /* Time zero, since 1970. */
  gint64 interval_ns;
  gint64 start_ns; /* The range to show, or RS_NO_TIME to go by the data. */
  gint64 end_ns;
  guint64 lost_records;
} RsProfileMeta;

/* The kernel's totals for a thread or a process, while it was recorded. All 0 if they are unknown. */
typedef struct
{
  gint64 user_ns;
  gint64 system_ns;
  guint64 minor_faults;
  guint64 major_faults;
} RsUsage;

typedef struct
{
  RsStringIndex pid; /* Ids are text, as files have ones like "21077.1". */
  RsStringIndex name;
  RsStringIndex type; /* Gecko's processType. */
  RsStringIndex command_line;
  RsProcessIndex parent; /* Or RS_NONE. */
  gint32 exit_code;      /* -1 if it is unknown or a signal ended the process. */
  gint32 exit_signal;    /* Or 0. */
  gint64 start_ns;       /* Or RS_NO_TIME. */
  gint64 end_ns;
  RsUsage usage;               /* Without its children. */
  guint64 peak_resident_bytes; /* 0 if unknown. */
} RsProcess;

typedef enum
{
  RS_THREAD_MAIN = 1 << 0,
  RS_THREAD_HAS_CPU = 1 << 1, /* cpu_ns is measured; otherwise it is a copy of wall_ns, or 0 when idle. */
  RS_THREAD_HAS_EVENT_DELAY = 1 << 2,
  /* The file lacks that kind of time. The samples' column of it only gives them a size in the timeline. */
  RS_THREAD_LACKS_CPU = 1 << 3,
  RS_THREAD_LACKS_WALL = 1 << 4,
  RS_THREAD_TOTALS = 1 << 5, /* It only repeats sums of other threads, as clang's "Total" threads do. */
} RsThreadFlags;

typedef struct
{
  RsStringIndex tid;
  RsStringIndex name;
  RsProcessIndex process;
  guint32 flags;       /* RsThreadFlags */
  guint32 weight_unit; /* RsUnit */
  gint64 start_ns;     /* Or RS_NO_TIME. */
  gint64 end_ns;
  RsStringIndex samplers; /* Of a recording: what took its samples, such as "timer" or "timer, perf". */
  RsThreadIndex creator;  /* What started it, or forked its process: an earlier thread, or RS_NONE. */
  RsUsage usage;

  RsSampleTable samples;
  RsMarkerTable markers;
  RsFieldTable fields;
  RsAllocationTable allocations;
  RsAmountTable amounts;
  RsWaitTable waits;
  RsSyscallTable syscalls;
  RsSpanLevel *levels; /* Outermost first. */
  guint32 n_levels;
} RsThread;

typedef enum
{
  RS_COUNTER_ACCUMULATED = 1 << 0, /* Shown as a running sum; otherwise as a rate. */
  RS_COUNTER_HAS_OPERATIONS = 1 << 1,
} RsCounterFlags;

typedef struct
{
  RsStringIndex name;
  RsStringIndex category;
  RsStringIndex description;
  RsStringIndex unit;  /* Of a delta: "bytes", "ns", "pWh" or another word; empty for a plain count. */
  RsStringIndex color; /* Empty to go by the category. */
  RsProcessIndex process;
  guint32 flags; /* RsCounterFlags */

  RsCounterSampleTable samples;
} RsCounter;

typedef struct
{
  RsProfileMeta meta;

  RsTextTable text;
  RsStringTable strings;
  RsCategoryTable categories;
  RsSubcategoryTable subcategories;
  RsLibTable libs;
  RsFuncTable funcs;
  RsFrameTable frames;
  RsStackTable stacks;
  RsSchemaTable schemas;
  RsSchemaFieldTable schema_fields;
  RsPropertyTable properties;
  RsWarningTable warnings;
  RsGapTable gaps;
  RsNamedWeightTable named_weights;
  RsNoteTable notes;

  /* In file order. In a builder, the items keep their addresses as these arrays grow. */
  RsProcess **processes;
  RsThread **threads;
  RsCounter **counters;
  guint32 n_processes;
  guint32 n_threads;
  guint32 n_counters;

  struct RsProfileCache *cache;
} RsProfile;

/* Where a table lies in the struct that holds it, for code that visits them all. Lists end with a NULL
 * layout, and a table comes after those it refers to. */
typedef struct
{
  const RsTableLayout *layout;
  gsize offset;
  guint id; /* Names the table in captures: it never changes, and is never used again in its list. */
} RsTableSlot;

extern const RsTableSlot rs_profile_slots[], rs_thread_slots[], rs_span_level_slots[], rs_counter_slots[];

static inline RsRows *
rs_table_slot_get (const RsTableSlot *slot, gconstpointer holder)
{
  return G_STRUCT_MEMBER_P (holder, slot->offset);
}

typedef void (*RsTableFunc) (RsRows *table, const RsTableLayout *layout);

/* Calls @func for the shared tables and those of every thread and counter, of a builder's profile. */
void rs_profile_foreach_table (RsProfile *self, RsTableFunc func);

#define RS_TYPE_PROFILE (rs_profile_get_type ())
GType rs_profile_get_type (void);
RsProfile *rs_profile_ref (const RsProfile *self);
void rs_profile_unref (RsProfile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsProfile, rs_profile_unref)

/* The profile without the rows that were added only to be shown, as rs-scope-markers.h does; often itself. */
const RsProfile *rs_profile_get_source (const RsProfile *self);

static inline const char *
rs_profile_get_string (const RsProfile *self, RsStringIndex string)
{
  return self->text.byte + self->strings.offset[string];
}

/* A label or a warning in the user's language. */
static inline const char *
rs_profile_translate (const RsProfile *self, RsStringIndex string)
{
  return rs_i18n_translate (rs_profile_get_string (self, string));
}

static inline gsize
rs_profile_get_string_length (const RsProfile *self, RsStringIndex string)
{
  guint32 end =
      string + 1 < self->strings.rows.length ? self->strings.offset[string + 1] : self->text.rows.length;

  return end - self->strings.offset[string] - 1;
}

static inline const char *
rs_profile_get_func_name (const RsProfile *self, RsFuncIndex func)
{
  return rs_profile_get_string (self, self->funcs.name[func]);
}

static inline RsFuncIndex
rs_profile_get_stack_func (const RsProfile *self, RsStackIndex stack)
{
  return self->frames.func[self->stacks.frame[stack]];
}

/* The length of what a column of @kind, from RS_COLUMN_STRING to RS_COLUMN_WEIGHT, indexes. */
guint32 rs_profile_count_rows (const RsProfile *self, RsColumnKind kind);
/* How many samples were taken of @thread, which need not be its number of rows. */
guint64 rs_thread_count_samples (const RsThread *thread);
/* The index of @text, or RS_NONE. This scans the table: look a key up once, not once a row. */
RsStringIndex rs_profile_find_string (const RsProfile *self, const char *text);
/* The JSON text of a property, or NULL. */
const char *rs_profile_get_property (const RsProfile *self, const char *key);
/* The rows of schema_fields that belong to @schema: returns how many, from *out_first on. */
guint32 rs_profile_get_schema_fields (const RsProfile *self, RsSchemaIndex schema, guint32 *out_first);
/* The row of thread->fields that holds @key in the payload of @marker, or RS_NONE. */
guint32 rs_thread_find_marker_field (const RsThread *thread, guint32 marker, RsStringIndex key);
/* The row of level->notes for @span, or RS_NONE. */
guint32 rs_span_level_find_note (const RsSpanLevel *level, guint32 span);
/* The first span that ends after @time_ns or starts at it, or the level's length. */
guint32 rs_span_level_find (const RsSpanLevel *level, gint64 time_ns);

/* Makes derived data. It may call rs_profile_derive () for other keys. */
typedef gpointer (*RsDeriveFunc) (const RsProfile *profile, guint32 argument);

/* Derived data, such as a track's level-of-detail index: made once for each @derive and @argument by the
 * first thread that asks, and freed with the profile. */
gconstpointer rs_profile_derive (const RsProfile *self, RsDeriveFunc derive, guint32 argument,
                                 GDestroyNotify destroy);

/* What to show at first: the file's own range, else that of the data. It is never empty. */
RsRange rs_profile_get_range (const RsProfile *self);
/* Whether @range holds all that was recorded of a thread or a process with that start and end. */
gboolean rs_range_holds_life (RsRange range, const RsProfile *profile, gint64 start_ns, gint64 end_ns);
/* Each index from 0 to n_threads, to be freed. */
RsThreadIndex *rs_profile_list_threads (const RsProfile *self);
/* Each stack's category, with inheritance applied. */
const RsCategoryIndex *rs_profile_get_stack_categories (const RsProfile *self);
gboolean rs_profile_has_funcs (const RsProfile *self, RsFuncFlags flag);

G_END_DECLS
