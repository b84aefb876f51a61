#include "collector/lifecycle/rs-slot-reader.h"

#include <glib/gi18n.h>

#include "collector/follow/rs-builtin-markers.h"
#include "collector/sampling/rs-thread-sampler.h"
#include "collector/sampling/rs-thread-stacks.h"

/* Less is not worth reading the symbols of a program that may have had no sample. */
#define NOTABLE_EXIT_NS RS_NS_PER_MS

struct RsSlotReader
{
  RsLiveThread *thread;
  RsLiveProfile *profile;
  RsEvents *events;
  RsSession *session;
  RsThreadSlot *slot;
  guint8 *is_taken;
  RsRingReader samples;
  guint32 lost; /* As far as it has been counted. */
  gint64 drained_ns;
  gboolean is_behind;
  GBytes *exit_record; /* The stack on which it ended its process, or NULL. */
  /* In case it is killed before the next poll. */
  gint64 last_sample_ns;
  gint64 last_sample_cpu_ns;
};

gint64
rs_check_time (const RsLiveProfile *profile, gint64 time_ns)
{
  gint64 now_ns = rs_now_ns ();

  return CLAMP (time_ns, profile->origin_ns, now_ns);
}

/* No thread has run for longer than the machine. */
gint64
rs_check_cpu_time (gint64 cpu_ns)
{
  gint64 now_ns = rs_now_ns ();

  return CLAMP (cpu_ns, 0, now_ns);
}

void
rs_slot_reader_open (RsLiveThread *thread, RsThreadSlot *slot, RsEvents *events, guint8 *is_taken)
{
  RsSlotReader reader = { thread,
                          thread->profile,
                          events,
                          thread->process->image->set->session,
                          slot,
                          is_taken,
                          .drained_ns = thread->start_ns };

  if (thread->tid != thread->process->pid)
    rs_live_thread_backdate (thread, rs_check_time (thread->profile, slot->start_ns));
  rs_ring_reader_init (&reader.samples, reader.session, &slot->samples);
  *is_taken = TRUE;
  thread->slot_reader = g_memdup2 (&reader, sizeof reader);
  thread->event_reader = rs_event_reader_new (events, thread, slot);
  rs_thread_sampler_set_slot (thread->sampler, slot);
}

static gboolean
parse_sample (const RsSlotReader *self, const void *record, gsize size, RsSampleRecord *out_sample,
              const guint8 *out_areas[RS_MAX_STACK_AREAS])
{
  if (!rs_sample_record_parse (record, size, out_sample, out_areas))
    return FALSE;
  out_sample->time_ns = rs_check_time (self->profile, out_sample->time_ns);
  out_sample->cpu_ns = rs_check_cpu_time (out_sample->cpu_ns);
  return TRUE;
}

static void
take_crash (RsLiveThread *thread, const RsSampleRecord *crash, const guint8 *const *areas)
{
  thread->process->crash_signal = CLAMP (crash->signal, 1, SIGRTMAX);
  thread->process->exit_ns = crash->time_ns;
  rs_event_reader_advance (thread->event_reader, crash->time_ns);
  rs_live_thread_note_clock (thread, crash->time_ns, crash->cpu_ns);
  rs_live_thread_close_off (thread, NULL);
  thread->exiting = TRUE;
  thread->exit_stack = rs_thread_symbolize (thread, rs_thread_walk_record (thread, crash, areas));
  rs_builtin_markers_add_crash (thread, crash, thread->exit_stack);
}

static void
take_sample (RsSlotReader *self, const void *record, RsRecordHeader header)
{
  const guint8 *areas[RS_MAX_STACK_AREAS];
  RsSampleRecord sample;

  if (!parse_sample (self, record, header.size, &sample, areas))
    return;
  if (header.type == RS_RECORD_CRASH)
    {
      take_crash (self->thread, &sample, areas);
      return;
    }
  self->last_sample_ns = sample.time_ns;
  self->last_sample_cpu_ns = sample.cpu_ns;
  if (rs_thread_sampler_take_record (self->thread->sampler, &sample, areas) == RS_WALK_NO_MEMORY
      && (sample.flags & RS_SAMPLE_FOREIGN))
    self->slot->foreign_stack_bytes = MIN (sample.areas[0].size * 4, RS_MAX_STACK_BYTES);
}

static void
take_end (RsLiveThread *thread, const void *record, RsRecordHeader header)
{
  RsEndRecord end;

  if (header.size < sizeof end)
    return;
  memcpy (&end, record, sizeof end);
  end.time_ns = rs_check_time (thread->profile, end.time_ns);
  rs_event_reader_advance (thread->event_reader, end.time_ns);
  rs_live_thread_set_name (thread, end.name);
  rs_live_process_describe (thread->process);
  rs_usage_take_record (thread, &end);
  rs_live_thread_note_clock (thread, end.time_ns, rs_check_cpu_time (end.cpu_ns));
  if (header.type != RS_RECORD_EXEC_FAILED)
    rs_live_thread_close_off (thread, thread->exiting ? "[exit]" : NULL);
  if (header.type != RS_RECORD_THREAD_END)
    thread->process->exec_ns = header.type == RS_RECORD_EXEC ? end.time_ns : 0;
  if (header.type == RS_RECORD_PROCESS_END)
    thread->process->exit_ns = end.time_ns;
  if (header.type == RS_RECORD_PROCESS_END && thread->index != RS_NONE)
    rs_wait_log_note_exit (thread->roster->waits, thread->process->pid, thread->index);
  thread->exiting = header.type == RS_RECORD_THREAD_END || header.type == RS_RECORD_PROCESS_END;
}

static void
count_losses (RsSlotReader *self, gint64 now_ns)
{
  RsLiveThread *thread = self->thread;
  guint32 lost = self->slot->samples.lost + self->slot->events.lost + self->slot->values.lost;

  if (lost != self->lost)
    {
      rs_builder_peek (self->profile->builder)->meta.lost_records += lost - self->lost;
      rs_builder_add_gap (self->profile->builder, RS_GAP_LOST, rs_live_process_get_index (thread->process),
                          rs_live_thread_get_index (thread),
                          rs_live_profile_range (self->profile, self->drained_ns, now_ns));
    }
  self->lost = lost;
  self->drained_ns = now_ns;
}

void
rs_slot_reader_drain (RsSlotReader *self, gint64 now_ns)
{
  RsLiveThread *thread = self->thread;
  gint64 stay_until_ns = 0;
  RsRecordHeader header;
  const void *record;

  self->is_behind = FALSE;
  /* A ring holds no more than the pool, so this bounds the stay with a writer whose clock stands still. */
  for (gsize budget = rs_session_size (); (record = rs_ring_reader_next (&self->samples, &header)) != NULL;
       budget -= header.size)
    {
      stay_until_ns = stay_until_ns ?: rs_now_ns () + RS_POLL_GRACE_NS;
      if (header.type == RS_RECORD_SAMPLE || header.type == RS_RECORD_CRASH)
        take_sample (self, record, header);
      else if (header.type == RS_RECORD_EXIT_STACK && self->exit_record == NULL)
        self->exit_record = g_bytes_new (record, header.size);
      else if (header.type >= RS_RECORD_EXEC && header.type <= RS_RECORD_PROCESS_END)
        take_end (thread, record, header);
      thread->next_poll_ns = 0;
      rs_live_thread_activate (thread);
      /* One that writes events faster than we read them must not keep us from the other threads. */
      self->is_behind =
          self->last_sample_ns > stay_until_ns && rs_event_reader_has_news (thread->event_reader);
      if (self->is_behind || header.size >= budget)
        break;
    }
  /* Samples take their scopes from the events, so they must not fall behind them. */
  if (rs_event_reader_has_news (thread->event_reader) || self->slot->has_descriptor)
    {
      rs_thread_sampler_drain (thread->sampler);
      rs_event_reader_advance (thread->event_reader, now_ns);
    }
  count_losses (self, now_ns);
}

gboolean
rs_slot_reader_is_behind (const RsSlotReader *self)
{
  return self != NULL && self->is_behind;
}

/* The kernel's work of taking a process down belongs to the call that asked for it. */
static void
take_exit_stack (RsSlotReader *self)
{
  g_autoptr (GBytes) record = g_steal_pointer (&self->exit_record);
  RsLiveThread *thread = self->thread;
  const guint8 *areas[RS_MAX_STACK_AREAS];
  RsSampleRecord sample;

  if (record != NULL
      && parse_sample (self, g_bytes_get_data (record, NULL), g_bytes_get_size (record), &sample, areas)
      && thread->cpu_ns - sample.cpu_ns >= NOTABLE_EXIT_NS)
    thread->exit_stack = rs_thread_symbolize (thread, rs_thread_walk_record (thread, &sample, areas));
}

void
rs_slot_reader_close (RsSlotReader *self, gboolean exited)
{
  RsLiveThread *thread = self->thread;

  rs_events_begin_pass (self->events);
  rs_slot_reader_drain (self, rs_now_ns ());
  rs_thread_sampler_set_slot (thread->sampler, NULL);
  rs_live_thread_note_clock (thread, self->last_sample_ns, self->last_sample_cpu_ns);
  take_exit_stack (self);
  rs_event_reader_close (thread->event_reader, exited);
  if (self->samples.broken)
    rs_builder_add_warning (self->profile->builder,
                            N_ ("“%s” wrote over its own samples, so some are missing"),
                            thread->process->name);
  if (exited)
    {
      rs_ring_reader_close (&self->samples);
      rs_session_free_thread (self->session, self->slot - self->session->threads);
    }
  *self->is_taken = FALSE;
  thread->event_reader = NULL;
  g_clear_pointer (&thread->slot_reader, g_free);
}
