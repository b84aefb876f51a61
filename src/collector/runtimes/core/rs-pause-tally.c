#include "collector/runtimes/core/rs-pause-tally.h"

void
rs_pause_tally_add (RsPauseTally *self, const RsPause *latest, guint64 count, gint64 total_ns, GArray *pauses)
{
  RsRange range = latest->range;
  gint64 missed_ns, room_ns;

  if (count <= self->count || range.start_ns < 0 || range.end_ns < range.start_ns
      || total_ns < self->total_ns)
    return;
  missed_ns = total_ns - self->total_ns - (range.end_ns - range.start_ns);
  room_ns = MAX (range.start_ns - self->known_ns, missed_ns);
  if (count - self->count > 1 && missed_ns > 0 && missed_ns <= range.start_ns && self->known_ns != 0)
    {
      gint64 end_ns = range.start_ns - (room_ns - missed_ns) / 2;

      g_array_append_val (pauses, ((RsPause){ { end_ns - missed_ns, end_ns },
                                              latest->kind,
                                              .tid = latest->tid,
                                              .count = MIN (count - self->count - 1, G_MAXUINT),
                                              .is_estimated = TRUE }));
    }
  g_array_append_vals (pauses, latest, 1);
  *self = (RsPauseTally){ count, total_ns, range.end_ns };
}
