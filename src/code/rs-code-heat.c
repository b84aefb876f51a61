#include "code/rs-code-heat.h"

#include "model/markers/rs-marker.h"
#include "model/profile/rs-func-origin.h"

/* Heat is a share of the CPU time. Waiting counts for less, and so does calling what is hot. */
#define WAIT_DISCOUNT 10
#define CALLER_DISCOUNT 10
#define LEAST_HEAT 0.005
/* Shares are of at least this time, so that a stray sample of a short run makes nothing hot. */
#define LEAST_WHOLE_NS (2 * RS_NS_PER_S)

typedef struct
{
  double cpu_ns;
  double wait_ns;
} Times;

struct RsCodeHeat
{
  GArray *stacks; /* Times, without those of callees. */
  Times whole;
};

RsCodeHeat *
rs_code_heat_new (void)
{
  return g_memdup2 (&(RsCodeHeat){ g_array_new (FALSE, TRUE, sizeof (Times)) }, sizeof (RsCodeHeat));
}

void
rs_code_heat_free (RsCodeHeat *self)
{
  g_array_unref (self->stacks);
  g_free (self);
}

void
rs_code_heat_add (RsCodeHeat *self, const RsProfile *profile)
{
  g_array_set_size (self->stacks, profile->stacks.rows.length);
  for (RsThreadIndex thread = 0; thread < profile->n_threads; thread++)
    {
      const RsSampleTable *samples = &profile->threads[thread]->samples;

      for (guint32 row = 0; row < samples->rows.length; row++)
        if (samples->stack[row] != RS_NONE)
          {
            Times *times = &g_array_index (self->stacks, Times, samples->stack[row]);
            double cpu_ns = (double) samples->cpu_ns[row];
            double wait_ns = MAX ((double) samples->wall_ns[row] - cpu_ns, 0);

            *times = (Times){ times->cpu_ns + cpu_ns, times->wait_ns + wait_ns };
            self->whole = (Times){ self->whole.cpu_ns + cpu_ns, self->whole.wait_ns + wait_ns };
          }
    }
}

void
rs_code_heat_reset (RsCodeHeat *self)
{
  g_array_set_size (self->stacks, 0);
  self->whole = (Times){ 0 };
}

double
rs_code_heat_get_cpu_ns (const RsCodeHeat *self)
{
  return self->whole.cpu_ns;
}

typedef struct
{
  double self; /* With the calls that were inlined. */
  double work; /* Also with those into libraries. */
  double total;
} Shares;

/* For each frame. */
static Shares *
share_out (const RsCodeHeat *self, const RsProfile *profile)
{
  g_autofree Shares *stacks = g_new0 (Shares, self->stacks->len);
  Shares *frames = g_new0 (Shares, profile->frames.rows.length);

  for (RsStackIndex stack = self->stacks->len; stack-- > 0;)
    {
      Times times = g_array_index (self->stacks, Times, stack);
      double own = times.cpu_ns / MAX (self->whole.cpu_ns, LEAST_WHOLE_NS)
                   + times.wait_ns / MAX (self->whole.wait_ns, LEAST_WHOLE_NS) / WAIT_DISCOUNT;
      Shares shares = { stacks[stack].self + own, stacks[stack].work + own, stacks[stack].total + own };
      RsStackIndex prefix = profile->stacks.prefix[stack];
      RsFrameIndex frame = profile->stacks.frame[stack];
      gboolean is_inlined = profile->frames.inline_depth[frame] > 0;

      frames[frame].self += shares.self;
      frames[frame].work += shares.work;
      frames[frame].total += shares.total;
      if (prefix == RS_NONE)
        continue;
      stacks[prefix].self += is_inlined ? shares.self : 0;
      stacks[prefix].work +=
          is_inlined || !rs_profile_is_own_func (profile, profile->frames.func[frame]) ? shares.work : 0;
      stacks[prefix].total += shares.total;
    }
  return frames;
}

typedef struct
{
  const RsFuncIndex *funcs; /* By frame. */
  const Shares *frames;
  const double *func_heat;
} Ranking;

static int
compare_frames (gconstpointer a, gconstpointer b, gpointer data)
{
  const Ranking *ranking = data;
  RsFrameIndex left = ((const RsHotFrame *) a)->frame, right = ((const RsHotFrame *) b)->frame;

  return RS_COMPARE (ranking->func_heat[ranking->funcs[right]], ranking->func_heat[ranking->funcs[left]])
             ?: RS_COMPARE (ranking->funcs[left], ranking->funcs[right])
                    ?: RS_COMPARE (ranking->frames[right].total, ranking->frames[left].total);
}

GArray *
rs_code_heat_list_frames (const RsCodeHeat *self, const RsProfile *profile)
{
  const RsFuncIndex *frame_funcs = profile->frames.func;
  g_autofree Shares *frames = share_out (self, profile);
  g_autofree Shares *funcs = g_new0 (Shares, profile->funcs.rows.length);
  g_autofree double *heat = g_new0 (double, profile->funcs.rows.length);
  GArray *hot = g_array_new (FALSE, FALSE, sizeof (RsHotFrame));

  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    {
      funcs[frame_funcs[frame]].self += frames[frame].self;
      funcs[frame_funcs[frame]].work += frames[frame].work;
      funcs[frame_funcs[frame]].total += frames[frame].total;
    }
  for (RsFuncIndex func = 0; func < profile->funcs.rows.length; func++)
    {
      /* A recursion is in the total many times. */
      double as_caller = MIN (funcs[func].total, 1) / CALLER_DISCOUNT;

      heat[func] = rs_profile_is_own_func (profile, func) ? funcs[func].work + as_caller : funcs[func].self;
    }
  for (RsFrameIndex frame = 0; frame < profile->frames.rows.length; frame++)
    if (frames[frame].total > 0 && heat[frame_funcs[frame]] >= LEAST_HEAT)
      g_array_append_vals (hot, &(RsHotFrame){ frame, funcs[frame_funcs[frame]].work < LEAST_HEAT }, 1);
  g_array_sort_with_data (hot, compare_frames, &(Ranking){ frame_funcs, frames, heat });
  return hot;
}
