/* What each processor's timer routine has in common. */
#pragma once

#include <time.h>

#include "collector/arch/rs-tracee.h"

G_BEGIN_DECLS

#define RS_TIMER_ROUTINE_BYTES 96

extern const guint8 rs_timer_routine[RS_TIMER_ROUTINE_BYTES] __attribute__ ((visibility ("hidden")));

/* At the routine's stack pointer. It begins with as much of a struct sigevent as the kernel looks at. */
typedef struct
{
  guint64 value;
  gint32 signal, notify, tid;
  gint32 new_timer;
  struct itimerspec times;
  gint64 clock, old_timer;
} RsTimerArguments;

G_STATIC_ASSERT (G_STRUCT_OFFSET (RsTimerArguments, new_timer) == 20
                 && G_STRUCT_OFFSET (RsTimerArguments, clock) == 56);

RsTimerArguments rs_timer_order_get_arguments (const RsTimerOrder *order);

gboolean rs_tracee_read (const RsTracee *self, guint64 address, void *buffer, gsize size);
gboolean rs_tracee_write_stack (const RsTracee *self, guint64 address, void *data, gsize size);
gboolean rs_tracee_is_in_restartable_sequence (const RsTracee *self, guint64 pc);
/* @goroutine is the register in which Go would keep that. */
gboolean rs_tracee_would_overflow_goroutine (const RsTracee *self, guint64 goroutine, guint64 frame,
                                             guint64 stack_pointer);

G_END_DECLS
