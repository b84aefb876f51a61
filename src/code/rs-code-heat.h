/* Which code a recording spent its time in. A recording forgets its samples as it writes them, so this adds
 * them up on the way. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct RsCodeHeat RsCodeHeat;

RsCodeHeat *rs_code_heat_new (void);
void rs_code_heat_free (RsCodeHeat *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsCodeHeat, rs_code_heat_free)

/* Adds all the samples that @profile has now. It may be a builder's. */
void rs_code_heat_add (RsCodeHeat *self, const RsProfile *profile);
/* For when the stacks are numbered anew. */
void rs_code_heat_reset (RsCodeHeat *self);
double rs_code_heat_get_cpu_ns (const RsCodeHeat *self);

typedef struct
{
  RsFrameIndex frame;
  gboolean is_mere_caller; /* Its function is hot only through others of the program's. */
} RsHotFrame;

/* RsHotFrame: the sampled frames of the functions that are hot enough to matter, a function at a time and
 * the hottest first. */
GArray *rs_code_heat_list_frames (const RsCodeHeat *self, const RsProfile *profile);

G_END_DECLS
