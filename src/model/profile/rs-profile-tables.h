/* The tables that every reader fills and every query reads. Times are nanoseconds on the profile's one
 * clock, whose zero is RsProfileMeta.start_time_ms. */
#pragma once

#include "model/base/rs-columns.h"
#include "model/base/rs-units.h"

G_BEGIN_DECLS

typedef guint32 RsStringIndex;
typedef guint32 RsCategoryIndex;
typedef guint32 RsLibIndex;
typedef guint32 RsFuncIndex;
typedef guint32 RsFrameIndex;
typedef guint32 RsStackIndex;
typedef guint32 RsSchemaIndex;
typedef guint32 RsProcessIndex;
typedef guint32 RsThreadIndex;

/* String 0 is "", and stands for an absent text. */
#define RS_EMPTY_STRING ((RsStringIndex) 0)
#define RS_NO_ADDRESS G_MAXUINT64
/* An unknown start or end of a thread, a process or the recording. */
#define RS_NO_TIME G_MININT64

/* ---- Shared by all threads ---- */

/* Strings are distinct, valid UTF-8 and end in a NUL. String i starts at text.byte + offset[i]. */
typedef struct
{
  RsRows rows;
  guint32 *offset;
} RsStringTable;

typedef struct
{
  RsRows rows;
  char *byte;
} RsTextTable;

/* Gecko's palette. Transparent marks idle time. */
typedef enum
{
  RS_COLOR_GREY,
  RS_COLOR_TRANSPARENT,
  RS_COLOR_PURPLE,
  RS_COLOR_GREEN,
  RS_COLOR_ORANGE,
  RS_COLOR_YELLOW,
  RS_COLOR_LIGHTBLUE,
  RS_COLOR_BLUE,
  RS_COLOR_BROWN,
  RS_COLOR_MAGENTA,
  RS_COLOR_RED,
  RS_COLOR_LIGHTRED,
  RS_COLOR_DARKGREY,
  RS_N_COLORS,
} RsColor;

/* Row 0 is always "Other", in grey. */
#define RS_CATEGORY_OTHER ((RsCategoryIndex) 0)

typedef struct
{
  RsRows rows;
  RsStringIndex *name;
  guint8 *color; /* RsColor */
} RsCategoryTable;

/* A category's own "Other" subcategory has no row: it is RS_NONE. */
typedef struct
{
  RsRows rows;
  RsCategoryIndex *category;
  RsStringIndex *name;
} RsSubcategoryTable;

typedef struct
{
  RsRows rows;
  RsStringIndex *name;
  RsStringIndex *path;
  RsStringIndex *debug_name;
  RsStringIndex *debug_path;
  RsStringIndex *breakpad_id;
  RsStringIndex *code_id; /* The ELF build id, in hex. */
  RsStringIndex *arch;
} RsLibTable;

typedef enum
{
  RS_FUNC_JS = 1 << 0, /* Of any script language. */
  RS_FUNC_RELEVANT_FOR_JS = 1 << 1,
  RS_FUNC_UNNAMED = 1 << 2,     /* The name is only an address: symbols could mend it. */
  RS_FUNC_LABEL = 1 << 3,       /* Not code: a scope, a slice, "[unsampled]". */
  RS_FUNC_INTERPRETER = 1 << 4, /* A script runtime's own native code, which is left out by default. */
} RsFuncFlags;

/* Lines and columns count from 1; 0 is unknown. */
typedef struct
{
  RsRows rows;
  RsStringIndex *name;
  RsLibIndex *lib;     /* Or RS_NONE. */
  RsStringIndex *file; /* A path or URL. */
  guint32 *line;       /* Where the function begins. */
  guint32 *column;
  guint8 *flags;             /* RsFuncFlags */
  RsStringIndex *scope_name; /* Of a recorded scope: its name without the text that may follow it. */
} RsFuncTable;

typedef struct
{
  RsRows rows;
  RsFuncIndex *func;
  guint64 *address; /* Within the function's lib, return addresses lowered by 1; or RS_NO_ADDRESS. */
  guint32 *line;    /* Where execution was. */
  guint32 *column;
  RsCategoryIndex *category; /* RS_NONE takes the caller's, and a root's is then RS_CATEGORY_OTHER. */
  guint32 *subcategory;      /* Or RS_NONE. */
  RsStringIndex *tier;       /* Gecko's "implementation", such as "baseline". */
  guint64 *context_id;       /* Gecko's inner window, or 0. */
  guint16 *inline_depth;     /* 0 unless inlined into the caller. */
} RsFrameTable;

/* prefix[i] < i, or RS_NONE for a root: one backward pass sums every subtree. */
typedef struct
{
  RsRows rows;
  RsStackIndex *prefix;
  RsFrameIndex *frame;
} RsStackTable;

typedef enum
{
  RS_DISPLAY_MARKER_CHART = 1 << 0,
  RS_DISPLAY_MARKER_TABLE = 1 << 1,
  RS_DISPLAY_TIMELINE_OVERVIEW = 1 << 2,
  RS_DISPLAY_TIMELINE_MEMORY = 1 << 3,
  RS_DISPLAY_TIMELINE_IPC = 1 << 4,
  RS_DISPLAY_TIMELINE_FILEIO = 1 << 5,
  RS_DISPLAY_TIMELINE_NETWORK = 1 << 6,
} RsDisplay;

/* A marker type. One that a file uses and does not describe has a row too, with declared = FALSE. */
typedef struct
{
  RsRows rows;
  RsStringIndex *name;
  RsStringIndex *description;
  RsStringIndex *chart_label; /* Templates, as in Gecko. */
  RsStringIndex *table_label;
  RsStringIndex *tooltip_label;
  RsStringIndex *color_field;
  guint8 *display; /* RsDisplay */
  guint8 *stack_based;
  guint8 *declared;
} RsSchemaTable;

typedef enum
{
  RS_FIELD_FORMAT_STRING,
  RS_FIELD_FORMAT_URL,
  RS_FIELD_FORMAT_FILE_PATH,
  RS_FIELD_FORMAT_SANITIZED_STRING,
  RS_FIELD_FORMAT_UNIQUE_STRING,
  RS_FIELD_FORMAT_FLOW_ID,
  RS_FIELD_FORMAT_TERMINATING_FLOW_ID,
  RS_FIELD_FORMAT_DURATION,
  RS_FIELD_FORMAT_TIME,
  RS_FIELD_FORMAT_SECONDS,
  RS_FIELD_FORMAT_MILLISECONDS,
  RS_FIELD_FORMAT_MICROSECONDS,
  RS_FIELD_FORMAT_NANOSECONDS,
  RS_FIELD_FORMAT_BYTES,
  RS_FIELD_FORMAT_INTEGER,
  RS_FIELD_FORMAT_DECIMAL,
  RS_FIELD_FORMAT_HEXADECIMAL,
  RS_FIELD_FORMAT_PID,
  RS_FIELD_FORMAT_TID,
  RS_FIELD_FORMAT_PERCENTAGE,
  RS_FIELD_FORMAT_LIST,
  RS_FIELD_FORMAT_TABLE, /* The row's text is the JSON of its columns. */
  RS_FIELD_FORMAT_FIXED, /* No key: the row's text is shown under its label. */
  RS_N_FIELD_FORMATS,
} RsFieldFormat;

typedef enum
{
  RS_SCHEMA_FIELD_SEARCHABLE = 1 << 0,
  RS_SCHEMA_FIELD_HIDDEN = 1 << 1,
} RsSchemaFieldFlags;

typedef enum
{
  RS_GRAPH_NONE,
  RS_GRAPH_BAR,
  RS_GRAPH_LINE,
  RS_GRAPH_LINE_FILLED,
  RS_N_GRAPHS,
} RsGraph;

/* Ordered by schema. */
typedef struct
{
  RsRows rows;
  RsSchemaIndex *schema;
  RsStringIndex *key;
  RsStringIndex *label;
  RsStringIndex *text;
  guint8 *format; /* RsFieldFormat */
  guint8 *flags;  /* RsSchemaFieldFlags */
  guint8 *graph;  /* RsGraph: the field is also plotted as a track. */
  RsStringIndex *graph_color;
} RsSchemaFieldTable;

/* Metadata that no query needs, kept to be shown and saved: "meta.oscpu", "pages". The last row of a key
 * counts. */
typedef struct
{
  RsRows rows;
  RsStringIndex *key;
  RsStringIndex *json;
} RsPropertyTable;

typedef struct
{
  RsRows rows;
  RsStringIndex *text;
} RsWarningTable;

typedef enum
{
  RS_GAP_PAUSED,
  RS_GAP_COLLECTING,
  RS_GAP_LOST,
  RS_GAP_OVERWRITTEN,
  RS_N_GAPS,
} RsGapKind;

/* Stretches in which data is missing. */
typedef struct
{
  RsRows rows;
  gint64 *start_ns;
  gint64 *end_ns;
  RsProcessIndex *process; /* RS_NONE: all. */
  RsThreadIndex *thread;   /* RS_NONE: all of the process. */
  guint8 *kind;            /* RsGapKind */
} RsGapTable;

typedef enum
{
  RS_NAMED_WEIGHT_DEFAULT = 1 << 0,    /* The file asks to be opened with it. */
  RS_NAMED_WEIGHT_IN_SAMPLES = 1 << 1, /* The samples' own weight column repeats it. */
  RS_NAMED_WEIGHT_IN_TIMES =
      1 << 2, /* The samples' times repeat it, so it adds nothing to what it stands for. */
} RsNamedWeightFlags;

/* The weights that a profile brings itself, such as a perf event or a sample type of pprof. Their values are
 * in the threads' tables of amounts. */
typedef struct
{
  RsRows rows;
  RsStringIndex *name;
  RsStringIndex *unit;       /* "nanoseconds", "bytes", "count" or another word. */
  RsStringIndex *stands_for; /* The name of a built-in weight that includes this one, or empty. */
  guint8 *flags;             /* RsNamedWeightFlags */
} RsNamedWeightTable;

typedef enum
{
  RS_PIN_MOMENT, /* end_ns == start_ns */
  RS_PIN_RANGE,
  RS_PIN_FUNCTION, /* Its times mean nothing. */
  RS_N_PINS,
} RsPin;

/* What users have written about the profile. The last five columns are an RsFuncKey. Use rs-notes.h. */
typedef struct
{
  RsRows rows;
  RsStringIndex *text;
  guint8 *pin; /* RsPin */
  gint64 *start_ns;
  gint64 *end_ns;
  RsStringIndex *func_name;
  RsStringIndex *library;
  RsStringIndex *file;
  guint32 *line;
  guint32 *column;
} RsNoteTable;

/* ---- Per thread ---- */

typedef enum
{
  RS_STATE_RUNNING,  /* Also where the file does not say. Its time beyond cpu_ns is unexplained waiting. */
  RS_STATE_RUNNABLE, /* Waiting for a CPU. */
  RS_STATE_BLOCKED,  /* For a reason that is none of the following. */
  RS_STATE_LOCK,
  RS_STATE_SLEEP,
  RS_STATE_IO,
  RS_STATE_POLL,
  RS_STATE_CHILD,
  RS_STATE_STOPPED, /* By Ctrl+Z, SIGSTOP or a debugger. */
  RS_N_STATES,
} RsState;

/* "Lock", "Waiting for a CPU" and so on, translated. */
const char *rs_state_get_label (RsState state);

/* Ordered by time. A row stands for wall_ns from time_ns on, of which cpu_ns were spent running. */
typedef struct
{
  RsRows rows;
  gint64 *time_ns;
  RsStackIndex *stack; /* Or RS_NONE. */
  gint64 *wall_ns;
  gint64 *cpu_ns;
  double *weight; /* What the file gives, in the thread's weight_unit; else 1. */
  float *event_delay_ms;
  guint8 *state; /* RsState */
  guint32
      *count; /* The samples taken: 0 if the row only continues one or is unsampled, many if it is a sum. */
} RsSampleTable;

/* What a thread waited on. */
typedef enum
{
  RS_WAIT_ON_OTHER,
  RS_WAIT_ON_MUTEX,
  RS_WAIT_ON_RWLOCK,
  RS_WAIT_ON_RUNTIME_LOCK, /* The GIL, Ruby's lock or a Java monitor. */
  RS_WAIT_ON_FILE_LOCK,
  RS_WAIT_ON_CONDITION,
  RS_WAIT_ON_SEMAPHORE,
  RS_WAIT_ON_BARRIER,
  RS_WAIT_ON_CHANNEL,
  RS_WAIT_ON_FUTEX, /* One that is known as none of the above. */
  RS_WAIT_ON_JOIN,
  RS_WAIT_ON_CHILD,
  RS_WAIT_ON_PIPE,
  RS_WAIT_ON_SOCKET,
  RS_WAIT_ON_EVENTFD,
  RS_WAIT_ON_SIGNAL,
  RS_WAIT_ON_TERMINAL,
  RS_WAIT_ON_TIMER,
  RS_WAIT_ON_DISK,
  RS_WAIT_ON_DESCRIPTORS, /* A poll, where it is not known which of them became ready. */
  RS_N_WAIT_TARGETS,
} RsWaitTarget;

typedef enum
{
  RS_WAKE_UNKNOWN, /* Also for a wait that had not ended when the data did. */
  RS_WAKE_THREAD,  /* The row's waker. */
  RS_WAKE_TIMEOUT,
  RS_WAKE_OUTSIDE, /* A device, the network, or a process that is not recorded. */
  RS_N_WAKES,
} RsWake;

typedef enum
{
  RS_WAIT_IN_POLL = 1 << 0, /* In poll, epoll_wait or select. The target is then what became ready. */
  RS_WAIT_ROUGH = 1 << 1,   /* Seen from outside: its times are good to some milliseconds. */
  RS_WAIT_UNENDED = 1 << 2,
} RsWaitFlags;

/* Single waits, ordered by time and not overlapping. They explain the thread's samples and add no time of
 * their own: the samples also hold the waits that were too short or too many to be kept here. */
typedef struct
{
  RsRows rows;
  gint64 *start_ns;
  gint64 *end_ns;        /* When the thread ran again. */
  gint64 *delay_ns;      /* How long before the end the waker acted; 0 if there is none. */
  RsStackIndex *stack;   /* Or RS_NONE. */
  RsStringIndex *object; /* "queue_lock", "0x55d0c0a012c0", "pipe:[4711]": unique in its process; or empty. */
  RsThreadIndex
      *waker; /* Or RS_NONE. For a lock it is the holder; for a join or a child, the one that ended. */
  RsStackIndex *waker_stack; /* Or RS_NONE. */
  guint8 *target;            /* RsWaitTarget */
  guint8 *wake;              /* RsWake */
  guint8 *flags;             /* RsWaitFlags */
} RsWaitTable;

/* System calls of one name that ended since the thread's previous row of that name. Ordered by time. */
typedef struct
{
  RsRows rows;
  gint64 *time_ns;
  RsStringIndex *name;
  guint32 *count;
  gint64 *total_ns;
} RsSyscallTable;

typedef enum
{
  RS_MARKER_INSTANT, /* end_ns == start_ns */
  RS_MARKER_INTERVAL,
  RS_MARKER_UNENDED,   /* A lone start: end_ns is the end of the thread. */
  RS_MARKER_UNSTARTED, /* A lone end: start_ns is the start of the thread. */
  RS_N_MARKER_PHASES,
} RsMarkerPhase;

/* Already paired, and in no particular order. start_ns <= end_ns. */
typedef struct
{
  RsRows rows;
  gint64 *start_ns;
  gint64 *end_ns;
  RsStringIndex *name;
  RsCategoryIndex *category;
  RsSchemaIndex *schema; /* Or RS_NONE. */
  RsStackIndex *stack;   /* Or RS_NONE. */
  guint32 *first_field;  /* In the thread's field table. */
  guint32 *n_fields;
  guint8 *phase; /* RsMarkerPhase */
} RsMarkerTable;

typedef enum
{
  RS_VALUE_NULL,
  RS_VALUE_BOOL, /* integer */
  RS_VALUE_INTEGER,
  RS_VALUE_REAL,
  RS_VALUE_STRING,  /* Also for unique strings and flow ids. */
  RS_VALUE_JSON,    /* string: the text of an array or object. */
  RS_VALUE_ADDRESS, /* integer, shown as text. Millions of them as strings would cost more than the calls. */
  RS_N_VALUE_KINDS,
} RsValueKind;

#define RS_ADDRESS_FORMAT "0x%" G_GINT64_MODIFIER "x"

static inline gboolean
rs_value_kind_has_string (RsValueKind kind)
{
  return kind == RS_VALUE_STRING || kind == RS_VALUE_JSON;
}

typedef union
{
  gint64 integer;
  double real;
  guint64 string;
} RsValue;

/* The payloads of markers and spans. Units are those of the schema; times are on the profile's clock. */
typedef struct
{
  RsRows rows;
  RsStringIndex *key;
  RsValue *value;
  guint8 *kind; /* RsValueKind */
} RsFieldTable;

/* NAN unless the field holds a number. */
static inline double
rs_field_get_number (const RsFieldTable *fields, guint32 field)
{
  if (fields->kind[field] == RS_VALUE_INTEGER)
    return (double) fields->value[field].integer;
  return fields->kind[field] == RS_VALUE_REAL ? fields->value[field].real : __builtin_nan ("");
}

/* In a span's duration: the other bits are a row of the level's long_spans. */
#define RS_SPAN_LONG ((guint32) 1 << 31)

/* 16 bytes a span. Read the end with rs_span_level_get_end (). */
typedef struct
{
  RsRows rows;
  gint64 *start_ns;
  guint32 *duration;
  RsStackIndex *stack; /* The span's own frame, below those of the spans around it. */
} RsSpanTable;

typedef struct
{
  RsRows rows;
  gint64 *end_ns;
} RsLongSpanTable;

typedef enum
{
  RS_SPAN_UNENDED = 1 << 0,   /* Still open when the data ends. */
  RS_SPAN_UNSTARTED = 1 << 1, /* Open before the data begins. */
} RsSpanFlags;

/* What only some spans have. Ordered by span. */
typedef struct
{
  RsRows rows;
  guint32 *span;
  guint32 *first_field;
  guint32 *n_fields;
  guint8 *flags; /* RsSpanFlags */
} RsSpanNoteTable;

/* A thread's spans of one nesting depth. They are in time order and do not overlap, so a chart finds the
 * span at a pixel by bisection and needs no index. */
typedef struct
{
  RsSpanTable spans;
  RsLongSpanTable long_spans;
  RsSpanNoteTable notes;
} RsSpanLevel;

static inline gint64
rs_span_level_get_end (const RsSpanLevel *level, guint32 span)
{
  guint32 duration = level->spans.duration[span];

  if (G_UNLIKELY (duration & RS_SPAN_LONG))
    return level->long_spans.end_ns[duration & ~RS_SPAN_LONG];
  return level->spans.start_ns[span] + duration;
}

static inline gint64
rs_span_level_get_duration (const RsSpanLevel *level, guint32 span)
{
  guint32 duration = level->spans.duration[span];

  return G_UNLIKELY (duration & RS_SPAN_LONG)
             ? rs_span_level_get_end (level, span) - level->spans.start_ns[span]
             : duration;
}

/* Ordered by time. */
typedef struct
{
  RsRows rows;
  gint64 *time_ns;
  RsStackIndex *stack; /* Or RS_NONE. */
  gint64 *bytes;       /* Negative for a free. */
  guint64 *address;    /* 0 if unknown; such an allocation is never counted as retained. */
  RsStringIndex *class_name;
  guint8 *is_js;
  guint32 *count; /* The blocks that the row stands for; 0 for what a partly unmapped block leaves. */
  float *error;   /* The standard error that sampling gives bytes and count, as a share of them. */
} RsAllocationTable;

/* The error of an exact row in an imported profile, where 0 means that it is unknown. */
#define RS_NO_ALLOCATION_ERROR G_MINFLOAT

/* What stacks add to the named weights. Ordered by time. */
typedef struct
{
  RsRows rows;
  gint64 *time_ns;
  RsStackIndex *stack; /* Or RS_NONE. */
  guint32 *weight;     /* A row of the named weights. */
  double *value;       /* In its unit. */
  guint32 *count;      /* The samples that the value rests on. */
} RsAmountTable;

/* ---- Per counter ---- */

/* Ordered by time. */
typedef struct
{
  RsRows rows;
  gint64 *time_ns;
  double *delta; /* The change since the previous row; the first row's is since zero. */
  double *operations;
} RsCounterSampleTable;

extern const RsTableLayout rs_string_layout, rs_text_layout, rs_category_layout, rs_subcategory_layout,
    rs_lib_layout, rs_func_layout, rs_frame_layout, rs_stack_layout, rs_schema_layout, rs_schema_field_layout,
    rs_property_layout, rs_warning_layout, rs_gap_layout, rs_sample_layout, rs_marker_layout, rs_field_layout,
    rs_span_layout, rs_long_span_layout, rs_span_note_layout, rs_allocation_layout, rs_named_weight_layout,
    rs_amount_layout, rs_wait_layout, rs_syscall_layout, rs_counter_sample_layout, rs_note_layout;

/* Gecko's words for the enums above. Each list ends in NULL; a display's place is its bit number. */
extern const char *const rs_color_names[];
extern const char *const rs_display_names[];
extern const char *const rs_field_format_names[];
extern const char *const rs_graph_names[];

/* The place of @name in one of those lists, or @fallback. */
guint rs_names_find (const char *const *names, const char *name, guint fallback);

G_END_DECLS
