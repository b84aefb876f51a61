/* Takes the unwinder over generated code that has neither CFI nor a frame pointer, as that of YJIT, PHP's JIT
 * and PCRE's. Native code enters such code through a pointer and its frames are small, so the stack is
 * searched for the return from such a call, from which the walk must then go on. */
#pragma once

#include "collector/unwind/rs-frame-stepper.h"
#include "collector/unwind/rs-unwind-rule.h"

G_BEGIN_DECLS

typedef struct
{
  RsFrameStepper stepper;
  RsModule *module;             /* The runtime's. Code that it or PCRE calls counts for its caller. */
  gboolean keeps_frame_pointer; /* Code that it calls leaves that register alone, or makes frame records. */

  /* For code that the interpreter's loop jumps into, which goes on in the loop's frame. */
  RsUnwindRule loop_rule;
  GHashTable *loop_callers; /* Return addresses; NULL if there is no such code. */
} RsSearchingStepper;

void rs_searching_stepper_init (RsSearchingStepper *self, RsModule *module);
void rs_searching_stepper_clear (RsSearchingStepper *self);
/* The loop is the function at @address. */
void rs_searching_stepper_set_loop (RsSearchingStepper *self, guint64 address);

/* Whether @frame is generated code that the runtime or PCRE has called. */
static inline gboolean
rs_searching_stepper_is_called (const RsSearchingStepper *self, const RsWalkFrame *frame)
{
  return frame->note == self;
}

/* Whether it is generated code that has taken over a frame of the loop. */
static inline gboolean
rs_searching_stepper_is_loop (const RsSearchingStepper *self, const RsWalkFrame *frame)
{
  return frame->note == &self->loop_rule;
}

G_END_DECLS
