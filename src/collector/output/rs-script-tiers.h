/* The names and categories of the tiers in which a script's function can run. */
#pragma once

#include "model/profile/rs-builder.h"
#include "recorder/include/ringside-runtime.h"

G_BEGIN_DECLS

/* @tier is at most RINGSIDE_TIER_BUILTIN. */
void rs_frame_set_tier (RsFrame *frame, RsBuilder *builder, RingsideTier tier);

G_END_DECLS
