#include "app/chart/rs-gaps.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/widgets/rs-palette.h"
#include "model/base/rs-units.h"

#define LEAST_HATCHED_WIDTH 4

static gboolean
touches (RsGapOwner owner, guint32 gap, RsRange range)
{
  const RsGapTable *gaps = &owner.profile->gaps;

  return (gaps->thread[gap] == RS_NONE || gaps->thread[gap] == owner.thread)
         && (gaps->process[gap] == RS_NONE || gaps->process[gap] == owner.process)
         && gaps->end_ns[gap] >= range.start_ns && gaps->start_ns[gap] <= range.end_ns;
}

void
rs_gaps_paint (RsGapOwner owner, GtkSnapshot *snapshot, const RsAxis *axis, float top, float height)
{
  const RsGapTable *gaps = &owner.profile->gaps;
  const RsPalette *palette = rs_palette_get ();
  float painted_to = -1;

  for (guint32 gap = 0; gap < gaps->rows.length; gap++)
    if (touches (owner, gap, axis->range))
      {
        float left = floor (rs_axis_get_x (axis, MAX (gaps->start_ns[gap], axis->range.start_ns)));
        float right = ceil (rs_axis_get_x (axis, MIN (gaps->end_ns[gap], axis->range.end_ns)));
        graphene_rect_t box = GRAPHENE_RECT_INIT (left, top, MAX (right - left, 1), height);
        GdkRGBA color = rs_rgba_with_alpha (
            gaps->kind[gap] == RS_GAP_LOST ? &palette->warning : &palette->dim_text, 0.45f);

        if (box.size.width >= LEAST_HATCHED_WIDTH)
          rs_snapshot_hatch (snapshot, &color, &box);
        else if (right != painted_to)
          gtk_snapshot_append_color (snapshot, &color, &box);
        painted_to = right;
      }
}

gboolean
rs_gaps_fill_tip (RsGapOwner owner, gint64 time_ns, gint64 tolerance_ns, RsTip *tip)
{
  static const char *const titles[RS_N_GAPS] = {
    [RS_GAP_PAUSED] = N_ ("The profiler was paused"),
    [RS_GAP_COLLECTING] = N_ ("The profiler was collecting its data"),
    [RS_GAP_LOST] = N_ ("Records were lost here"),
    [RS_GAP_OVERWRITTEN] = N_ ("Newer data has overwritten this"),
  };
  const RsGapTable *gaps = &owner.profile->gaps;

  for (guint32 gap = 0; gap < gaps->rows.length; gap++)
    if (touches (owner, gap, (RsRange){ time_ns - tolerance_ns, time_ns + tolerance_ns }))
      {
        rs_tip_set_title (tip, _ (titles[gaps->kind[gap]]), NULL);
        rs_tip_add_row (tip, _ ("Duration"),
                        rs_format_duration (gaps->end_ns[gap] - gaps->start_ns[gap]).text);
        return TRUE;
      }
  return FALSE;
}
