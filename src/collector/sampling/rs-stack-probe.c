#include "collector/sampling/rs-stack-probe.h"

#include "collector/arch/rs-unwind-arch.h"
#include "symbols/rs-location.h"

#define N_TICKS 28
#define N_WAITS 4
#define MAX_FRAMES 512
#define MAX_SPAN_BYTES (64 << 10)

/* A whole stack, outermost first. */
typedef struct
{
  RsWalkFrame *frames;
  guint n_frames;
} Known;

/* A bit for each Known. */
typedef guint32 KnownSet;

#define TICKS ((KnownSet) (1U << N_TICKS) - 1)

struct RsStackProbe
{
  Known known[N_TICKS + N_WAITS]; /* The latest ticks and then the latest waits, each in a circle. */
  guint n_ticks, n_waits;
  guint64 top; /* The root's stack pointer. */
  RsWalkFrame frames[MAX_FRAMES + 1];
  RsWalk walk;
};

RsStackProbe *
rs_stack_probe_new (void)
{
  return g_new0 (RsStackProbe, 1);
}

static void
forget_all (RsStackProbe *self)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->known); i++)
    g_free (self->known[i].frames);
  memset (self->known, 0, sizeof self->known);
}

void
rs_stack_probe_free (RsStackProbe *self)
{
  forget_all (self);
  g_free (self);
}

static void
copy_reversed (RsWalkFrame *to, const RsWalkFrame *from, guint n_frames)
{
  for (guint i = 0; i < n_frames; i++)
    to[i] = from[n_frames - 1 - i];
}

void
rs_stack_probe_learn (RsStackProbe *self, const RsWalk *walk, gboolean is_tick)
{
  guint64 top = walk->frames[walk->n_frames - 1].stack_pointer;
  Known *known;

  if (walk->end != RS_WALK_ROOT || walk->n_frames > MAX_FRAMES
      || top - walk->frames[0].stack_pointer > MAX_SPAN_BYTES - RS_CALL_PUSH_SIZE)
    return;
  /* A coroutine has a stack of its own. */
  if (top != self->top)
    forget_all (self);
  self->top = top;
  known = &self->known[is_tick ? self->n_ticks++ % N_TICKS : N_TICKS + self->n_waits++ % N_WAITS];
  known->frames = g_renew (RsWalkFrame, known->frames, walk->n_frames);
  known->n_frames = walk->n_frames;
  copy_reversed (known->frames, walk->frames, walk->n_frames);
}

/* A tick, if @set has any. */
static const Known *
pick (const RsStackProbe *self, KnownSet set)
{
  set = (set & TICKS) != 0 ? set & TICKS : set;
  for (int n_skipped = g_random_int_range (0, __builtin_popcount (set)); n_skipped > 0; n_skipped--)
    set &= set - 1;
  return &self->known[__builtin_ctz (set)];
}

/* Those of @set whose frame at @depth makes that call. */
static KnownSet
keep_callers (const RsStackProbe *self, KnownSet set, guint depth, RsWalkFrame call)
{
  for (guint i = 0; i < G_N_ELEMENTS (self->known); i++)
    {
      const Known *known = &self->known[i];

      if (known->n_frames <= depth + 1 || known->frames[depth].stack_pointer != call.stack_pointer
          || known->frames[depth].location.module != call.location.module
          || known->frames[depth].location.address != call.location.address)
        set &= ~(1U << i);
    }
  return set;
}

/* The call whose return address lies just below @frame in @stack. FALSE unless that function makes it. */
static gboolean
read_call (const RsStackProbe *self, const RsStackArea *stack, RsWalkFrame frame, RsWalkFrame *out_call)
{
  guint64 offset = frame.stack_pointer - RS_CALL_PUSH_SIZE - stack->address, return_address;

  if (offset > stack->length - sizeof return_address)
    return FALSE;
  memcpy (&return_address, stack->bytes + offset, sizeof return_address);
  *out_call = frame;
  return rs_address_space_locate (self->walk.space, return_address - 1, self->walk.time_ns,
                                  &out_call->location)
         && out_call->location.module == frame.location.module
         && (out_call->location.address == frame.location.address
             || rs_locations_share_function (out_call->location, frame.location));
}

/* Fills @path, outermost first, and returns its length; or 0. */
static guint
follow_calls (const RsStackProbe *self, const RsStackArea *stack, KnownSet set, RsWalkFrame *path)
{
  for (guint depth = 0;; depth++)
    {
      const Known *known = pick (self, set);
      RsLocation return_address;

      /* The function's own time. A wait's stack that is all still in place says nothing of the work since. */
      path[depth] = known->frames[depth];
      if (known->n_frames == depth + 1)
        return (set & TICKS) != 0 ? depth + 1 : 0;
      if (!read_call (self, stack, known->frames[depth], &path[depth]))
        return 0;
      set = keep_callers (self, set, depth, path[depth]);
      if (set != 0)
        continue;

      /* A call that no whole stack has shown. */
      return_address = (RsLocation){ path[depth].location.module, path[depth].location.address + 1 };
      path[depth + 1].stack_pointer = path[depth].stack_pointer - RS_CALL_PUSH_SIZE;
      return depth + 1 + rs_location_find_call_target (return_address, &path[depth + 1].location);
    }
}

const RsWalk *
rs_stack_probe_take (RsStackProbe *self, RsAddressSpace *space, gint64 time_ns, RsReadMemoryFunc read,
                     gpointer user_data)
{
  guint8 bytes[MAX_SPAN_BYTES];
  RsStackArea stack = { self->top, bytes };
  RsWalkFrame path[MAX_FRAMES + 1];
  KnownSet set = 0;

  for (guint i = 0; i < G_N_ELEMENTS (self->known); i++)
    if (self->known[i].n_frames > 0)
      {
        set |= 1U << i;
        stack.address = MIN (stack.address, self->known[i].frames[self->known[i].n_frames - 1].stack_pointer
                                                - RS_CALL_PUSH_SIZE);
      }
  stack.length = self->top - stack.address;
  if (set == 0 || read (stack.address, bytes, stack.length, user_data) != stack.length)
    return NULL;

  self->walk = (RsWalk){ self->frames, .end = RS_WALK_ROOT, .space = space, .time_ns = time_ns };
  self->walk.n_frames = follow_calls (self, &stack, set, path);
  copy_reversed (self->frames, path, self->walk.n_frames);
  return self->walk.n_frames > 0 ? &self->walk : NULL;
}
