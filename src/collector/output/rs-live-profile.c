#include "collector/output/rs-live-profile.h"

#include <unistd.h>

#include "collector/host/rs-proc.h"
#include "model/profile/rs-placeholders.h"

RsLiveProfile *
rs_live_profile_new (const RsRecordOptions *options, GError **error)
{
  RsLiveProfile *self = g_new0 (RsLiveProfile, 1);

  self->builder = rs_builder_new ();
  self->rows = rs_row_reuse_new (self->builder);
  self->symbolizer = rs_symbolizer_new (self->builder);
  rs_symbolizer_limit_waiting (self->symbolizer, RS_SYMBOLIZER_QUICK_DWARF_SIZE);
  self->heat = rs_code_heat_new ();
  self->user = geteuid ();
  self->paused_since_ns = RS_NO_TIME;
  self->output = rs_output_new (options, self->builder, error);
  if (self->output == NULL)
    g_clear_pointer (&self, rs_live_profile_free);
  return self;
}

void
rs_live_profile_free (RsLiveProfile *self)
{
  g_clear_pointer (&self->output, rs_output_free);
  rs_symbolizer_free (self->symbolizer);
  rs_code_heat_free (self->heat);
  rs_row_reuse_free (self->rows);
  rs_builder_free (self->builder);
  g_free (self);
}

void
rs_live_profile_start_clock (RsLiveProfile *self)
{
  RsProfileMeta *meta = &rs_builder_peek (self->builder)->meta;

  self->origin_ns = rs_now_ns ();
  meta->start_time_ms = (double) g_get_real_time () / 1000;
  meta->start_ns = 0;
  meta->flags |= RS_PROFILE_RECORDED;
}

RsStackIndex
rs_live_profile_intern_label (RsLiveProfile *self, RsStackIndex prefix, const char *label)
{
  RsStringIndex name = rs_builder_intern_string (self->builder, label, -1);

  return rs_builder_intern_stack (self->builder, prefix,
                                  rs_builder_intern_label (self->builder, name, RS_NONE));
}

RsStackIndex
rs_live_profile_mark_estimated (RsLiveProfile *self, RsStackIndex stack)
{
  const RsStackTable *stacks = &rs_builder_peek (self->builder)->stacks;
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (RsFrameIndex));
  RsStackIndex marked = rs_live_profile_intern_label (self, RS_NONE, RS_ESTIMATED_LABEL);

  for (; stack != RS_NONE; stack = stacks->prefix[stack])
    g_array_append_val (frames, stacks->frame[stack]);
  for (guint i = frames->len; i-- > 0;)
    marked = rs_builder_intern_stack (self->builder, marked, g_array_index (frames, RsFrameIndex, i));
  return marked;
}

RsStringIndex
rs_live_profile_intern_id (RsLiveProfile *self, pid_t id)
{
  return rs_builder_intern_printf (self->builder, "%d", id);
}

void
rs_live_profile_flush (RsLiveProfile *self)
{
  /* Settling can take seconds, which must not count against what a flight recording keeps. */
  gint64 now_ns = rs_live_profile_time (self, rs_now_ns ()),
         end_ns = rs_builder_peek (self->builder)->meta.end_ns;

  rs_symbolizer_settle (self->symbolizer);
  rs_code_heat_add (self->heat, rs_builder_peek (self->builder));
  rs_output_flush (self->output, !self->is_recording && end_ns > 0 ? end_ns : now_ns);
}

gboolean
rs_live_profile_try_flush (RsLiveProfile *self)
{
  if (!rs_symbolizer_catch_up (self->symbolizer))
    return FALSE;
  rs_live_profile_flush (self);
  return TRUE;
}

void
rs_live_profile_flush_for_saving (RsLiveProfile *self)
{
  rs_output_resend_frames (self->output, rs_symbolizer_apply_late_names (self->symbolizer));
  rs_live_profile_flush (self);
}
