/* What libringside and the collector share: the session, in System V segments.
 *
 * The collector makes each segment and marks it for removal at once, so nothing is ever left behind, and a
 * program attaches by number, without a descriptor or a file. rs-injection.h carries the number across exec.
 *
 * The session holds slots for processes and threads, and pools of blocks. A ring has one writer and is a
 * chain of blocks: the writer fills one and links the next, and the collector returns what it has read to
 * the pool. So an idle thread costs one small block, and a record of 8 MB is still contiguous.
 *
 * Programs claim slots and blocks; only the collector frees them. Programs can write to all of it, so the
 * collector copies a value before it checks it. Times are CLOCK_MONOTONIC unless they are called ticks. */
#pragma once

#include "recorder/protocol/rs-arch.h"
#include "recorder/protocol/rs-chain-copy.h"
#include "recorder/protocol/rs-request.h"
#include "recorder/protocol/rs-wait-events.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Its top byte counts the released layouts, so that a library of another release stays idle. */
#define RS_SESSION_MAGIC UINT64_C (0x0231454449534752)

/* Its default action is to be ignored, so a program that resets it only loses samples; and unlike SIGWINCH it
 * is hardly ever sent unasked. The handler also takes a sample when a descriptor raises it (F_SETSIG on a
 * perf event). core/rs-sample-signal.c keeps the program's own use of it working. */
#define RS_SAMPLE_SIGNAL SIGURG

enum
{
  RS_MAX_PROCESSES = 2048,
  RS_MAX_THREADS = 8192,
  RS_MAX_STACK_BYTES = 8 << 20,
  RS_MAX_STACK_AREAS = 3,
  RS_DEFAULT_FOREIGN_STACK_BYTES = 32 << 10,
  RS_MAX_BUILD_ID = 32,
  RS_MAX_PATH = 4096,
  RS_MAX_LIBRARY_PATH = 512,
};

/* ---- Rings ---- */

typedef struct
{
  uint32_t size, count;
} RsBlockClass;

#define RS_N_BLOCK_CLASSES 4
/* A ring that fills small blocks faster than they are read is busy, and takes this class from then on. */
#define RS_BUSY_BLOCK_CLASS 1
#define RS_SMALL_BLOCK_SIZE (8 << 10)

/* A process maps one pool: the largest that takes at most this fraction of the address space that it may use.
 */
#define RS_ADDRESS_SPACE_SHARE 32
/* With less than this the library stays out. */
#define RS_MIN_ADDRESS_SPACE (32 << 20)

/* In RsThreadSlot.waiting_in: the call repeats a wait that has just timed out. */
#define RS_RETRIED_CALL (UINT64_C (1) << 63)

/* Of 1, 8, 64 and 897 MB. Blocks are numbered from 1 in this order; 0 is none. */
#define RS_N_POOLS 4
#define RS_N_BLOCKS ((48 + 12 + 2) + (256 + 64 + 4) + (2048 + 92 + 8 + 1) + (16384 + 1024 + 192 + 16))
static const RsBlockClass rs_pools[RS_N_POOLS][RS_N_BLOCK_CLASSES] = {
  { { RS_SMALL_BLOCK_SIZE, 48 }, { 32 << 10, 12 }, { 128 << 10, 2 }, { 128 << 10, 0 } },
  { { RS_SMALL_BLOCK_SIZE, 256 }, { 64 << 10, 64 }, { 512 << 10, 4 }, { 512 << 10, 0 } },
  { { RS_SMALL_BLOCK_SIZE, 2048 },
    { 256 << 10, 92 },
    { 2 << 20, 8 },
    { RS_MAX_STACK_BYTES + (64 << 10), 1 } },
  { { RS_SMALL_BLOCK_SIZE, 16384 },
    { 256 << 10, 1024 },
    { 2 << 20, 192 },
    { RS_MAX_STACK_BYTES + (64 << 10), 16 } },
};

typedef struct
{
  _Atomic uint32_t used; /* Bytes of whole records in data. Storing it commits them. */
  _Atomic uint32_t next; /* Stored after the last store to used. */
  uint8_t padding[56];
  uint8_t data[];
} RsBlock;

typedef struct
{
  _Atomic uint32_t first_block;
  _Atomic uint32_t lost;                            /* Records dropped, as when the pool was empty. */
  _Atomic uint16_t n_claimed_blocks, n_read_blocks; /* They wrap. */
} RsRing;

/* ---- Slots ---- */

typedef enum
{
  RS_SLOT_FREE,
  RS_SLOT_CLAIMED, /* Being filled in. */
  RS_SLOT_LIVE,
  RS_SLOT_ENDED, /* Threads only: nothing more will be written. A killed thread stays LIVE. */
} RsSlotState;

/* One program image. After exec the same pid claims another slot, with a higher serial; the old image and
 * its threads are then gone. A forked child claims its own and lists its modules again. */
typedef struct
{
  _Atomic uint32_t state;
  int32_t pid, parent_pid;
  /* Rises whenever a module is unloaded, after the ring has said so. A module that the ring has not listed
   * yet (it came by dlopen) is in /proc/PID/maps, which holds for a sample if this still equals the
   * sample's generation after the file was read. If it does not, the ring now has the module. */
  _Atomic uint32_t generation;
  uint64_t serial;
  uint64_t
      own_address; /* Of this slot in the process. If the serial is not there, the process has exec'ed. */
  int64_t start_ns;
  _Atomic int32_t plan_request; /* The id of an RsCallPlan, plus 1. The collector clears it. */
  uint32_t forked;              /* Made by fork, not by exec. */
  uint32_t exit_code_plus_one;  /* Set as it exits. */
  RsRing ring;  /* COMMAND, MODULE and UNLOAD. Drain it after finding a sample and before unwinding it. */
  RsRing names; /* See rs-events.h. */

  _Atomic uint32_t
      must_linger; /* The collector sets it if it needs the process's memory to name its stacks. */

  /* The collector writes the recipe and then sets the flag, once, if it finds a script's runtime. */
  _Atomic uint32_t has_recipe;
  RsChainRecipe recipe;
} __attribute__ ((aligned (64))) RsProcessSlot;

typedef struct
{
  _Atomic uint32_t state;
  int32_t pid, tid;
  uint32_t process;           /* Index into processes. That slot went LIVE first. */
  _Atomic uint32_t has_timer; /* 0 for as long as the thread needs the sample signal for itself. */
  /* The collector sets has_descriptor before it has a perf event raise the sample signal, and goes on only if
   * refuses_descriptor is then clear. A thread that sets the latter, for good, rings the doorbell and waits
   * for the collector to close the event and clear the former. */
  _Atomic uint16_t has_descriptor, refuses_descriptor;
  uint64_t serial;
  int64_t start_ns;
  int64_t start_cpu_ns;   /* The thread's clock runs on across exec. */
  char name[16];          /* At the start; not always terminated. */
  uint64_t start_routine; /* 0 for a first thread. */
  /* The function of libc whose wait it is timing, and above the address a count of such calls or
   * RS_RETRIED_CALL; or 0. */
  _Atomic uint64_t waiting_in;

  /* The collector writes these two. */
  _Atomic uint32_t left_out; /* Its markers are not wanted. */
  /* How much to copy of a stack whose end is unknown (a coroutine's). Raise it when a walk runs out. */
  _Atomic uint32_t foreign_stack_bytes;

  RsRing samples; /* SAMPLE, CRASH, EXEC, EXEC_FAILED, THREAD_END and PROCESS_END */
  RsRing events;  /* See rs-events.h. */
  RsRing values;  /* Arguments of traced calls. */
} __attribute__ ((aligned (64))) RsThreadSlot;

/* ---- Processes that the library stays out of ---- */

typedef enum
{
  RS_OBSTACLE_NONE,
  RS_OBSTACLE_UNREADABLE_PROGRAM, /* Or it is neither ELF nor a script. */
  RS_OBSTACLE_STATIC,
  RS_OBSTACLE_SET_ID, /* Or it has file capabilities, or the process's real and effective ids differ. */
  RS_OBSTACLE_32_BITS,
  RS_OBSTACLE_OTHER_MACHINE,
  RS_OBSTACLE_OTHER_LOADER, /* As under Nix and Guix. It brings its own libc, which may be too old. */
  RS_OBSTACLE_MUSL,
  RS_OBSTACLE_UNREADABLE_LIBRARY, /* As after chroot. */
  RS_OBSTACLE_OTHER_USER,
  RS_OBSTACLE_PID_NAMESPACE,
  RS_OBSTACLE_IPC_NAMESPACE,
  RS_OBSTACLE_TIME_NAMESPACE,
  RS_OBSTACLE_ADDRESS_SPACE,
  RS_OBSTACLE_SANDBOX, /* The library fell silent there, and does not enter that process's children. */
  RS_OBSTACLE_NO_SLOT,
  RS_OBSTACLE_LOCKED_MEMORY, /* The library left, since mlockall would have failed with it there. */
  RS_OBSTACLE_TRACED,
  RS_N_OBSTACLES,
} RsObstacle;

#define RS_MAX_ABSENCES 64

/* The processes of one name that met one obstacle. */
typedef struct
{
  _Atomic uint32_t obstacle; /* Stored last. */
  _Atomic uint32_t count;
  int32_t pid;   /* Of the first, in the collector's namespace; or 0 if it could not know that. */
  char name[52]; /* The program's file name. */
} RsAbsence;

typedef enum
{
  RS_SESSION_SAMPLING = 1 << 0, /* Clear it to pause: timers keep firing but record nothing. */
  RS_SESSION_EVENTS = 1 << 1,
  RS_SESSION_SCOPES = 1 << 2, /* Stays set through a pause, so that the collector knows which are open. */
  RS_SESSION_MARKER_STACKS = 1 << 3,
  RS_SESSION_AUTOMATIC = 1 << 4, /* Markers that the program did not ask for. */
  RS_SESSION_ALL = (1 << 5) - 1,
  RS_SESSION_FAULTS = 1 << 5, /* Ticks carry a count of page faults. Off unless asked for. */
} RsSessionFlags;

typedef struct
{
  /* Set before any program starts. */
  uint64_t magic;
  int32_t id, collector_pid;
  int32_t pool_ids[RS_N_POOLS]; /* Of their segments, or -1. The first pool follows this struct. */
  uint64_t time_namespace;
  int64_t clock_offset_ns; /* Of CLOCK_REALTIME from CLOCK_MONOTONIC. */
  uint32_t traces_calls;
  uint32_t records_every_allocation;
  uint32_t counts_syscalls;
  int32_t tallies_id;    /* The segment of rs-syscall-tally.h, if it does. */
  uint32_t uses_tsc;     /* For the ticks of events. */
  uint32_t names_tracer; /* The collector is no ancestor, so under Yama each process must let it in. */
  int64_t interval_ns;   /* Of the timers: 1 fires on every tick, and 0 makes none. */
  char library_path[RS_MAX_LIBRARY_PATH];
  /* The companion libraries, or "" for none. */
  char allocations_path[RS_MAX_LIBRARY_PATH], glib_path[RS_MAX_LIBRARY_PATH];
  /* Robust, and held by the collector's thread for as long as it serves. */
  pthread_mutex_t collector_lock;

  _Alignas(64) _Atomic uint32_t flags;

  /* A futex. Programs raise it when a process starts, crashes or ends, and when blocks or slots run low.
   * Nobody rings for an ordinary record, so the collector also drains on a timer. */
  _Alignas(64) _Atomic uint32_t doorbell;
  _Atomic uint32_t collector_waiting;
  _Atomic int64_t announced_ns; /* When it last rang for a new image. */
  _Atomic uint64_t last_serial;
  _Atomic uint32_t last_id_range;          /* The upper half of the ids of tasks and stacks. */
  _Atomic uint32_t n_processes, n_threads; /* No slot from these on has ever been claimed. */
  _Atomic uint32_t n_plan_requests;
  _Atomic uint32_t n_drains;        /* How often the collector has been through all rings. */
  _Atomic uint32_t patches_refused; /* Modules whose calls could not be traced. */
  _Atomic uint32_t slots_refused;   /* Threads and processes that found no slot. */

  _Atomic uint32_t n_absences;
  RsAbsence absences[RS_MAX_ABSENCES];

  _Atomic uint32_t fatal_signals[1024]; /* See rs_session_note_exit (). */

  RsMailbox mailbox;
  RsWakeTable wakes;

  _Atomic uint32_t block_owners[RS_N_BLOCKS]; /* The offset of the RsRing in the session, or 0. */
  RsProcessSlot processes[RS_MAX_PROCESSES];
  RsThreadSlot threads[RS_MAX_THREADS];
} __attribute__ ((aligned (4096))) RsSession;

/* ---- Records of the process and sample rings ---- */

typedef enum
{
  RS_RECORD_COMMAND = 1, /* RsCommandRecord */
  RS_RECORD_MODULE,      /* RsModuleRecord */
  RS_RECORD_UNLOAD,      /* RsUnloadRecord */
  RS_RECORD_SAMPLE,      /* RsSampleRecord */
  RS_RECORD_CRASH,       /* RsSampleRecord */
  RS_RECORD_EXEC,        /* RsEndRecord: the thread is about to exec. */
  RS_RECORD_EXEC_FAILED, /* RsEndRecord: it goes on after all. */
  RS_RECORD_THREAD_END,  /* RsEndRecord */
  RS_RECORD_PROCESS_END, /* RsEndRecord: the thread called exit or _exit. */
  RS_RECORD_EXIT_STACK,  /* RsSampleRecord, just before PROCESS_END. Its pc is no return address. */
} RsRecordType;

typedef struct
{
  uint32_t size; /* With this header; a multiple of 8. */
  uint32_t type;
} RsRecordHeader;

/* Followed by the arguments, each with its NUL. */
typedef struct
{
  RsRecordHeader header;
  uint32_t length, padding;
} RsCommandRecord;

typedef enum
{
  RS_MODULE_EXECUTABLE = 1 << 0, /* /proc/PID/exe opens it even after it was deleted. */
  RS_MODULE_VDSO = 1 << 1,
} RsModuleFlags;

/* Holds for samples from this generation on, until an UNLOAD. Followed by the absolute path, with no NUL. */
typedef struct
{
  RsRecordHeader header;
  uint64_t start, end, bias;
  uint64_t file_offset;   /* Of start. */
  uint64_t device, inode; /* Of the path, when the module was listed. Only set if there is no build id. */
  uint32_t generation, flags;
  uint32_t path_length, build_id_length;
  uint8_t build_id[RS_MAX_BUILD_ID];
} RsModuleRecord;

/* The module at start is gone from this generation on. */
typedef struct
{
  RsRecordHeader header;
  uint64_t start;
  uint32_t generation, padding;
  int64_t time_ns; /* After it was unmapped. */
} RsUnloadRecord;

typedef enum
{
  RS_SAMPLE_FOREIGN = 1 << 0,    /* The last area ends at foreign_stack_bytes, not at a known end. */
  RS_SAMPLE_DESCRIPTOR = 1 << 1, /* Raised by a perf event, not by the timer. */
  RS_SAMPLE_NO_FAULT = 1 << 2,   /* The processor shows that the thread was not in a page fault. */
  RS_SAMPLE_AFTER_REST = 1 << 3, /* The signals since the last copy were passed over. */
} RsSampleFlags;

typedef struct
{
  uint64_t address;
  uint64_t size; /* A multiple of 8. */
} RsSampleArea;

/* Followed by the bytes of each area in turn, and then by those of the chain (rs-chain-copy.h). */
typedef struct
{
  RsRecordHeader header;
  int64_t time_ns;
  int64_t cpu_ns; /* The thread's CPU clock. */
  uint64_t registers[RS_SAMPLE_N_REGISTERS];
  uint32_t generation, flags;
  int32_t signal, signal_code; /* CRASH only, like fault_address. */
  union
  {
    uint64_t fault_address;
    uint64_t n_page_faults; /* The thread's so far, under RS_SESSION_FAULTS; else 0. */
  };
  RsSampleArea areas[RS_MAX_STACK_AREAS]; /* Unused ones are empty. */
  uint64_t chain_size;
} RsSampleRecord;

typedef struct
{
  uint64_t user_us, system_us, minor_faults, major_faults;
} RsKernelUsage;

typedef struct
{
  RsRecordHeader header;
  int64_t time_ns;
  int64_t cpu_ns; /* The thread's CPU clock. */
  char name[16];
  RsKernelUsage thread_usage;
  RsKernelUsage process_usage;  /* EXEC and PROCESS_END only, like the next. */
  uint64_t peak_resident_bytes; /* Of this image; or 0. */
} RsEndRecord;

_Static_assert(sizeof (RsBlock) == 64 && sizeof (RsThreadSlot) == 128
                   && sizeof (RsSampleRecord) == 104 + 8 * RS_SAMPLE_N_REGISTERS,
               "the layout is shared between builds");
