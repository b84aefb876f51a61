/* Where a build of CPython keeps what we read. From 3.13 on it says so itself, in _Py_DebugOffsets. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"
#include "symbols/rs-elf.h"

G_BEGIN_DECLS

#define RS_CPYTHON_OLDEST_MINOR 9
#define RS_CPYTHON_NEWEST_MINOR 15
#define RS_CPYTHON_N_GENERATIONS 3

/* The offsets of fields, or RS_CHAIN_ABSENT. */
typedef struct
{
  guint minor; /* As in 3.12. */
  gboolean is_free_threaded;

  struct
  {
    guint32 interpreters, gil;
  } runtime;
  struct
  {
    guint32 next, threads, gil, collecting; /* The GIL is in the runtime, or else pointed to from here. */
  } interpreter;
  struct
  {
    guint32 next, interpreter, thread_id, native_thread_id, frame, base_frame;
    guint32 frame_in_cframe; /* If not absent, frame points to a _PyCFrame. */
  } thread;
  struct
  {
    guint32 previous, code, instruction, bytecode_index, locals;
    guint32 kind; /* is_entry in 3.11, and owner after that. */
  } frame;
  struct
  {
    guint32 name, file, lines, first_line, bytecode, thread_bytecodes;
  } code;
  struct
  {
    guint32 length, state, ascii_data, wide_data;
    guint32 kind_shift; /* Within the state. The bits "compact" and "ascii" follow the kind's three. */
  } string;
  struct
  {
    guint32 length, data;
  } bytes;
  struct
  {
    guint32 type, flags, basic_size, dict_offset, shared_keys; /* All but the first are in the type. */
    guint32 keys, values;                                      /* In a dict. */
  } object;
  struct
  {
    guint32 last_holder, locked, switch_number, size;
  } gil;
  struct
  {
    guint32 stats; /* Their offset in the interpreter, or that of a pointer to them if they are timed. */
    guint32 world_stopper;    /* Without the GIL: the state of the thread that holds all others up. */
    guint32 timed_stats_size; /* Or 0. */
  } gc;
} RsCpythonLayout;

/* The parts of a code object in a chain. */
enum
{
  RS_CPYTHON_NAME,
  RS_CPYTHON_FILE,
  RS_CPYTHON_LINES,
  RS_CPYTHON_THREAD_BYTECODES,
};

/* The probes of a chain. */
enum
{
  RS_CPYTHON_TOP_LINK, /* In 3.11 and 3.12, the address of the innermost _PyCFrame. */
  RS_CPYTHON_COLLECTING,
  RS_CPYTHON_COLLECTOR,     /* The state of the only thread that may run meanwhile. */
  RS_CPYTHON_N_COLLECTIONS, /* One for each generation, unless they are timed. */
};

/* From this owner on, a frame lies on the C stack and only marks an entry into the interpreter's loop. */
#define RS_CPYTHON_ENTRY_OWNER 3

/* FALSE if @elf, which is some CPython, is of an unknown version. */
gboolean rs_cpython_layout_init (RsCpythonLayout *self, const RsElf *elf);
RsChainRecipe rs_cpython_layout_make_recipe (const RsCpythonLayout *self, guint64 runtime_address);

G_END_DECLS
