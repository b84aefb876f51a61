/* What a process runs from one exec to the next: where its code lies, and so how to walk its stacks. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"
#include "recorder/protocol/rs-ring.h"

G_BEGIN_DECLS

/* What all images share. */
typedef struct
{
  RsModuleCache *modules;
  RsUnwinder *unwinder;
  RsBuilder *builder;
  GByteArray *chain; /* The latest that was copied from outside. */
  GArray *script_frames;
  gulong n_bad_rules;                  /* Walks that broken unwind data ended. */
  RsSession *session;                  /* NULL after attaching, and where shared memory is refused. */
  guint8 slot_taken[RS_MAX_PROCESSES]; /* By an image. */
  RsWalk completed_walk;
} RsImageSet;

/* @builder must outlive it. */
RsImageSet *rs_image_set_new (RsBuilder *builder);
void rs_image_set_free (RsImageSet *self);
/* Closes the modules that are not in the set @used. Nothing else may refer to those. */
void rs_image_set_keep_only (RsImageSet *self, GHashTable *used);

typedef struct
{
  RsImageSet *set;
  pid_t pid;
  RsAddressSpace *space;
  RsRuntime *runtime;         /* The first that was mapped, or NULL. */
  gint64 generation_start_ns; /* The last unload. What is mapped now may have been there since. */
  gint64 maps_read_ns;
  gint64 maps_cost_ns;
  guint n_fruitless_reads;

  /* NULL unless libringside is in the process. */
  RsProcessSlot *slot;
  RsRingReader ring;
  struct RsEventNames *names; /* The event readers'; NULL until one needs them. */
  gboolean forked;
  guint32 generation;
  GHashTable *module_ends; /* By start. */
  GBytes *arguments;       /* Each ending in a NUL; NULL until the ring has told them. */
  int is_go;               /* Negative until that is needed. */
  int is_32_bit;           /* Likewise. */
  char *executable;        /* Or NULL. */
} RsImage;

/* @slot may be NULL. */
RsImage *rs_image_new (RsImageSet *set, pid_t pid, RsProcessSlot *slot, gint64 start_ns);
/* Its names must have been freed. The slot goes back to the pool if the process has @left this image. */
void rs_image_free (RsImage *self, gboolean left);

/* Takes in what libringside has said of modules and arguments. */
void rs_image_drain (RsImage *self);
/* Catches up with the mappings of a process that libringside is not in. */
void rs_image_refresh (RsImage *self);

/* Whether the executable is a Go program. FALSE while it is unknown. */
gboolean rs_image_is_go (RsImage *self);
/* Whether the executable is a 32-bit program, given an instruction that it ran. */
gboolean rs_image_is_32_bit (RsImage *self, guint64 address);

/* Fills in the input's space. The result lasts until the next walk. */
const RsWalk *rs_image_walk (RsImage *self, RsUnwindInput *input);
/* For a record that rs_sample_record_parse () accepted. */
const RsWalk *rs_image_walk_record (RsImage *self, const RsSampleRecord *sample,
                                    const guint8 *const areas[RS_MAX_STACK_AREAS], gboolean after_call);
/* The chain of a thread that is blocked or stopped, if the image has a runtime. It lasts until the next. */
RsSlice rs_image_copy_chain (RsImage *self, pid_t tid, RsChainThread *thread);
/* Adds the chain to @walk, if the runtime can copy it only now. @tid has not run since the walk. */
const RsWalk *rs_image_complete_walk (RsImage *self, pid_t tid, const RsWalk *walk, RsChainThread *thread);
/* @walk with its script frames, which last until the next call. This adds their names to the profile, so call
 * it only for a walk that is known to be sound. */
RsWalk rs_image_add_script_frames (RsImage *self, const RsWalk *walk);

G_END_DECLS
