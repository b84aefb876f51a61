/* One step up a stack by libunwind's remote interface, for the rules that are not simple. */
#pragma once

#include "collector/unwind/rs-stack-memory.h"

G_BEGIN_DECLS

typedef struct RsLibunwindStepper RsLibunwindStepper;

RsLibunwindStepper *rs_libunwind_stepper_new (void);
void rs_libunwind_stepper_free (RsLibunwindStepper *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsLibunwindStepper, rs_libunwind_stepper_free)

/* Turns @registers into the caller's, by the rule at @location, which is @pc in the process. */
gboolean rs_libunwind_stepper_step (RsLibunwindStepper *self, RsStackMemory *memory, RsLocation location,
                                    guint64 pc, RsRegisters *registers, RsWalkEnd *out_end);

G_END_DECLS
