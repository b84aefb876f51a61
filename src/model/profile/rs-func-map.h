/* Finds the functions of one snapshot again in a later one, which has grown or has got its symbols. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsFuncMap RsFuncMap;

RsFuncMap *rs_func_map_new (const RsProfile *before, const RsProfile *after);
void rs_func_map_free (RsFuncMap *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsFuncMap, rs_func_map_free)

/* Whether the later snapshot only adds rows, so that every stack has kept its index and meaning. */
gboolean rs_func_map_is_growth (const RsFuncMap *self);
/* @func may be RS_NONE, or one of those that RsCallPaths adds for collapsed libraries. */
RsFuncIndex rs_func_map_get (const RsFuncMap *self, RsFuncIndex func);

G_END_DECLS
