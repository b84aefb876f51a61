/* One step up a stack by libunwind's remote interface, for the rules that are not simple. */
#pragma once

#include "collector/unwind/rs-stack-memory.h"

G_BEGIN_DECLS

typedef struct RsFullStepper RsFullStepper;

RsFullStepper *rs_full_stepper_new (void);
void rs_full_stepper_free (RsFullStepper *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsFullStepper, rs_full_stepper_free)

/* Turns @registers into the caller's, by the rule at @location, which is @pc in the process. */
gboolean rs_full_stepper_step (RsFullStepper *self, RsStackMemory *memory, RsLocation location, guint64 pc,
                               RsRegisters *registers, RsWalkEnd *out_end);

G_END_DECLS
