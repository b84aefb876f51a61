/* Ringside's recorder: markers, scopes, counters, tasks and control. docs/api.md is the guide.
 *
 * Every function may be called from any thread, whether or not anything records. Texts are UTF-8 and are
 * copied. Times are nanoseconds of ringside_now (). Define RINGSIDE_DISABLE to compile it all away. */
#ifndef RINGSIDE_H
#define RINGSIDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C"
{
#endif

/* clang-format off */
#if defined RINGSIDE_DISABLE
#define RINGSIDE_API_ static inline __attribute__ ((unused))
#define RINGSIDE_OR_(...) { return __VA_ARGS__; }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#elif defined __clang__
#define RINGSIDE_API_ __attribute__ ((visibility ("default"), nothrow))
#define RINGSIDE_OR_(...) ;
#else
#define RINGSIDE_API_ __attribute__ ((visibility ("default"), nothrow, noplt))
#define RINGSIDE_OR_(...) ;
#endif

#ifdef __cplusplus
#define RINGSIDE_ZERO_(type) type {}
#else
#define RINGSIDE_ZERO_(type) (type) { 0 }
#endif

/* Longer names and scope texts are cut at a character and end in an ellipsis, within this many bytes. */
#define RINGSIDE_MAX_LABEL_BYTES 512
/* A marker whose texts together are longer is refused. */
#define RINGSIDE_MAX_MARKER_BYTES 65536
#define RINGSIDE_MAX_FIELDS 32

/* Whether events are being stored. Test it before preparing costly arguments. */
#ifdef RINGSIDE_DISABLE
#define ringside_is_active() false
#else
extern __attribute__ ((visibility ("default"))) const uint32_t *ringside_flags_;
#define RINGSIDE_HAS_FLAG_(flag) \
  __builtin_expect (__atomic_load_n (__atomic_load_n (&ringside_flags_, __ATOMIC_ACQUIRE), __ATOMIC_RELAXED) & (flag), 0)
#define ringside_is_active() RINGSIDE_HAS_FLAG_ (2)
#endif

/* CLOCK_MONOTONIC. */
RINGSIDE_API_ int64_t ringside_now (void) RINGSIDE_OR_ (0)

/* ---- Names: each is stored once, and stays valid for the life of the process. 0 is none. ---- */

typedef uint32_t RingsideCategory;
typedef uint32_t RingsideName;

typedef enum
{
  RINGSIDE_GREY, RINGSIDE_TRANSPARENT, RINGSIDE_PURPLE, RINGSIDE_GREEN, RINGSIDE_ORANGE, RINGSIDE_YELLOW,
  RINGSIDE_LIGHTBLUE, RINGSIDE_BLUE, RINGSIDE_BROWN, RINGSIDE_MAGENTA, RINGSIDE_RED, RINGSIDE_LIGHTRED,
  RINGSIDE_DARKGREY
} RingsideColor;

RINGSIDE_API_ RingsideCategory ringside_category (const char *name, RingsideColor color) RINGSIDE_OR_ (0)
RINGSIDE_API_ RingsideCategory ringside_subcategory (RingsideCategory category, const char *name) RINGSIDE_OR_ (0)
RINGSIDE_API_ RingsideName ringside_name (const char *text, RingsideCategory category) RINGSIDE_OR_ (0)

/* ---- Stacks. A stack can be given to markers of any thread of the process. 0 is none. ---- */

typedef uint64_t RingsideStack;

/* For a marker: the stack of the call that adds it. */
#define RINGSIDE_STACK_HERE ((RingsideStack) 1)

RINGSIDE_API_ RingsideStack ringside_stack_capture (void) RINGSIDE_OR_ (0)
/* Waits for the collector. @thread is a kernel thread id, as from gettid (). */
RINGSIDE_API_ RingsideStack ringside_stack_of_thread (int thread) RINGSIDE_OR_ (0)

/* ---- Marker types ---- */

typedef uint32_t RingsideType;

/* Built in, with these fields in this order. */
enum
{
  RINGSIDE_TYPE_TEXT = 1, /* text */
  RINGSIDE_TYPE_LOG,      /* module, message, level */
  RINGSIDE_TYPE_FILE_IO,  /* operation, path, bytes */
  RINGSIDE_TYPE_NETWORK   /* URL, method, response status, content type, bytes, and the times at which the
                           * name lookup, the connecting, the request and the response began */
};

typedef enum
{
  RINGSIDE_FORMAT_STRING, RINGSIDE_FORMAT_URL, RINGSIDE_FORMAT_FILE_PATH, RINGSIDE_FORMAT_SANITIZED_STRING,
  RINGSIDE_FORMAT_UNIQUE_STRING, RINGSIDE_FORMAT_FLOW, RINGSIDE_FORMAT_TERMINATING_FLOW,
  RINGSIDE_FORMAT_DURATION, RINGSIDE_FORMAT_TIME, RINGSIDE_FORMAT_SECONDS, RINGSIDE_FORMAT_MILLISECONDS,
  RINGSIDE_FORMAT_MICROSECONDS, RINGSIDE_FORMAT_NANOSECONDS, RINGSIDE_FORMAT_BYTES, RINGSIDE_FORMAT_INTEGER,
  RINGSIDE_FORMAT_DECIMAL, RINGSIDE_FORMAT_HEXADECIMAL, RINGSIDE_FORMAT_PID, RINGSIDE_FORMAT_TID,
  RINGSIDE_FORMAT_PERCENTAGE,
  RINGSIDE_FORMAT_LIST,  /* The value is a JSON array. */
  RINGSIDE_FORMAT_TABLE, /* The value is a JSON array of rows, and the field's text the array of columns. */
  RINGSIDE_FORMAT_FIXED  /* Takes no key and no value: the field's text is shown under its label. */
} RingsideFormat;

enum
{
  RINGSIDE_FIELD_SEARCHABLE = 1 << 0,
  RINGSIDE_FIELD_HIDDEN = 1 << 1
};

enum
{
  RINGSIDE_DISPLAY_CHART = 1 << 0,
  RINGSIDE_DISPLAY_TABLE = 1 << 1,
  RINGSIDE_DISPLAY_OVERVIEW = 1 << 2,
  RINGSIDE_DISPLAY_MEMORY = 1 << 3,
  RINGSIDE_DISPLAY_IPC = 1 << 4,
  RINGSIDE_DISPLAY_FILE_IO = 1 << 5,
  RINGSIDE_DISPLAY_NETWORK = 1 << 6
};

typedef struct
{
  const char *key;
  const char *label;
  RingsideFormat format;
  unsigned flags;
  const char *text;
} RingsideField;

typedef struct
{
  const char *name;
  const RingsideField *fields;
  size_t n_fields;
  const char *chart_label; /* Templates such as "{marker.name}: {marker.data.KEY}". */
  const char *tooltip_label;
  const char *table_label;
  unsigned display; /* 0 is the chart and the table. */
} RingsideTypeInfo;

/* 0 if it has no name or too many fields. */
RINGSIDE_API_ RingsideType ringside_type (const RingsideTypeInfo *info) RINGSIDE_OR_ (0)

/* ---- Markers ---- */

typedef enum
{
  RINGSIDE_VALUE_NULL, RINGSIDE_VALUE_BOOL, RINGSIDE_VALUE_INTEGER, RINGSIDE_VALUE_DOUBLE, RINGSIDE_VALUE_TIME,
  RINGSIDE_VALUE_TEXT, RINGSIDE_VALUE_NAME, RINGSIDE_VALUE_FLOW, RINGSIDE_VALUE_JSON
} RingsideValueKind;

typedef struct
{
  RingsideValueKind kind;
  union { int64_t integer; double real; const char *text; } as;
} RingsideValue;

#define RINGSIDE_VALUE_(function, type, value_kind, member) \
  static inline RingsideValue function (type content) \
  { RingsideValue value; value.kind = value_kind; value.as.member = (__typeof__ (value.as.member)) content; return value; }

RINGSIDE_VALUE_ (ringside_bool, bool, RINGSIDE_VALUE_BOOL, integer)
RINGSIDE_VALUE_ (ringside_integer, int64_t, RINGSIDE_VALUE_INTEGER, integer)
RINGSIDE_VALUE_ (ringside_double, double, RINGSIDE_VALUE_DOUBLE, real)
RINGSIDE_VALUE_ (ringside_time, int64_t, RINGSIDE_VALUE_TIME, integer)
RINGSIDE_VALUE_ (ringside_text, const char *, RINGSIDE_VALUE_TEXT, text)
RINGSIDE_VALUE_ (ringside_interned, RingsideName, RINGSIDE_VALUE_NAME, integer)
RINGSIDE_VALUE_ (ringside_flow, uint64_t, RINGSIDE_VALUE_FLOW, integer)
RINGSIDE_VALUE_ (ringside_json, const char *, RINGSIDE_VALUE_JSON, text)
static inline RingsideValue ringside_null (void) { RingsideValue value = { RINGSIDE_VALUE_NULL, { 0 } }; return value; }

typedef enum
{
  RINGSIDE_INSTANT,  /* At start_ns. */
  RINGSIDE_INTERVAL, /* From start_ns to end_ns. */
  RINGSIDE_START,    /* From start_ns until the next end of the same name on the same thread. */
  RINGSIDE_END       /* At end_ns. */
} RingsideTiming;

/* Members left 0 mean: no type, an instant, now, no stack, this thread, no context. */
typedef struct
{
  RingsideName name;
  RingsideType type;
  RingsideTiming timing;
  int64_t start_ns;
  int64_t end_ns;
  RingsideStack stack;
  int thread;
  uint64_t context;
} RingsideMarker;

/* @values go to the type's keyed fields in order. Returns whether the marker was stored. */
RINGSIDE_API_ bool ringside_marker (const RingsideMarker *marker, const RingsideValue *values, size_t n_values) RINGSIDE_OR_ (false)
/* An instant, of the text type unless @text is NULL. */
RINGSIDE_API_ bool ringside_mark (RingsideName name, const char *text) RINGSIDE_OR_ (false)

/* ---- Scopes ---- */

typedef uint32_t RingsideScope;

/* The scope is called @name, then @text after a space; either may be absent. @text should last as long as the
 * scope, to be found if recording starts meanwhile. Leaving a scope also leaves those still open within it. */
RINGSIDE_API_ RingsideScope ringside_scope_enter (RingsideName name, const char *text) RINGSIDE_OR_ (0)
RINGSIDE_API_ void ringside_scope_leave (RingsideScope scope) RINGSIDE_OR_ ()

/* ---- Counters ---- */

typedef uint32_t RingsideCounter;

/* @category and @description may be NULL. The category "Memory" means that it counts bytes. */
RINGSIDE_API_ RingsideCounter ringside_counter (const char *name, const char *category, const char *description) RINGSIDE_OR_ (0)
RINGSIDE_API_ void ringside_count (RingsideCounter counter, double change, uint32_t n_operations) RINGSIDE_OR_ ()

/* For an allocator of the program's own. @bytes is what the block stands for, if only some are reported. */
RINGSIDE_API_ void ringside_allocated (const void *address, uint64_t bytes) RINGSIDE_OR_ ()
RINGSIDE_API_ void ringside_freed (const void *address, uint64_t bytes) RINGSIDE_OR_ ()

/* ---- Tasks ---- */

/* A plain value, to be queued along with the work. All 0 is no task. */
typedef struct
{
  uint64_t id;
  uint64_t source;
  RingsideName source_kind;
  RingsideName name;
  const void *code;
} RingsideTask;

/* Makes a child of the thread's current task. Without a @name, the function at @code names it. */
RINGSIDE_API_ RingsideTask ringside_task_dispatch (RingsideName name, const void *code, int64_t delay_ns) RINGSIDE_OR_ (RINGSIDE_ZERO_ (RingsideTask))
/* Each makes a task current and returns the one that was, for ringside_task_end (). A source event, such as a
 * click or a request, is a task with no parent from which others descend. */
RINGSIDE_API_ RingsideTask ringside_task_begin (RingsideTask task) RINGSIDE_OR_ (RINGSIDE_ZERO_ (RingsideTask))
RINGSIDE_API_ RingsideTask ringside_source_event_begin (RingsideName kind) RINGSIDE_OR_ (RINGSIDE_ZERO_ (RingsideTask))
RINGSIDE_API_ void ringside_task_end (RingsideTask outer) RINGSIDE_OR_ ()
RINGSIDE_API_ RingsideTask ringside_task_current (void) RINGSIDE_OR_ (RINGSIDE_ZERO_ (RingsideTask))
RINGSIDE_API_ void ringside_task_label (const char *text) RINGSIDE_OR_ ()

/* ---- The calling thread. Threads are recorded without registering. ---- */

/* The outermost registration names the thread; after its unregistration the thread is not recorded. */
RINGSIDE_API_ void ringside_thread_register (const char *name) RINGSIDE_OR_ ()
RINGSIDE_API_ void ringside_thread_unregister (void) RINGSIDE_OR_ ()
/* The time between these is idle, not a stall. */
RINGSIDE_API_ void ringside_thread_sleep (void) RINGSIDE_OR_ ()
RINGSIDE_API_ void ringside_thread_wake (void) RINGSIDE_OR_ ()
RINGSIDE_API_ bool ringside_thread_is_recorded (void) RINGSIDE_OR_ (false)

/* ---- Control. These wait for the collector. After false, ringside_get_error () says why. ---- */

typedef enum
{
  RINGSIDE_STOPPED,
  RINGSIDE_RECORDING,
  RINGSIDE_PAUSED
} RingsideState;

enum
{
  RINGSIDE_NO_STACK_SAMPLING = 1 << 0,
  RINGSIDE_NO_MARKER_STACKS = 1 << 1,
  RINGSIDE_NO_AUTOMATIC_MARKERS = 1 << 2,
  /* These reach threads that the filter leaves out. */
  RINGSIDE_CPU_OF_ALL_THREADS = 1 << 3,
  RINGSIDE_SAMPLES_OF_ALL_THREADS = 1 << 4,
  RINGSIDE_MARKERS_OF_ALL_THREADS = 1 << 5
};

/* Members left 0 take their defaults. */
typedef struct
{
  uint64_t buffer_bytes; /* The most that is kept, compressed. */
  int64_t duration_ns;   /* Only this much of the recent past is kept. */
  int64_t interval_ns;   /* Between samples. */
  uint32_t features;
  char threads[256]; /* Patterns with * and ?, separated by commas. */
} RingsideSettings;

typedef struct
{
  uint64_t used_bytes;
  uint64_t limit_bytes; /* 0 if there is none. */
  uint64_t lost_records;
} RingsideBufferUse;

typedef enum
{
  RINGSIDE_CAPTURE,
  RINGSIDE_PROCESSED_JSON,
  RINGSIDE_GECKO_JSON
} RingsideFileFormat;

/* @settings may be NULL. The second does nothing if recording goes on with the same settings. */
RINGSIDE_API_ bool ringside_start (const RingsideSettings *settings) RINGSIDE_OR_ (false)
RINGSIDE_API_ bool ringside_ensure_started (const RingsideSettings *settings) RINGSIDE_OR_ (false)
RINGSIDE_API_ bool ringside_stop (void) RINGSIDE_OR_ (false)
RINGSIDE_API_ bool ringside_pause (void) RINGSIDE_OR_ (false)
RINGSIDE_API_ bool ringside_resume (void) RINGSIDE_OR_ (false)
/* Returns once the collector has all that any thread wrote before the call. */
RINGSIDE_API_ bool ringside_flush (void) RINGSIDE_OR_ (false)

/* The name chooses the format: .json and .json.gz are processed JSON, and anything else is a capture. The file
 * appears whole or not at all. */
RINGSIDE_API_ bool ringside_save (const char *path) RINGSIDE_OR_ (false)
/* The profile so far, followed by a NUL; or NULL. Pass it to free (). @out_size may be NULL. */
RINGSIDE_API_ char *ringside_get_profile (RingsideFileFormat format, size_t *out_size) RINGSIDE_OR_ (NULL)

RINGSIDE_API_ RingsideState ringside_get_state (void) RINGSIDE_OR_ (RINGSIDE_STOPPED)
RINGSIDE_API_ bool ringside_get_settings (RingsideSettings *out_settings) RINGSIDE_OR_ (false)
RINGSIDE_API_ bool ringside_get_buffer_use (RingsideBufferUse *out_use) RINGSIDE_OR_ (false)
RINGSIDE_API_ uint32_t ringside_get_available_features (void) RINGSIDE_OR_ (0)
/* Of the calling thread's last failed call. */
RINGSIDE_API_ const char *ringside_get_error (void) RINGSIDE_OR_ ("Ringside is disabled in this build")

/* Runs in the thread that starts, stops, pauses or resumes; and at once on being added, unless stopped. */
typedef void (*RingsideStateCallback) (RingsideState state, void *data);
RINGSIDE_API_ bool ringside_add_state_callback (RingsideStateCallback callback, void *data) RINGSIDE_OR_ (false)
RINGSIDE_API_ void ringside_remove_state_callback (RingsideStateCallback callback, void *data) RINGSIDE_OR_ ()

/* ---- Macros. A literal name is looked up once, so each use of a macro keeps its first category. ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef RINGSIDE_DISABLE
#pragma GCC diagnostic pop

#define RINGSIDE_CATEGORY(name, color) ((RingsideCategory) 0)
#define RINGSIDE_NAME_IN(category, text) ((RingsideName) 0)
#define RINGSIDE_SCOPE_IN(category, name) (void) sizeof (!(category) + !(name))
#define RINGSIDE_SCOPE_TEXT(name, text) (void) sizeof (!(name) + !(text))
#define RINGSIDE_MARK_TEXT(name, text) ringside_result_ (!sizeof (!(name) + !(text)))
#define RINGSIDE_COUNT(name, change) (void) sizeof (!(name) + (change))

#else

#define RINGSIDE_JOIN_(a, b) a##b
#define RINGSIDE_UNIQUE_(a, b) RINGSIDE_JOIN_ (a, b)
#define RINGSIDE_IS_LITERAL_(text) \
  __extension__ ({ __attribute__ ((unused)) static const bool ringside_literal_ = __builtin_constant_p (text) ? 1 : 0; ringside_literal_; })
#define RINGSIDE_ONCE_(lookup) RINGSIDE_ONCE_AS_ (RINGSIDE_UNIQUE_ (ringside_id_, __COUNTER__), lookup)
#define RINGSIDE_ONCE_AS_(id, lookup) \
  __extension__ ({ \
    static uint32_t id; \
    __builtin_expect (__atomic_load_n (&id, __ATOMIC_ACQUIRE) != 0, 1) ? __atomic_load_n (&id, __ATOMIC_ACQUIRE) \
                                                                       : ringside_remember_ (&id, lookup); \
  })
#define RINGSIDE_LOOK_UP_(text, lookup) (RINGSIDE_IS_LITERAL_ (text) ? RINGSIDE_ONCE_ (lookup) : (lookup))
#define RINGSIDE_SCOPED_(name, text) \
  __attribute__ ((cleanup (ringside_leave_), unused)) const RingsideScope RINGSIDE_UNIQUE_ (ringside_scope_, __COUNTER__) \
    = ringside_enter_ (name, text)

/* The function places the scope among inlined frames. */
RINGSIDE_API_ RingsideName ringside_scope_name_ (const char *text, RingsideCategory category, const char *function);
/* For the libraries that add markers to programs that did not ask for them. */
RINGSIDE_API_ bool ringside_wants_automatic_markers_ (void);

#define RINGSIDE_INLINE_ static inline __attribute__ ((always_inline, no_instrument_function))

RINGSIDE_INLINE_ uint32_t ringside_remember_ (uint32_t *cache, uint32_t id) { __atomic_store_n (cache, id, __ATOMIC_RELEASE); return id; }

/* A thread's open scopes. While nothing records, the macros keep this up to date without a call. */
#define RINGSIDE_KEPT_SCOPES_ 256
typedef struct { RingsideName name; uint32_t stack_pointer; const char *text; } RingsideOpenScope_;
typedef struct { uint32_t depth; RingsideOpenScope_ outermost[RINGSIDE_KEPT_SCOPES_]; } RingsideOpenScopes_;
extern __attribute__ ((visibility ("default"), tls_model ("initial-exec"))) __thread RingsideOpenScopes_ *ringside_scopes_;

RINGSIDE_INLINE_ RingsideScope
ringside_push_ (RingsideOpenScopes_ *scopes, RingsideName name, uint32_t stack_pointer, const char *text)
{
  RingsideScope depth = scopes->depth++;

  __atomic_signal_fence (__ATOMIC_SEQ_CST);
  if (__builtin_expect (depth < RINGSIDE_KEPT_SCOPES_, 1))
    {
      scopes->outermost[depth].name = name;
      scopes->outermost[depth].stack_pointer = stack_pointer;
      scopes->outermost[depth].text = text;
    }
  return depth;
}

RINGSIDE_INLINE_ RingsideScope
ringside_enter_ (RingsideName name, const char *text)
{
  RingsideOpenScopes_ *scopes = ringside_scopes_;
  uint32_t stack_pointer;

  if (RINGSIDE_HAS_FLAG_ (4) || __builtin_expect (!scopes, 0))
    return ringside_scope_enter (name, text);
#ifdef __aarch64__
  __asm__ volatile ("mov %w0, wsp" : "=r" (stack_pointer));
#else
  __asm__ volatile ("mov {%%esp, %0|%0, esp}" : "=r" (stack_pointer));
#endif
  return ringside_push_ (scopes, name, stack_pointer, text);
}

RINGSIDE_INLINE_ void
ringside_leave_ (const RingsideScope *scope)
{
  RingsideOpenScopes_ *scopes = ringside_scopes_;

  if (RINGSIDE_HAS_FLAG_ (4))
    ringside_scope_leave (*scope);
  else if (__builtin_expect (scopes && *scope < scopes->depth, 1))
    scopes->depth = *scope;
}

#define RINGSIDE_CATEGORY(name, color) RINGSIDE_LOOK_UP_ (name, ringside_category (name, color))
#define RINGSIDE_NAME_IN(category, text) RINGSIDE_LOOK_UP_ (text, ringside_name (text, category))
#define RINGSIDE_SCOPE_IN(category, name) \
  RINGSIDE_SCOPED_ (RINGSIDE_ONCE_ (ringside_scope_name_ (RINGSIDE_IS_LITERAL_ (name) ? (name) : "", category, __func__)), \
                    RINGSIDE_IS_LITERAL_ (name) ? NULL : (name))
#define RINGSIDE_SCOPE_TEXT(name, text) RINGSIDE_SCOPED_ (RINGSIDE_LOOK_UP_ (name, ringside_scope_name_ (name, 0, __func__)), text)
#define RINGSIDE_MARK_TEXT(name, text) ringside_result_ (ringside_is_active () && ringside_mark (RINGSIDE_NAME (name), text))
#define RINGSIDE_COUNT(name, change) \
  (ringside_is_active () ? ringside_count (RINGSIDE_LOOK_UP_ (name, ringside_counter (name, NULL, NULL)), (double) (change), 1) : (void) 0)

#endif

/* NOLINTEND(bugprone-macro-parentheses) */

/* A call, so that ignoring a macro's result draws no warning. */
static inline __attribute__ ((always_inline, no_instrument_function)) bool ringside_result_ (bool stored) { return stored; }

#define RINGSIDE_NAME(text) RINGSIDE_NAME_IN (0, text)
#define RINGSIDE_SCOPE(name) RINGSIDE_SCOPE_IN (0, name)
#define RINGSIDE_MARK(name) RINGSIDE_MARK_TEXT (name, (const char *) 0)
  /* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
