#include "collector/follow/rs-thread-pauses.h"

#include "collector/follow/rs-builtin-markers.h"
#include "model/profile/rs-builder.h"
#include "model/profile/rs-placeholders.h"
#include "recorder/include/ringside.h"

/* By then the samples that were taken in a pause have been read. */
#define SAMPLE_PATIENCE_NS (250 * RS_NS_PER_MS)

static gboolean
has_name (const RsProfile *profile, RsFrameIndex frame, const char *name)
{
  return g_str_equal (rs_profile_get_func_name (profile, profile->frames.func[frame]), name);
}

/* @stack up to the label of a pause, or RS_NONE. With no script frames outside it, the label is that of a
 * thread which works in the background. */
static RsStackIndex
find_paused_stack (const RsProfile *profile, const RsWalk *walk, RsStackIndex stack)
{
  RsFrameIndex label = walk->n_script_frames > 1 ? walk->script_frames[0].frame : RS_NONE;

  if (label == RS_NONE
      || !(has_name (profile, label, RS_GC_LABEL) || has_name (profile, label, RS_JIT_LABEL)))
    return RS_NONE;
  while (stack != RS_NONE && profile->stacks.frame[stack] != label)
    stack = profile->stacks.prefix[stack];
  return stack;
}

static void
add_marker (RsLiveThread *thread, gboolean compiles, const RsPause *pause, RsStackIndex stack)
{
  /* A runtime also remembers pauses from before the recording. */
  if (rs_live_thread_is_recorded (thread)
      && pause->range.start_ns >= MAX (thread->profile->origin_ns, thread->pause.resumed_ns))
    rs_builtin_markers_add_pause (thread, compiles, pause, stack);
}

/* ---- The runtime's own times ---- */

static GArray *
get_timed_pauses (const RsLiveThread *thread)
{
  const RsRuntime *runtime = thread->process->image->runtime;

  return runtime != NULL ? runtime->pauses : NULL;
}

static gboolean
is_sampled (const RsLiveThread *thread, const RsPause *pause)
{
  return (pause->tid == 0 || pause->tid == thread->tid) && pause->range.start_ns <= thread->pause.last_ns
         && pause->range.end_ns >= thread->pause.first_ns;
}

/* Whether the thread's run is of a pause that had ended by then. */
static gboolean
has_ended (const RsLiveThread *thread, gint64 time_ns)
{
  GArray *pauses = get_timed_pauses (thread);

  for (guint i = 0; thread->pause.n_samples > 0 && i < pauses->len; i++)
    if (is_sampled (thread, &g_array_index (pauses, RsPause, i))
        && g_array_index (pauses, RsPause, i).range.end_ns < time_ns)
      return TRUE;
  return FALSE;
}

/* Gives the run's stack to the pauses that it has a sample of. FALSE if there are none. */
static gboolean
write_sampled (RsLiveThread *thread, const RsPauseRun *run)
{
  GArray *pauses = get_timed_pauses (thread);
  gboolean is_timed = FALSE;

  for (guint i = 0; pauses != NULL && i < pauses->len;)
    {
      const RsPause *pause = &g_array_index (pauses, RsPause, i++);

      if (is_sampled (thread, pause))
        {
          add_marker (thread, FALSE, pause, run->stack);
          g_array_remove_index (pauses, --i);
          is_timed = TRUE;
        }
    }
  return is_timed;
}

/* One that no thread was sampled in, and that is of the whole process, goes to its first thread. */
static RsLiveThread *
find_owner (RsLiveProcess *process, const RsPause *pause)
{
  for (GList *link = process->threads.head; link != NULL; link = link->next)
    if (((RsLiveThread *) link->data)->pause.n_samples > 0 && is_sampled (link->data, pause))
      return link->data;
  return pause->tid != 0 ? rs_roster_find_thread (process->roster, pause->tid)
                         : g_queue_peek_head (&process->threads);
}

/* Writes those that had ended by then, and all of @leaving, which may be NULL. */
static void
write_overdue (RsLiveThread *thread, gint64 time_ns, const RsLiveThread *leaving)
{
  GArray *pauses = get_timed_pauses (thread);

  for (guint i = 0; pauses != NULL && i < pauses->len;)
    {
      const RsPause *pause = &g_array_index (pauses, RsPause, i++);
      RsLiveThread *owner;
      gboolean has_stack;

      if (pause->range.end_ns >= time_ns && leaving == NULL)
        break;
      owner = find_owner (thread->process, pause);
      if (pause->range.end_ns >= time_ns && owner != leaving)
        continue;
      has_stack = owner != NULL && owner->pause.n_samples > 0 && is_sampled (owner, pause);
      if (owner != NULL)
        add_marker (owner, FALSE, pause, has_stack ? owner->pause.stack : RS_NONE);
      if (has_stack)
        owner->pause.n_samples = 0;
      g_array_remove_index (pauses, --i);
    }
}

/* ---- Runs of samples ---- */

/* Each end lies anywhere between a sample in the pause and the nearest outside, which may be at @next_ns. */
static RsPause
estimate (const RsPauseRun *run, gint64 next_ns)
{
  gint64 period_ns = (run->last_ns - run->first_ns) / (run->n_samples - 1);

  return (RsPause){ { run->first_ns - MIN (period_ns, run->first_ns - run->before_ns) / 2,
                      run->last_ns + CLAMP (next_ns - run->last_ns, 0, period_ns) / 2 },
                    .is_estimated = TRUE };
}

static void
end_run (RsLiveThread *thread, gint64 next_ns)
{
  const RsProfile *profile = rs_builder_peek (thread->profile->builder);
  RsPauseRun *run = &thread->pause;
  gboolean compiles;

  if (run->n_samples == 0)
    return;
  compiles = has_name (profile, profile->stacks.frame[run->stack], RS_JIT_LABEL);
  if ((compiles || !write_sampled (thread, run)) && run->n_samples > 1)
    {
      RsPause pause = estimate (run, next_ns);

      add_marker (thread, compiles, &pause, run->stack);
    }
  run->n_samples = 0;
}

/* The same for all samples of a pause, which its stack is not: native frames gain their inlined calls when
 * the debug data has been read. */
static guint64
identify_pause (RsRuntime *runtime, const RsWalk *walk)
{
  const RsScriptFrame *label = &walk->script_frames[0];
  const guint64 parts[] = { label->frame, label[1].frame,
                            label->host < walk->n_frames ? walk->frames[label->host].stack_pointer : 0 };
  guint64 identity = rs_runtime_identify_pause (runtime, walk);

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    identity = identity * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) + parts[i];
  return identity;
}

void
rs_thread_pauses_note_stack (RsLiveThread *thread, const RsWalk *walk, RsStackIndex stack)
{
  RsRuntime *runtime = thread->process->image->runtime;
  RsPauseRun *run = &thread->pause;
  guint64 identity;

  if (thread->roster->options->features & RINGSIDE_NO_AUTOMATIC_MARKERS)
    return;
  stack = find_paused_stack (rs_builder_peek (thread->profile->builder), walk, stack);
  identity = stack != RS_NONE ? identify_pause (runtime, walk) : 0;
  rs_runtime_list_pauses (runtime, thread->tid, walk);
  if (stack == RS_NONE || identity != run->identity || has_ended (thread, walk->time_ns))
    end_run (thread, walk->time_ns);
  if (stack != RS_NONE && run->n_samples++ == 0)
    {
      run->stack = stack;
      run->identity = identity;
      run->before_ns = run->last_ns;
      run->first_ns = walk->time_ns;
    }
  run->last_ns = MAX (run->last_ns, walk->time_ns);
  write_overdue (thread, walk->time_ns - SAMPLE_PATIENCE_NS, NULL);
}

void
rs_thread_pauses_close_off (RsLiveThread *thread)
{
  end_run (thread, thread->known_ns);
  write_overdue (thread, 0, thread);
  if (rs_live_profile_is_paused (thread->profile))
    thread->pause.resumed_ns = rs_now_ns ();
}
