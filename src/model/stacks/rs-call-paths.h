/* Turns stacks of frames into paths of functions, with transforms and filters applied. It does not depend
 * on threads, range or weight, so one serves while those change. Immutable. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

typedef enum
{
  RS_FRAMES_MIXED, /* All but an interpreter's own. */
  RS_FRAMES_ALL,
  RS_FRAMES_JS,
  RS_FRAMES_NATIVE,
  RS_FRAMES_OWN, /* The program's own code. A stack that has none stays as in RS_FRAMES_MIXED. */
} RsFrameFilter;

/* By RsFrameFilter, and then NULL. */
extern const char *const rs_frame_filter_names[];

typedef enum
{
  RS_TRANSFORM_FOCUS_FUNCTION,
  RS_TRANSFORM_FOCUS_SUBTREE,
  RS_TRANSFORM_FOCUS_SELF,
  RS_TRANSFORM_MERGE_FUNCTION,
  RS_TRANSFORM_MERGE_NODE,
  RS_TRANSFORM_COLLAPSE_FUNCTION,
  RS_TRANSFORM_COLLAPSE_LIBRARY, /* That of func; for a script function, its file. */
  RS_TRANSFORM_COLLAPSE_RECURSION,
  RS_TRANSFORM_COLLAPSE_DIRECT_RECURSION,
  RS_TRANSFORM_DROP_FUNCTION,
  RS_TRANSFORM_FOCUS_CATEGORY,
  RS_N_TRANSFORMS,
} RsTransformKind;

/* "focus-function" and so on, ending in NULL. */
extern const char *const rs_transform_names[];

typedef struct
{
  RsTransformKind kind;
  RsFuncIndex func;
  RsCategoryIndex category; /* For FOCUS_CATEGORY. */
  /* For FOCUS_SUBTREE and MERGE_NODE: the node, as rs_call_tree_get_path () gives it. */
  const RsFuncIndex *path;
  guint32 path_length;
  gboolean inverted;
  RsFrameFilter frames; /* What the tree showed when the transform was chosen. */
} RsTransform;

typedef struct
{
  const RsTransform *transforms;
  guint n_transforms;
  RsFrameFilter frames;
  const char *search; /* If not NULL or empty, only stacks with a match and no negated function are kept. */
} RsStackFilter;

typedef guint32 RsPathIndex;

typedef struct RsCallPaths
{
  RsProfile *profile;
  RsFrameFilter frames;
  RsPathIndex *stack_path; /* Per stack; RS_NONE where the filter drops it. */

  /* prefix[i] < i, or RS_NONE for a root. No two paths have the same prefix and func. */
  guint32 n_paths;
  RsPathIndex *prefix;
  RsFuncIndex *func;
  RsCategoryIndex *category;
  guint32 *depth;  /* 0 for a root. */
  guint8 *inlined; /* In every stack that has this path. */

  /* The profile's functions, then one for each collapsed library. So describe a func that comes from
   * paths, a tree or a function list with rs_call_paths_get_func (), never with the profile's table. */
  guint32 n_funcs;
  GArray *collapsed_funcs; /* RsFunc */

  const struct RsCallPaths *plain; /* Whose columns these are, or NULL. */
} RsCallPaths;

/* Those with the default filter. Derived data, so do not ref them. */
const RsCallPaths *rs_profile_get_plain_paths (const RsProfile *profile);
/* @filter may be NULL. */
RsCallPaths *rs_call_paths_new (const RsProfile *profile, const RsStackFilter *filter);
RsCallPaths *rs_call_paths_ref (RsCallPaths *self);
void rs_call_paths_unref (RsCallPaths *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCallPaths, rs_call_paths_unref)

RsFunc rs_call_paths_get_func (const RsCallPaths *self, RsFuncIndex func);
const char *rs_call_paths_get_func_name (const RsCallPaths *self, RsFuncIndex func);

/* Whether @stack ends in an interpreter or a library that is not shown, and so works for its caller. */
gboolean rs_call_paths_is_folded (const RsCallPaths *self, RsStackIndex stack);

/* A flag per func: whether its name, file or library matches, in the language of rs-search.h. */
guint8 *rs_call_paths_search_funcs (const RsCallPaths *self, const char *search);
/* A flag per stack, from a flag per path. */
guint8 *rs_call_paths_flag_stacks (const RsCallPaths *self, const guint8 *paths);
/* A flag per stack: whether its path has a func that is flagged in @funcs. */
guint8 *rs_call_paths_match_stacks (const RsCallPaths *self, const guint8 *funcs);

G_END_DECLS
