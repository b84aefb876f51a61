#include "app/markers/rs-marker-look.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "app/document/rs-stack-navigation.h"
#include "app/document/rs-wakers.h"
#include "app/markers/rs-wait-look.h"
#include "model/markers/rs-marker-text.h"
#include "model/markers/rs-recorded-names.h"

#define ARROW_HEAD 6

RsMarkerRef
rs_document_get_marker (RsDocument *document)
{
  RsSelection selection = rs_document_get_selection (document);

  return selection.kind == RS_SELECTION_MARKER ? (RsMarkerRef){ selection.thread, selection.row }
                                               : RS_NO_MARKER;
}

static gboolean
hides (RsRange range, RsRange marker)
{
  return marker.end_ns < range.start_ns || marker.start_ns >= range.end_ns;
}

void
rs_document_go_to_marker (RsDocument *document, RsMarkerRef marker)
{
  RsRange range;
  const RsRange *committed;
  guint n_committed, n_kept = 0;

  if (!rs_marker_exists (rs_document_get_profile (document), marker))
    return;
  range = rs_marker_get_range (rs_document_get_profile (document), marker);
  committed = rs_document_get_committed_ranges (document, &n_committed);
  while (n_kept < n_committed && !hides (committed[n_kept], range))
    n_kept++;

  rs_document_hold_step (document, TRUE);
  if (n_kept < n_committed)
    rs_document_pop_ranges (document, n_kept);
  if (hides (rs_document_get_range (document), range))
    rs_document_clear_preview (document);
  if (!rs_document_has_thread (document, marker.thread))
    rs_document_toggle_thread (document, marker.thread);
  rs_document_select_marker (document, marker.thread, marker.row);
  if (hides (rs_document_get_viewport (document), range))
    rs_document_reveal (document, (RsRange){ range.start_ns, range.start_ns });
  rs_document_hold_step (document, FALSE);
}

void
rs_document_zoom_to_marker (RsDocument *document)
{
  RsRange view = rs_document_get_viewport (document), range;
  gint64 reach_ns;

  if (!rs_document_get_selection_range (document, &range))
    return;
  reach_ns = range.start_ns == range.end_ns ? (view.end_ns - view.start_ns) / 20 : 0;
  rs_zoom_to_range (document, (RsRange){ range.start_ns - reach_ns, range.end_ns + reach_ns });
}

GdkRGBA
rs_marker_get_fill (const RsProfile *profile, RsMarkerRef marker)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;
  RsSchemaIndex schema = markers->schema[marker.row];
  RsColor color = profile->categories.color[markers->category[marker.row]];
  RsWaitRef wait = rs_marker_find_wait (profile, marker);

  if (wait.thread != RS_NONE)
    return rs_palette_get_state_fill (rs_palette_get (), rs_wait_get_state (profile, wait));
  if (schema != RS_NONE && profile->schemas.color_field[schema] != RS_EMPTY_STRING)
    {
      const char *name = rs_marker_get_string (
          profile, marker, rs_profile_get_string (profile, profile->schemas.color_field[schema]));

      color = rs_names_find (rs_color_names, name != NULL ? name : "", color);
    }
  if (color == RS_COLOR_TRANSPARENT) /* The colour of idleness. */
    return rs_palette_get_state_fill (rs_palette_get (), RS_STATE_SLEEP);
  if (color == RS_COLOR_GREY)
    return rs_palette_get_name_fill (rs_palette_get (), rs_marker_get_name (profile, marker));
  return rs_palette_get ()->fill[color];
}

GdkRGBA
rs_fill_strengthen (const GdkRGBA *fill)
{
  float hue, saturation, value;
  GdkRGBA strong = *fill;

  gtk_rgb_to_hsv (fill->red, fill->green, fill->blue, &hue, &saturation, &value);
  if (rs_palette_get ()->dark)
    value = MIN (value * 1.7f, 0.95f);
  else
    {
      saturation = MIN (saturation * 2.2f, 0.9f);
      value *= 0.8f;
    }
  gtk_hsv_to_rgb (hue, saturation, value, &strong.red, &strong.green, &strong.blue);
  return strong;
}

GdkRGBA
rs_network_phase_get_fill (RsNetworkPhaseKind kind)
{
  static const RsColor colors[] = {
    [RS_NETWORK_DNS] = RS_COLOR_MAGENTA,   [RS_NETWORK_CONNECT] = RS_COLOR_ORANGE,
    [RS_NETWORK_TLS] = RS_COLOR_PURPLE,    [RS_NETWORK_REQUEST] = RS_COLOR_GREEN,
    [RS_NETWORK_RESPONSE] = RS_COLOR_BLUE,
  };
  const RsPalette *palette = rs_palette_get ();

  if (kind == RS_NETWORK_QUEUED)
    return palette->fill[RS_COLOR_DARKGREY];
  if (kind >= RS_NETWORK_DELIVERY)
    return palette->fill[kind == RS_NETWORK_DELIVERY ? RS_COLOR_YELLOW : RS_COLOR_LIGHTBLUE];
  return palette->strong[colors[kind]];
}

void
rs_marker_list_facts (const RsProfile *profile, RsMarkerRef marker, RsFactFunc add, gpointer target)
{
  const RsMarkerTable *markers = &profile->threads[marker.thread]->markers;
  g_autoptr (GArray) details = rs_marker_list_details (profile, marker);
  RsWaitRef wait = rs_marker_find_wait (profile, marker);

  if (markers->phase[marker.row] != RS_MARKER_INSTANT)
    add (target, _ ("Duration"), rs_marker_format_duration (profile, marker).text);
  add (target, _ ("Start"), rs_format_moment (profile, markers->start_ns[marker.row]).text);
  add (target, _ ("Thread"), rs_profile_get_thread_name (profile, marker.thread));
  if (markers->category[marker.row] != RS_CATEGORY_OTHER)
    add (target, _ ("Category"), rs_profile_get_category_title (profile, markers->category[marker.row]));
  /* The fields of a wait's marker only repeat a part of that. */
  if (wait.thread != RS_NONE)
    rs_wait_list_causes (profile, wait, add, target);
  for (guint i = 0; wait.thread == RS_NONE && i < details->len; i++)
    add (target, g_array_index (details, RsMarkerDetail, i).label,
         g_array_index (details, RsMarkerDetail, i).value);
}

void
rs_marker_fill_tip (const RsProfile *profile, RsMarkerRef marker, RsTip *tip)
{
  g_autofree char *title = rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_TOOLTIP);
  const char *name = rs_marker_get_name (profile, marker);
  GdkRGBA fill = rs_marker_get_fill (profile, marker);

  rs_tip_set_title (tip, g_str_equal (title, name) ? rs_marker_get_title (profile, marker) : title, &fill);
  if (strstr (title, name) == NULL && strstr (name, title) == NULL)
    rs_tip_add_row (tip, _ ("Marker"), rs_marker_get_title (profile, marker));
  rs_marker_list_facts (profile, marker, (RsFactFunc) rs_tip_add_row, tip);
  rs_tip_add_stack (tip, profile, profile->threads[marker.thread]->markers.stack[marker.row]);
}

char *
rs_marker_dup_announcement (const RsProfile *profile, RsMarkerRef marker)
{
  g_autofree char *label = rs_marker_dup_label (profile, marker, RS_MARKER_LABEL_TABLE);

  /* Translators: a marker's name, its description, its duration, its start and its thread. */
  return g_strdup_printf (_ ("%s %s %s at %s on %s"), rs_marker_get_title (profile, marker), label,
                          rs_marker_format_duration (profile, marker).text,
                          rs_format_moment (profile, rs_marker_get_range (profile, marker).start_ns).text,
                          rs_profile_get_thread_name (profile, marker.thread));
}

void
rs_snapshot_diamond (GtkSnapshot *snapshot, const GdkRGBA *color, float x, float y, float radius)
{
  float side = radius * (float) G_SQRT2;

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (snapshot, &GRAPHENE_POINT_INIT (x, y));
  gtk_snapshot_rotate (snapshot, 45);
  rs_snapshot_fill (snapshot, color, -side / 2, -side / 2, side, side);
  gtk_snapshot_restore (snapshot);
}

void
rs_cairo_arrow (cairo_t *cr, graphene_point_t from, graphene_point_t to)
{
  /* Along one row a straight line would hide in the boxes, so it arches. */
  double rise = from.y == to.y ? MIN (fabsf (to.x - from.x) / 2, 9) : 0;
  double bend_x = (from.x + to.x) / 2, bend_y = (from.y + to.y) / 2 - rise;
  double angle = atan2 (to.y - bend_y, to.x - bend_x);

  if (hypotf (to.x - from.x, to.y - from.y) < ARROW_HEAD)
    return;
  cairo_set_line_width (cr, 1.25);
  cairo_move_to (cr, from.x, from.y);
  cairo_curve_to (cr, bend_x, bend_y, bend_x, bend_y, to.x, to.y);
  cairo_stroke (cr);
  cairo_move_to (cr, to.x, to.y);
  cairo_line_to (cr, to.x - ARROW_HEAD * cos (angle - 0.5), to.y - ARROW_HEAD * sin (angle - 0.5));
  cairo_line_to (cr, to.x - ARROW_HEAD * cos (angle + 0.5), to.y - ARROW_HEAD * sin (angle + 0.5));
  cairo_fill (cr);
}
