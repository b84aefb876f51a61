#include "collector/sampling/rs-thread-stacks.h"

#include <glib/gi18n.h>

#include "collector/events/rs-program-events.h"
#include "collector/follow/rs-thread-pauses.h"
#include "model/profile/rs-placeholders.h"

/* A chain that is read later than this says too little of a sample. */
#define MAX_CHAIN_DELAY_NS (2 * RS_NS_PER_MS)

static void
take_in_events (RsLiveThread *thread, gint64 until_ns)
{
  if (thread->event_reader != NULL && rs_event_reader_has_news (thread->event_reader))
    rs_event_reader_advance (thread->event_reader, until_ns);
}

static const RsWalk *
walk_input (RsLiveThread *thread, RsUnwindInput *input)
{
  take_in_events (thread, input->time_ns);
  return rs_image_walk (thread->process->image, input);
}

const RsWalk *
rs_thread_walk (RsLiveThread *thread, RsUnwindInput *input)
{
  RsImage *image = thread->process->image;
  RsWalk *late = &image->set->completed_walk;

  take_in_events (thread, input->time_ns);
  if (image->runtime != NULL && rs_now_ns () - input->time_ns < MAX_CHAIN_DELAY_NS)
    input->chain = rs_image_copy_chain (image, thread->tid, &thread->chain);
  if (input->chain.size == 0)
    return rs_image_complete_walk (image, thread->tid, rs_image_walk (image, input), &thread->chain);
  *late = *rs_image_walk (image, input);
  late->is_chain_late = TRUE;
  return late;
}

const RsWalk *
rs_thread_walk_in_place (RsLiveThread *thread, const RsRegisters *registers, gint64 time_ns)
{
  RsUnwindInput input = { .time_ns = time_ns,
                          .registers = *registers,
                          .read = rs_proc_read_memory,
                          .user_data = GINT_TO_POINTER (thread->tid) };
  RsImage *image = thread->process->image;
  gboolean had_runtime = image->runtime != NULL;
  const RsWalk *walk;

  thread->chain.registers = registers->known == RS_ALL_REGISTERS ? registers->value : NULL;
  input.chain = rs_image_copy_chain (image, thread->tid, &thread->chain);
  walk = walk_input (thread, &input);
  /* The walk has read the mappings, as the first after attaching does. */
  if (!had_runtime && image->runtime != NULL)
    {
      input.chain = rs_image_copy_chain (image, thread->tid, &thread->chain);
      walk = walk_input (thread, &input);
    }
  thread->chain.registers = NULL;
  return rs_image_complete_walk (image, thread->tid, walk, &thread->chain);
}

const RsWalk *
rs_thread_walk_chain (RsLiveThread *thread)
{
  /* A walk has at least one frame, and one with a note is not shown. */
  static const RsWalkFrame unseen = { .note = &unseen };
  RsImage *image = thread->process->image;
  RsWalk *walk = &image->set->completed_walk;
  gint64 now_ns = rs_now_ns ();

  take_in_events (thread, now_ns);
  *walk = (RsWalk){ .frames = &unseen,
                    .n_frames = 1,
                    .end = RS_WALK_ROOT,
                    .space = image->space,
                    .time_ns = now_ns,
                    .chain = rs_image_copy_chain (image, thread->tid, &thread->chain),
                    .is_chain_late = TRUE };
  return walk->chain.size > 0 ? walk : NULL;
}

const RsWalk *
rs_thread_walk_record (RsLiveThread *thread, const RsSampleRecord *sample,
                       const guint8 *const areas[RS_MAX_STACK_AREAS])
{
  take_in_events (thread, sample->time_ns);
  return rs_image_walk_record (thread->process->image, sample, areas, FALSE);
}

static RsStackIndex
intern_with_scopes (RsLiveThread *thread, const RsWalk *mixed)
{
  RsLiveProfile *profile = thread->profile;

  if (thread->event_reader == NULL)
    return rs_walk_intern (mixed, profile->symbolizer);
  return rs_event_reader_symbolize (thread->event_reader, mixed,
                                    rs_live_profile_time (profile, mixed->time_ns));
}

RsStackIndex
rs_thread_symbolize_aside (RsLiveThread *thread, const RsWalk *walk, gboolean is_estimate)
{
  RsWalk mixed = rs_image_add_script_frames (thread->process->image, walk);
  RsStackIndex stack = intern_with_scopes (thread, &mixed);

  return is_estimate || walk->is_chain_late ? rs_live_profile_mark_estimated (thread->profile, stack) : stack;
}

RsStackIndex
rs_thread_symbolize (RsLiveThread *thread, const RsWalk *walk)
{
  RsLiveProfile *profile = thread->profile;
  RsWalk mixed;

  rs_live_thread_read_script_name (thread, walk->chain);
  if (!rs_live_thread_wants_stacks (thread))
    return rs_live_profile_intern_label (profile, RS_NONE, RS_UNSAMPLED_LABEL);
  if (walk->frames[0].location.module == NULL
      && rs_image_is_32_bit (thread->process->image, walk->frames[0].location.address))
    {
      rs_builder_add_warning (profile->builder,
                              N_ ("“%s” has times but no stacks, because it is a 32-bit program"),
                              thread->process->name);
      return rs_live_profile_intern_label (profile, RS_NONE, "[32-bit code]");
    }
  mixed = rs_image_add_script_frames (thread->process->image, walk);
  thread->last_stack_ns = walk->time_ns;
  thread->last_stack = intern_with_scopes (thread, &mixed);
  if (thread->process->image->runtime != NULL)
    rs_thread_pauses_note_stack (thread, &mixed, thread->last_stack);
  if (walk->is_chain_late)
    thread->last_stack = rs_live_profile_mark_estimated (profile, thread->last_stack);
  return thread->last_stack;
}
