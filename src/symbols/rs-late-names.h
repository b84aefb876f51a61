/* The frames of generated code that had no name when it ran. A runtime may write its names later; a JVM does
 * so only as it exits. */
#pragma once

#include "model/profile/rs-copier.h"
#include "symbols/rs-jit-map.h"

G_BEGIN_DECLS

typedef struct RsLateNames RsLateNames;

RsLateNames *rs_late_names_new (void);
void rs_late_names_free (RsLateNames *self);

/* @frame has the code's address, and ran at @time_ns on CLOCK_MONOTONIC. */
void rs_late_names_add (RsLateNames *self, RsFrameIndex frame, RsJitMap *map, gint64 time_ns);
/* For the frames that @copier has copied. */
RsLateNames *rs_late_names_copy (const RsLateNames *self, const RsCopier *copier);
/* Gives the frames in @builder the names that are known by now. Returns the first that changed, or RS_NONE.
 */
RsFrameIndex rs_late_names_apply (const RsLateNames *self, RsBuilder *builder);

G_END_DECLS
