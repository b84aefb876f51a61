/* Copies names from a profile into a builder as they are asked for, so that nothing unused comes along. Each
 * function takes an index of the source, or RS_NONE, and gives one of the builder. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef enum
{
  RS_COPY_STRIP = 1 << 0,       /* Leave out URLs and paths in names, and private payloads. */
  RS_COPY_JOIN_FUNCS = 1 << 1,  /* Use an equal function or named weight if the builder has one. */
  RS_COPY_JOIN_STACKS = 1 << 2, /* The same for frames and stacks. */
} RsCopyFlags;

typedef struct
{
  const RsProfile *source;
  RsBuilder *builder;
  RsCopyFlags flags;
  guint32 task_suffix; /* Unless 0, it follows the ids of tasks, which all recordings number alike. */

  /* Per row of the source: 1 + its copy, or 0. */
  guint32 *strings, *categories, *libs, *funcs, *frames, *stacks, *schemas, *named_weights;
  GArray *pending_stacks;
} RsCopier;

void rs_copier_init (RsCopier *self, const RsProfile *source, RsBuilder *builder, RsCopyFlags flags);
void rs_copier_clear (RsCopier *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsCopier, rs_copier_clear)

RsStringIndex rs_copy_string (RsCopier *self, RsStringIndex string);
RsCategoryIndex rs_copy_category (RsCopier *self, RsCategoryIndex category);
guint32 rs_copy_subcategory (RsCopier *self, guint32 subcategory);
RsFrameIndex rs_copy_frame (RsCopier *self, RsFrameIndex frame);
RsStackIndex rs_copy_stack (RsCopier *self, RsStackIndex stack);
/* Copies the stacks of all samples ahead of them. In the order of their tables that misses the caches far
 * less than one by one. */
void rs_copy_sampled_stacks (RsCopier *self);
RsSchemaIndex rs_copy_schema (RsCopier *self, RsSchemaIndex schema);
guint32 rs_copy_named_weight (RsCopier *self, guint32 row);

G_END_DECLS
