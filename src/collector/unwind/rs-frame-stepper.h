/* How a runtime that knows its own generated code takes the unwinder over those frames. */
#pragma once

#include "collector/unwind/rs-stack-memory.h"

G_BEGIN_DECLS

struct RsFrameStepper
{
  /* The other two are called only for an address that it owns. */
  gboolean (*owns) (RsFrameStepper *self, const RsUnwindInput *input, guint64 pc);
  gboolean (*is_return_address) (RsFrameStepper *self, const RsUnwindInput *input, guint64 pc);
  /* Turns @registers into the caller's. It may set the frame's note even if it fails. */
  gboolean (*step) (RsFrameStepper *self, RsStackMemory *memory, RsRegisters *registers, gboolean after_call,
                    gconstpointer *out_note);
};

static inline gboolean
rs_frame_stepper_owns (const RsUnwindInput *input, guint64 pc)
{
  return input->stepper != NULL && input->stepper->owns (input->stepper, input, pc);
}

G_END_DECLS
