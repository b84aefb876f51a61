/* Unwinds one thread's stack from its registers and memory. Every sampler uses it. Its input is untrusted:
 * bad registers, memory or CFI end that walk and nothing else. It belongs to one thread. */
#pragma once

#include "collector/arch/rs-registers.h"
#include "symbols/rs-symbolizer.h"

G_BEGIN_DECLS

/* A copy of the process's memory from @address on. */
typedef struct
{
  guint64 address;
  const guint8 *bytes;
  gsize length;
} RsStackArea;

/* Reads up to @length bytes, and returns how many it could. */
typedef gsize (*RsReadMemoryFunc) (guint64 address, void *buffer, gsize length, gpointer user_data);

typedef struct RsFrameStepper RsFrameStepper;

typedef struct
{
  RsAddressSpace *space;
  gint64 time_ns;        /* On the clock of the space's mappings. */
  RsRegisters registers; /* PC and SP must be known. A blocked thread needs no others. */
  gboolean after_call;   /* PC is a return address, as for a marker's stack; else it was interrupted. */
  const RsStackArea *areas;
  guint n_areas;
  RsReadMemoryFunc read; /* For what the areas lack, a few pages at a time; or NULL. */
  gpointer user_data;
  RsReadMemoryFunc read_code; /* For generated code, or NULL. */
  gpointer code_data;         /* Differs between processes. */
  RsSlice chain;              /* Of script frames, if one was copied with the stack. */
  RsFrameStepper *stepper;    /* The runtime's, or NULL. */
} RsUnwindInput;

typedef enum
{
  RS_WALK_ROOT,             /* The only whole stack. */
  RS_WALK_UNMAPPED,         /* An address in no known code. Newer mappings may explain it. */
  RS_WALK_NO_MEMORY,        /* The stack goes on past what can be read. */
  RS_WALK_NO_RULE,          /* Code with neither CFI nor a frame pointer. */
  RS_WALK_BAD_RULE,         /* Broken or unusual CFI. */
  RS_WALK_UNKNOWN_REGISTER, /* The step needs a register that is unknown and cannot be recovered. */
  RS_WALK_NO_PROGRESS,      /* The step did not move up the stack. */
} RsWalkEnd;

typedef struct
{
  RsLocation location;   /* Return addresses are lowered by 1. */
  guint64 stack_pointer; /* While this frame ran: its locals lie at and above it. */
  gconstpointer note;    /* The stepper's. The runtime's frames take the place of a frame that has one. */
} RsWalkFrame;

typedef struct
{
  RsFrameIndex frame;
  guint host;             /* The native frame that runs it, or the walk's n_frames if that was not reached. */
  gboolean replaces_host; /* The host is code that was generated for it. */
} RsScriptFrame;

typedef struct
{
  const RsWalkFrame *frames; /* Innermost first; at least one. */
  guint n_frames;
  RsWalkEnd end;
  RsAddressSpace *space;
  gint64 time_ns;

  RsStackArea copied_stack;           /* The input's first area, or empty. */
  RsSlice chain;                      /* The input's. */
  gboolean is_chain_late;             /* It was read after the stack, while the thread ran on. */
  const RsScriptFrame *script_frames; /* Innermost first. None until a runtime has added them. */
  guint n_script_frames;
} RsWalk;

typedef struct RsUnwinder RsUnwinder;

RsUnwinder *rs_unwinder_new (void);
void rs_unwinder_free (RsUnwinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsUnwinder, rs_unwinder_free)

/* The result lasts until the next walk. */
const RsWalk *rs_unwinder_walk (RsUnwinder *self, const RsUnwindInput *input);

/* Symbolizes the walk, with each script frame after its host. One that did not reach its root hangs under
 * "[incomplete stack]". The frames of libringside's own wrappers are left out. @out_callers, unless it is
 * NULL, gets for each of the walk's frames the stack of all that lies outside it. */
RsStackIndex rs_walk_intern_steps (const RsWalk *walk, RsSymbolizer *symbolizer, RsStackIndex *out_callers);

static inline RsStackIndex
rs_walk_intern (const RsWalk *walk, RsSymbolizer *symbolizer)
{
  return rs_walk_intern_steps (walk, symbolizer, NULL);
}

G_END_DECLS
