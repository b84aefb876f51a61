#include "model/markers/rs-chain.h"

#include "model/markers/rs-flows.h"
#include "model/markers/rs-tasks.h"

static void
add_step (RsChain *self, RsMarkerRef marker)
{
  if (marker.thread == RS_NONE)
    return;
  for (guint i = 0; i < self->steps->len; i++)
    if (rs_marker_equal (g_array_index (self->steps, RsMarkerRef, i), marker))
      return;
  g_array_append_val (self->steps, marker);
}

static void
add_link (RsChain *self, RsMarkerRef from, RsMarkerRef to)
{
  guint n_steps = self->steps->len;

  add_step (self, from);
  add_step (self, to);
  if (from.thread != RS_NONE && to.thread != RS_NONE && self->steps->len > n_steps)
    g_array_append_val (self->arrows, ((RsArrow){ from, to }));
}

static void
add_flows (RsChain *self, const RsProfile *profile, RsMarkerRef marker)
{
  const RsFlows *all = rs_profile_get_flows (profile);
  g_autoptr (GArray) flows = rs_flows_find (all, marker);

  for (guint i = 0; i < flows->len; i++)
    {
      const RsFlow *flow = &g_array_index (flows, RsFlow, i);
      guint32 reach = RS_CHAIN_MAX_STEPS / 2 / flows->len;
      guint32 first = flow->position - MIN (flow->position, reach),
              end = MIN (flow->n_steps, flow->position + reach);

      self->kind = flow->key == RS_EMPTY_STRING ? RS_CHAIN_MESSAGE : RS_CHAIN_FLOW;
      self->is_cut |= end - first < flow->n_steps;
      for (guint32 step = first; step < end; step++)
        {
          add_step (self, flow->steps[step]);
          if (step > first)
            g_array_append_val (self->arrows, ((RsArrow){ flow->steps[step - 1], flow->steps[step] }));
        }
    }
  self->previous = rs_flows_step (all, marker, FALSE);
  self->next = rs_flows_step (all, marker, TRUE);
}

static void
add_family (RsChain *self, const RsTask *tasks, const RsTask *own)
{
  const RsTask *task = own;

  self->kind = RS_CHAIN_TASKS;
  /* Ancestors first, as they matter most if the rest must be cut. A file's parents may form a loop. */
  for (guint depth = 0; task != NULL && depth < RS_CHAIN_MAX_STEPS / 4; depth++)
    {
      add_link (self, task->dispatch, task->run);
      task = task->parent != RS_NONE ? &tasks[task->parent] : NULL;
    }
  for (task = &tasks[own->next]; task != own && self->steps->len < RS_CHAIN_MAX_STEPS - 2;
       task = &tasks[task->next])
    add_link (self, task->dispatch, task->run);
  self->is_cut = task != own;
}

static int
compare_steps (gconstpointer a, gconstpointer b, gpointer profile)
{
  return rs_marker_compare (profile, *(const RsMarkerRef *) a, *(const RsMarkerRef *) b);
}

RsChain *
rs_chain_new (const RsProfile *profile, RsMarkerRef marker)
{
  g_autoptr (RsChain) self = g_new0 (RsChain, 1);
  const RsTask *task = rs_profile_find_task (profile, marker);
  const RsMarkerRef *steps;

  self->steps = g_array_new (FALSE, FALSE, sizeof (RsMarkerRef));
  self->arrows = g_array_new (FALSE, FALSE, sizeof (RsArrow));
  if (task != NULL)
    add_family (self, rs_profile_get_tasks (profile)->tasks, task);
  else
    add_flows (self, profile, marker);
  add_step (self, marker);
  if (self->steps->len < 2)
    return NULL;

  g_array_sort_with_data (self->steps, compare_steps, (gpointer) profile);
  steps = (const RsMarkerRef *) self->steps->data;
  self->range = rs_marker_get_range (profile, steps[0]);
  for (guint i = 0; i < self->steps->len; i++)
    {
      self->range.end_ns = MAX (self->range.end_ns, rs_marker_get_range (profile, steps[i]).end_ns);
      if (task != NULL && rs_marker_equal (steps[i], marker))
        {
          self->previous = i > 0 ? steps[i - 1] : RS_NO_MARKER;
          self->next = i + 1 < self->steps->len ? steps[i + 1] : RS_NO_MARKER;
        }
    }
  return g_steal_pointer (&self);
}

void
rs_chain_free (RsChain *self)
{
  g_array_unref (self->steps);
  g_array_unref (self->arrows);
  g_free (self);
}
