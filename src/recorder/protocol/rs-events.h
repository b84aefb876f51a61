/* The format of the events ring and of the names ring.
 *
 * An events ring is a stream of 64-bit words. An event's first word holds, from the lowest bit up:
 *
 *   kind (3 bits) | payload (38 bits) | ticks since the previous event (23 bits)
 *
 * A longer gap is bridged by a TIME word. Ticks are the time stamp counter's if the session says so, and
 * otherwise CLOCK_MONOTONIC. */
#pragma once

#include "recorder/include/ringside.h"
#include "recorder/protocol/rs-protocol.h"

typedef enum
{
  RS_WORD_TIME,  /* All the other 61 bits are the ticks now. */
  RS_WORD_ENTER, /* A scope. The payload is a name, then a stack position. */
  RS_WORD_LEAVE, /* The payload is the number of scopes that stay open. */
  RS_WORD_CALL,  /* A traced call. See rs-call-events.h, also for the next. */
  RS_WORD_RETURN,
  RS_WORD_EVENT,  /* The payload is an RsEventType, then the number of words that follow. */
  RS_WORD_VALUES, /* Of a traced call, if they have no text. See rs-call-events.h. */
} RsWordKind;

enum
{
  RS_WORD_KIND_BITS = 3,
  RS_WORD_PAYLOAD_BITS = 38,
  RS_WORD_DELTA_BITS = 23,
  RS_ENTER_NAME_BITS = 18,
  RS_EVENT_TYPE_BITS = 8,
  RS_STACK_POSITION_BITS = 20,
};

static inline uint64_t
rs_low_bits (uint64_t value, int n_bits)
{
  return value & ((UINT64_C (1) << n_bits) - 1);
}

/* Enough of a stack pointer to tell the frames of one stack apart. */
static inline uint32_t
rs_stack_position (uint64_t stack_pointer)
{
  return rs_low_bits (stack_pointer >> 4, RS_STACK_POSITION_BITS);
}

typedef enum
{
  RS_EVENT_RESET,         /* Scope events may be missing before this. The scopes now open follow. */
  RS_EVENT_ENTER,         /* RsEnterEvent, then the text. */
  RS_EVENT_MARKER,        /* See RS_MARKER_TAG_BITS. */
  RS_EVENT_STACK,         /* A RingsideStack, then an RsSampleRecord with its areas. */
  RS_EVENT_COUNT,         /* RsCountEvent */
  RS_EVENT_ALLOCATION,    /* RsAllocationEvent */
  RS_EVENT_TASK_DISPATCH, /* RsTaskEvent */
  RS_EVENT_TASK_BEGIN,    /* RsTaskEvent */
  RS_EVENT_TASK_END,      /* RsTaskEvent */
  RS_EVENT_TASK_LABEL,    /* RsTaskEvent, then the text. */
  RS_EVENT_REGISTER,      /* RsRegisterEvent */
  RS_EVENT_STALL,         /* The ticks at which the thread began to wait for room in this ring. */
  RS_EVENT_VALUES,        /* The tracer's. */
  RS_EVENT_HEAP,          /* See rs-heap-events.h. */
  RS_EVENT_WAIT,          /* RsWaitEvent */
  RS_EVENT_WAKE,          /* RsWakeEvent */
  RS_EVENT_TURN,          /* RsTurnEvent */
  RS_EVENT_SYSCALL,       /* RsSyscallEvent */
} RsEventType;

/* A text that follows an event fills it, and is padded with NULs. */
typedef struct
{
  RingsideName name;
  uint32_t position : 31;
  uint32_t was_open : 1; /* It began at some earlier time. */
} RsEnterEvent;

/* A marker is a run of tagged numbers, since what it costs is mostly the memory that it fills. Each is a byte
 * with a tag below and a size above, and then that many of the number's low bytes:
 *
 *   the name     tagged with the timing
 *   the type     tagged 1 if the RS_N_EXTRAS follow
 *   each value   tagged with its kind plus 1. A text's number is its length, and the text follows.
 *
 * Zeros fill the last word. */
#define RS_MARKER_TAG_BITS 4

enum
{
  RS_EXTRA_START_NS,
  RS_EXTRA_END_NS,
  RS_EXTRA_STACK, /* RINGSIDE_STACK_HERE is the ring's latest. */
  RS_EXTRA_THREAD,
  RS_EXTRA_CONTEXT,
  RS_N_EXTRAS,
};

typedef struct
{
  RingsideCounter counter;
  uint32_t n_operations;
  double change;
} RsCountEvent;

typedef struct
{
  uint64_t address;
  int64_t bytes; /* Negative for a free. An allocation has the ring's latest stack. */
} RsAllocationEvent;

typedef struct
{
  RingsideTask task;
  uint64_t parent;
  int64_t delay_ns;
} RsTaskEvent;

typedef struct
{
  RingsideName name;
  int32_t depth; /* Of registrations, after this event. */
} RsRegisterEvent;

/* ---- The names ring. A name is there before any event that uses it. ---- */

/* Names are numbered in order from this on. The lower numbers are built in. */
enum
{
  RS_NAME_THREAD_START = 8,
  RS_NAME_PROCESS_START,
  RS_NAME_ASLEEP,
  RS_NAME_FILE_IO,
  RS_FIRST_NAME = 16,
};

typedef enum
{
  RS_NAME_CATEGORY,    /* The argument is a colour. */
  RS_NAME_SUBCATEGORY, /* The argument is a category. */
  RS_NAME_TEXT, /* The argument is a category, a subcategory or 0. A scope's function may follow the text. */
  RS_NAME_COUNTER, /* The texts are the name, the category and the description. */
  /* The argument is the display. The texts are the name and the chart, tooltip and table labels; then for
   * each field its key, label and text, and two letters: its format and its flags, each added to 'A'. */
  RS_NAME_TYPE,
  RS_NAME_SCRIPT, /* See rs-call-events.h. */
} RsNameKind;

/* The header's type is the kind. Followed by texts, each with its NUL. */
typedef struct
{
  RsRecordHeader header;
  uint32_t argument, length;
} RsNameRecord;
