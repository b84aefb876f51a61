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

/* A collection of garbage that held the script up, as the runtime itself timed it. */
typedef struct
{
  RsRange range;
  const char *kind;      /* In the runtime's words. Static or interned, like the next. */
  const char *cause;     /* Or NULL. */
  guint count;           /* More than 1 if only their total length is known. */
  gboolean is_estimated; /* Its length is exact, but not its place. */
  pid_t tid;             /* 0 if it holds up the whole process. */
} RsPause;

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
  /* May be NULL. Like rs_runtime_copy_chain (), for a runtime that must know the native frames first. If the
   * walk has a copied stack, the thread has run on since. */
  RsSlice (*copy_walked) (RsRuntime *self, pid_t tid, const RsWalk *walk, RsChainThread *thread,
                          GByteArray *buffer);
  /* May be NULL, and then find_lock () must go by the address alone. See rs_runtime_name_lock (). */
  const char *(*name_lock) (RsRuntime *self, pid_t tid, const RsWalk *walk, guint64 address);
  /* May be NULL. Appends the RsPauses that have ended since the last call. It follows list_frames () for a
   * stack that @tid had at @time_ns, and need not look if it has done so since. */
  void (*list_pauses) (RsRuntime *self, pid_t tid, gint64 time_ns, const RsChainReader *chain,
                       GArray *pauses);
  /* May be NULL. For a chain that was copied in a pause: a number that differs in the next pause. */
  guint64 (*identify_pause) (RsRuntime *self, const RsChainReader *chain);
} RsRuntimeClass;

struct RsRuntime
{
  const RsRuntimeClass *class;
  RsModule *module;

  RsChainRecipe recipe; /* Its owners are values of pthread_self (). All 0 if there is no chain. */
  guint32 owner_tid;    /* The offset of the thread's id in its state, or RS_CHAIN_ABSENT. */

  gboolean names_from_process; /* A copied stack can be named in full only while the process lives. */
  RsFrameStepper *stepper;     /* NULL unless its generated code needs one. */
  GArray *pauses;              /* RsPauses that have no marker yet; NULL until some were looked for. */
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
/* The label of a wait that is over, or NULL unless it was for such a lock. It was on the condition, mutex or
 * futex at @address, with the stack @walk. @tid is any thread of the process. */
const char *rs_runtime_name_lock (RsRuntime *self, pid_t tid, const RsWalk *walk, guint64 address);

/* Both follow rs_runtime_list_frames (). The first adds to the runtime's pauses. */
void rs_runtime_list_pauses (RsRuntime *self, pid_t tid, const RsWalk *walk);
guint64 rs_runtime_identify_pause (RsRuntime *self, const RsWalk *walk);

/* For the classes: a frame that is no function, but belongs among the script's. */
RsFrameIndex rs_runtime_intern_label (RsBuilder *builder, const char *name);
/* The same, with their categories. */
RsFrameIndex rs_runtime_intern_gc_label (RsBuilder *builder);
RsFrameIndex rs_runtime_intern_jit_label (RsBuilder *builder);

G_END_DECLS
