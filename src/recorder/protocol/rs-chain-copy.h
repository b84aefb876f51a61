/* Copies the chain of frames that an interpreter keeps on the heap, by a recipe that the collector wrote.
 *
 * The copy is complete in itself: with the frames come their code objects, and the names and line tables that
 * those point to. A running frame keeps its code alive, so nothing in a copy can have been freed or reused,
 * and it can be read after the process has gone.
 *
 * The signal handler copies its own thread's chain, and the collector that of a blocked or stopped thread.
 * All memory is read by the kernel, through rs_chain_read (), so no pointer and no recipe can cause a
 * fault. Nothing is locked or allocated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

/* As an offset: there is no such field. */
#define RS_CHAIN_ABSENT UINT32_MAX

enum
{
  RS_CHAIN_MAX_PARTS = 4,
  RS_CHAIN_MAX_PROBES = 6,
  RS_CHAIN_GATE_PROBE = 1,
  RS_CHAIN_MAX_STEPS = 3,
  RS_CHAIN_MAX_FRAMES = 16384,
  RS_CHAIN_NO_CODE = UINT16_MAX,
  /* Room for a usual chain, and for the longest. */
  RS_CHAIN_MIN_ROOM = 32 << 10,
  RS_CHAIN_MAX_ROOM = 2 << 20,
};

/* ---- The recipe. What is not called an address or a size is an offset. ---- */

/* An array that a code object points to, such as its name: a header, and then elements. */
typedef struct
{
  uint32_t pointer;     /* In the code object. */
  uint32_t length;      /* In the header, like the next. */
  uint32_t width_field; /* If not absent, an element has (field >> width_shift) & width bytes. */
  uint8_t width_shift, width;
  uint16_t header_size;
  uint32_t usual_size; /* A longer one takes a second read. */
} RsChainPart;

/* A word that is found by following pointers. */
typedef struct
{
  uint64_t address; /* 0 starts at the thread's state. */
  uint32_t n_steps;
  uint32_t steps[RS_CHAIN_MAX_STEPS];
} RsChainPath;

/* V8 has no chain on the heap, and is copied by rs-v8-copy.h. */
typedef struct
{
  uint32_t map_type;
  uint32_t first_function_type, last_function_type, function_shared;
  uint32_t shared_type, shared_scope, shared_script;
  uint32_t scope_type, scope_flags_shift, scope_locals;
  uint32_t script_type, script_name;
  uint32_t debug_info_type, debug_info_script;
} RsV8Recipe;

/* These are copied by rs-site-copy.h. What is the same in all versions is in the header of each language. */
typedef enum
{
  RS_SITES_NONE,
  RS_SITES_RUBY,
  RS_SITES_PHP,
  RS_SITES_PERL,
} RsSiteLanguage;

/* Where, in the block of a module's thread-local variables, the one that is wanted may lie. */
typedef struct
{
  uint32_t offset, size;
} RsThreadLocal;

typedef struct
{
  RsThreadLocal context;
  uint32_t context_thread, thread_context;
  uint32_t thread_native; /* 0 if the native thread's fields are the thread's own. */
  uint32_t native_condition, thread_queue;
  uint32_t thread_unblock; /* 0 if a thread stays in the queue until it has woken. */
  uint32_t frame_size;
  uint32_t body_lines, line_entry_size;
  uint32_t first_line_shift;
  uint32_t embedded_text;
  uint32_t class_path, class_attached, singleton_flag; /* All 0 if classes cannot be named. */
  uint32_t ractor_context;
  uint32_t vm_heap, heap_flags, heap_count; /* The first is 0 if collections cannot be seen. */
} RsRubyRecipe;

typedef struct
{
  /* In a thread-safe build the globals lie in each thread's storage, at the offset that is kept here. */
  uint64_t globals_address, globals_offset_address;
  RsThreadLocal storage;
  uint32_t globals_frame;
  uint32_t n_instructions, instructions, file, handler;
} RsPhpRecipe;

typedef struct
{
  uint64_t stack_address, statement_address; /* 0 in a build with threads, */
  RsThreadLocal interpreter;                 /* which has them in here. */
  uint32_t statement_type;
} RsPerlRecipe;

typedef struct
{
  /* A list of interpreters, each with a list of the states of its threads. */
  uint64_t interpreters_address; /* Of the pointer to the first. */
  uint32_t next_interpreter, first_state;

  uint32_t next_state, owner;
  RsChainPath top; /* The innermost frame. */
  uint32_t bottom; /* In the state: a frame at which the chain ends, as it does at NULL. */

  uint32_t frame_size, caller, code, position, variant, kind;
  uint32_t code_tag_bits;       /* Are no part of the pointer. */
  uint32_t first_codeless_kind; /* Frames of this kind and above run no code. */

  uint32_t code_size;
  uint32_t n_parts;
  RsChainPart parts[RS_CHAIN_MAX_PARTS];

  /* What the runtime is doing. Those after RS_CHAIN_GATE_PROBE are read only if its low half is not 0. */
  uint32_t n_probes;
  RsChainPath probes[RS_CHAIN_MAX_PROBES];

  RsV8Recipe v8; /* In place of all the rest, or all 0. */

  /* Likewise, but interpreters_address is not 0. */
  uint32_t site_language;
  union
  {
    RsRubyRecipe ruby;
    RsPhpRecipe php;
    RsPerlRecipe perl;
  };
} RsChainRecipe;

/* ---- The copy: this header, the frames from the innermost on, the codes, and the bytes of their spans ----
 */

typedef struct
{
  uint32_t n_frames, n_codes;
  uint32_t is_cut; /* The outermost frames are missing. */
  uint32_t padding;
  uint64_t state_address;
  uint64_t probes[RS_CHAIN_MAX_PROBES];
} RsChainHeader;

typedef struct
{
  uint64_t address;
  uint64_t position; /* Within its code. */
  uint32_t variant;  /* Of its code. */
  uint16_t code;     /* An index, or RS_CHAIN_NO_CODE. */
  uint8_t kind, padding;
} RsChainFrame;

/* From the start of the copy. It is short or empty if the memory could not be read. */
typedef struct
{
  uint32_t offset, size;
} RsChainSpan;

typedef struct
{
  uint64_t address;
  RsChainSpan object;
  RsChainSpan parts[RS_CHAIN_MAX_PARTS];
} RsChainCode;

/* ---- Copying ---- */

/* One thread. Set the first six, and keep the rest, which starts as 0, from one copy to the next. */
typedef struct
{
  int32_t tid;
  uint64_t least_owner, greatest_owner; /* Its state is the one with such an owner. */
  const uint64_t *registers;            /* By DWARF number, if it was interrupted; else NULL. */
  bool is_own;                          /* The copy is made by the thread itself. */
  bool wants_only_probes;               /* Frames may be left out. */

  uint64_t interpreter_address, state_address;
  uint32_t n_misses; /* In a row. */
  uint32_t room;     /* Use rs_chain_get_room (). */
} RsChainThread;

static inline size_t
rs_chain_get_room (const RsChainThread *thread)
{
  return thread->room != 0 ? thread->room : RS_CHAIN_MIN_ROOM;
}

/* Gathers @sources into @to, up to the first page that cannot be read. Returns how many bytes it got. */
size_t rs_chain_read (const RsChainThread *thread, struct iovec to, const struct iovec *sources,
                      size_t n_sources);

/* @to is aligned to 8 and has rs_chain_get_room () bytes, all of which may be written. Returns the size of
 * the copy, a multiple of 8, or 0 if the thread has no frames or its chain is broken. If the room has grown,
 * the copy did not fit: call again. */
size_t rs_chain_copy (const RsChainRecipe *recipe, RsChainThread *thread, void *to);
