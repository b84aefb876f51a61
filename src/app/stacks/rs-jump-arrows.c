#include "app/stacks/rs-jump-arrows.h"

#define LANE_WIDTH 5
#define HEAD_LENGTH 4
#define INNER_WIDTH 10

typedef struct
{
  GtkSnapshot *snapshot;
  float right, top, middle, bottom;
  GdkRGBA color;
  float thickness;
} Pen;

int
rs_jump_arrows_measure (const RsJumpRow *rows, guint n_rows)
{
  int outermost = 0;

  for (guint i = 0; i < n_rows; i++)
    outermost = MAX (outermost, rows[i].lane);
  return INNER_WIDTH + outermost * LANE_WIDTH;
}

static float
get_x (const Pen *pen, guint lane)
{
  return pen->right - INNER_WIDTH - (float) lane * LANE_WIDTH;
}

static void
paint_lane (const Pen *pen, guint lane, gboolean goes_up, gboolean goes_down)
{
  float top = goes_up ? pen->top : pen->middle,
        bottom = goes_down ? pen->bottom : pen->middle + pen->thickness;

  if (goes_up || goes_down)
    rs_snapshot_fill (pen->snapshot, &pen->color, get_x (pen, lane), top, pen->thickness, bottom - top);
}

static void
paint_end (const Pen *pen, guint lane, gboolean has_head)
{
  rs_snapshot_fill (pen->snapshot, &pen->color, get_x (pen, lane), pen->middle,
                    pen->right - get_x (pen, lane), pen->thickness);
  for (int i = 1; has_head && i < HEAD_LENGTH; i++)
    rs_snapshot_fill (pen->snapshot, &pen->color, pen->right - 1 - (float) i, pen->middle - (float) i, 1,
                      pen->thickness + 2.0f * (float) i);
}

/* Of a selected jump only its own stretch stands out, and not that of others to the same place. */
static void
paint_selection (const RsJumpArrows *self, Pen pen, guint index, gboolean is_above)
{
  guint to = rs_instruction_list_follow_jump (self->list, self->selected);
  gboolean is_jump = to != RS_NONE;
  const RsJumpRow *arrow = &self->rows[is_jump ? to : (to = self->selected)];
  guint first = is_jump ? MIN (to, self->selected) : arrow->first;
  guint last = is_jump ? MAX (to, self->selected) : arrow->last;
  gboolean leaves =
      is_jump ? index == self->selected : rs_instruction_list_follow_jump (self->list, index) == to;

  if (!arrow->is_target || index < first || index > last)
    return;
  pen.color = rs_palette_get ()->accent;
  pen.thickness = 2;
  paint_lane (&pen, arrow->lane, index > first, is_above ? index > first : index < last);
  if (!is_above && (index == to || leaves))
    paint_end (&pen, arrow->lane, index == to);
}

void
rs_jump_arrows_paint (const RsJumpArrows *self, GtkSnapshot *snapshot, guint index, gboolean is_above,
                      const graphene_rect_t *box)
{
  const RsPalette *palette = rs_palette_get ();
  const RsJumpRow *row = &self->rows[index];
  guint to = rs_instruction_list_follow_jump (self->list, index);
  Pen pen = { snapshot,
              box->origin.x + box->size.width,
              box->origin.y,
              box->origin.y + box->size.height / 2,
              box->origin.y + box->size.height,
              rs_rgba_mix (&palette->background, &palette->text, 0.5f),
              1 };

  for (guint lane = 0; lane < RS_N_JUMP_LANES; lane++)
    paint_lane (&pen, lane, row->up >> lane & 1, (is_above ? row->up : row->down) >> lane & 1);
  if (!is_above && to != RS_NONE)
    paint_end (&pen, self->rows[to].lane, FALSE);
  if (!is_above && row->is_target)
    paint_end (&pen, row->lane, TRUE);
  if (self->selected != RS_NONE)
    paint_selection (self, pen, index, is_above);
}
