#include "collector/account/rs-aliasing-by-probes.h"

#include <math.h>

#include "recorder/protocol/rs-arch.h"

#define MAX_CALLS 32
#define MAX_SPAN_BYTES (16 << 10)
#define WORD_BYTES sizeof (guint64)
/* Evidence is halved after this many pairs of a probe and a tick, so that a verdict can change. */
#define WINDOW_PAIRS 96
/* A sample that raises no suspicion in this many is given up. */
#define PATIENCE_PAIRS 16
/* In standard deviations. */
#define SUSPECT_EXCESS 1.7
#define LIKELY_EXCESS 2.2
#define BIASED_EXCESS 4

typedef struct
{
  guint64 address, value;
  /* The pairs in which only the tick, or only the probe, found this call and all those around it. */
  guint n_tick_only, n_probe_only;
} Call;

struct RsProbeAliasing
{
  Call calls[MAX_CALLS]; /* Outermost first, so at falling addresses. */
  guint n_calls;
  gint64 probe_ns; /* Of the probe that awaits its tick, or 0. */
  guint probe_depth;
  guint n_probes; /* Since the last tick. Each has the same chance to be that one. */
  guint n_pairs;
  double excess;
};

static gboolean
read_word (const RsStackArea *stack, guint64 address, guint64 *out_word)
{
  if (address < stack->address || address - stack->address + WORD_BYTES > stack->length)
    return FALSE;
  memcpy (out_word, stack->bytes + (address - stack->address), WORD_BYTES);
  return TRUE;
}

/* Where @caller's callee has saved its link register, which the low bits tell; else 0. */
static guint64
find_saved_link (const RsStackArea *stack, const RsWalkFrame *callee, const RsWalkFrame *caller)
{
  guint64 word;

  for (guint64 at = callee->stack_pointer; at < caller->stack_pointer && read_word (stack, at, &word);
       at += WORD_BYTES)
    if ((word - 1 - caller->location.address) % RS_MIN_PAGE_SIZE == 0)
      return at;
  return 0;
}

RsProbeAliasing *
rs_probe_aliasing_new (const RsWalk *walk, const RsStackArea *stack)
{
  RsProbeAliasing check = { 0 };

  for (guint i = walk->n_frames; i-- > 1 && check.n_calls < MAX_CALLS; check.n_calls++)
    {
      Call *call = &check.calls[check.n_calls];

      call->address = RS_HAS_LINK_REGISTER ? find_saved_link (stack, &walk->frames[i - 1], &walk->frames[i])
                                           : walk->frames[i].stack_pointer - WORD_BYTES;
      if (!read_word (stack, call->address, &call->value)
          || (check.n_calls > 0 && call->address >= call[-1].address)
          || check.calls[0].address - call->address > MAX_SPAN_BYTES - WORD_BYTES)
        break;
    }
  return check.n_calls > 0 ? g_memdup2 (&check, sizeof check) : NULL;
}

static guint
count_calls_in_place (const RsProbeAliasing *self, const RsStackArea *stack)
{
  guint depth = 0;
  guint64 word;

  while (depth < self->n_calls && read_word (stack, self->calls[depth].address, &word)
         && word == self->calls[depth].value)
    depth++;
  return depth;
}

void
rs_probe_aliasing_probe (RsProbeAliasing *self, gint64 time_ns, RsReadMemoryFunc read, gpointer user_data)
{
  guint8 bytes[MAX_SPAN_BYTES];
  RsStackArea stack = { self->calls[self->n_calls - 1].address, bytes };

  stack.length = self->calls[0].address + WORD_BYTES - stack.address;
  if (g_random_int_range (0, (gint32) ++self->n_probes) == 0
      && read (stack.address, bytes, stack.length, user_data) == stack.length)
    {
      self->probe_ns = time_ns;
      self->probe_depth = count_calls_in_place (self, &stack);
    }
}

/* A probe and the next tick see the same phase of the program, so only the pairs that differ count. */
static void
add_pair (RsProbeAliasing *self, guint tick_depth)
{
  gboolean ends_window = ++self->n_pairs % WINDOW_PAIRS == 0;

  self->excess = 0;
  for (guint i = 0; i < self->n_calls; i++)
    {
      Call *call = &self->calls[i];

      call->n_tick_only += i < tick_depth && i >= self->probe_depth;
      call->n_probe_only += i >= tick_depth && i < self->probe_depth;
      if (call->n_tick_only > call->n_probe_only)
        self->excess = MAX (self->excess, (call->n_tick_only - call->n_probe_only)
                                              / sqrt (call->n_tick_only + call->n_probe_only));
      call->n_tick_only >>= ends_window;
      call->n_probe_only >>= ends_window;
    }
}

void
rs_probe_aliasing_note_tick (RsProbeAliasing *self, gint64 time_ns, const RsStackArea *stack)
{
  if (self->probe_ns == 0 || time_ns < self->probe_ns)
    return;
  if (stack != NULL)
    add_pair (self, count_calls_in_place (self, stack));
  self->probe_ns = self->n_probes = 0;
}

RsAliasingVerdict
rs_probe_aliasing_judge (const RsProbeAliasing *self)
{
  if (self->excess >= LIKELY_EXCESS)
    return self->excess >= BIASED_EXCESS ? RS_ALIASING_BIASED : RS_ALIASING_LIKELY;
  if (self->excess >= SUSPECT_EXCESS)
    return RS_ALIASING_SUSPECT;
  return self->n_pairs >= PATIENCE_PAIRS ? RS_ALIASING_FAIR : RS_ALIASING_OPEN;
}
