/* Replaces frames that only stood in for others. Whoever holds a stack with such a frame may go on using it:
 * the events that get it are put right before they leave the builder. */
#pragma once

#include "model/profile/rs-copier.h"

G_BEGIN_DECLS

typedef struct RsDeferredInlines RsDeferredInlines;

RsDeferredInlines *rs_deferred_inlines_new (void);
void rs_deferred_inlines_free (RsDeferredInlines *self);

/* @frames are outermost first, and none of them is a stand-in. */
void rs_deferred_inlines_add (RsDeferredInlines *self, RsFrameIndex stand_in, const RsFrameIndex *frames,
                              guint n_frames);
/* For the stand-ins that @copier has copied. */
RsDeferredInlines *rs_deferred_inlines_copy (const RsDeferredInlines *self, RsCopier *copier);
/* Gives the events in @builder stacks without stand-ins. All that it has must have been added. */
void rs_deferred_inlines_apply (RsDeferredInlines *self, RsBuilder *builder);

/* Replaces each stack of a builder's events by its entry in @new_index. */
void rs_renumber_event_stacks (RsProfile *profile, const RsStackIndex *new_index);

G_END_DECLS
