/* A language's runtime in one process image: what turns a native walk, and the chain of frames that was
 * copied with it, into the frames of the script. It belongs to the collector's thread. */
#pragma once

#include "collector/runtimes/core/rs-chain-reader.h"
#include "collector/unwind/rs-unwinder.h"

G_BEGIN_DECLS

typedef struct RsRuntime RsRuntime;

/* A lock of the runtime's own, such as the GIL. */
typedef struct
{
  const char *label; /* Of a wait for it; NULL if there is no such lock. */
  pid_t holder;      /* In the process's own pid namespace; or 0. */
  guint64 n_handovers;
} RsRuntimeLock;

/* What each language provides. One whose frames lie on the native stack needs no recipe, and gets empty
 * chains. */
typedef struct
{
  /* NULL unless @module is this runtime. It warns of a version that it cannot read, and marks the module as
   * an interpreter unless the runtime is only a part of it. */
  RsRuntime *(*recognize) (RsModule *module, guint64 bias, RsBuilder *builder);
  /* Appends RsScriptFrames, innermost first. */
  void (*list_frames) (RsRuntime *self, const RsWalk *walk, const RsChainReader *chain, RsBuilder *builder,
                       GArray *frames);
  /* These two may be NULL. See the functions below. */
  char *(*dup_thread_name) (RsRuntime *self, pid_t tid, const RsChainReader *chain);
  RsRuntimeLock (*find_lock) (RsRuntime *self, pid_t tid, guint64 futex);
  void (*free) (RsRuntime *self);
  /* May be NULL. Like rs_runtime_copy_chain (), for a runtime that must know the native frames first. */
  RsSlice (*copy_walked) (RsRuntime *self, pid_t tid, const RsWalk *walk, RsChainThread *thread,
                          GByteArray *buffer);
} RsRuntimeClass;

struct RsRuntime
{
  const RsRuntimeClass *class;
  RsModule *module;

  RsChainRecipe recipe; /* Its owners are values of pthread_self (). All 0 if there is no chain. */
  guint32 owner_tid;    /* The offset of the thread's id in its state, or RS_CHAIN_ABSENT. */

  RsFrameStepper *stepper; /* NULL unless its generated code needs one. */
};

void rs_runtime_free (RsRuntime *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsRuntime, rs_runtime_free)

/* Copies the chain of @tid, which must stay blocked or stopped meanwhile. @thread starts as all 0, and is
 * kept for the next call. The result lies in @buffer. */
RsSlice rs_runtime_copy_chain (const RsRuntime *self, pid_t tid, RsChainThread *thread, GByteArray *buffer);

/* Fills @frames with RsScriptFrames, innermost first. Their hosts never decrease. */
void rs_runtime_list_frames (RsRuntime *self, const RsWalk *walk, RsSlice chain, RsBuilder *builder,
                             GArray *frames);

/* What the script calls @tid, or NULL. @chain is a recent one of that thread. */
char *rs_runtime_dup_thread_name (RsRuntime *self, pid_t tid, RsSlice chain);
/* The one that @futex, on which @tid sleeps, is part of. */
RsRuntimeLock rs_runtime_find_lock (RsRuntime *self, pid_t tid, guint64 futex);

/* For the classes: a frame that is no function, but belongs among the script's. */
RsFrameIndex rs_runtime_intern_label (RsBuilder *builder, const char *name);
/* The same, with their categories. */
RsFrameIndex rs_runtime_intern_gc_label (RsBuilder *builder);
RsFrameIndex rs_runtime_intern_jit_label (RsBuilder *builder);

G_END_DECLS
