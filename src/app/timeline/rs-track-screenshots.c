/* The film strip of a browser's window. */
#include "app/timeline/rs-track-chart-private.h"

#include <math.h>
#include <string.h>

#define MAX_DECODED 256
#define MAX_URL_LENGTH (1 << 20)
#define MAX_PIXELS (1 << 22)
#define ASPECT 1.6

/* A few bytes of JPEG can ask for gigabytes. The size is in the first frame header, 0xc0 to 0xc2. */
static gboolean
is_small_jpeg (const guchar *bytes, gsize size)
{
  for (gsize at = 2; at + 9 <= size && bytes[at] == 0xff; at += 2 + (bytes[at + 2] << 8 | bytes[at + 3]))
    if (bytes[at + 1] >= 0xc0 && bytes[at + 1] <= 0xc2)
      return (guint64) (bytes[at + 5] << 8 | bytes[at + 6]) * (bytes[at + 7] << 8 | bytes[at + 8])
             <= MAX_PIXELS;
  return FALSE;
}

static GdkTexture *
decode_data_url (const char *url)
{
  g_autoptr (GBytes) bytes = NULL;
  const char *data;
  guchar *decoded;
  gsize size;

  /* Browsers write JPEG, and GTK would hand other types to whatever loaders are installed. */
  if (url == NULL || strlen (url) > MAX_URL_LENGTH || (data = strstr (url, ";base64,/9j/")) == NULL)
    return NULL;
  decoded = g_base64_decode (strchr (data, ',') + 1, &size);
  bytes = g_bytes_new_take (decoded, size);
  return is_small_jpeg (decoded, size) ? gdk_texture_new_from_bytes (bytes, NULL) : NULL;
}

GdkTexture *
rs_track_chart_get_screenshot (RsTrackChart *self, RsMarkerRef marker)
{
  gpointer key = GSIZE_TO_POINTER ((gsize) marker.thread << 32 | marker.row), texture;

  if (!g_hash_table_lookup_extended (self->screenshots, key, NULL, &texture))
    {
      if (g_hash_table_size (self->screenshots) == MAX_DECODED)
        g_hash_table_remove_all (self->screenshots);
      texture = decode_data_url (
          rs_marker_get_string (rs_document_get_profile (rs_view_get_document (self)), marker, "url"));
      g_hash_table_insert (self->screenshots, key, texture);
    }
  return texture;
}

guint32
rs_track_find_marker_before (const RsTrack *track, const RsProfile *profile, gint64 time_ns)
{
  const gint64 *starts_ns = profile->threads[track->thread]->markers.start_ns;
  const guint32 *rows = (const guint32 *) track->rows->data;
  guint low = 0, high = track->rows->len;

  while (low < high)
    if (starts_ns[rows[(low + high) / 2]] <= time_ns)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low > 0 ? rows[low - 1] : RS_NONE;
}

/* Frames keep their places in time while panning, so that few have to be decoded. */
void
rs_track_chart_paint_screenshots (RsTrackChart *self, GtkSnapshot *snapshot, const RsTrackRow *row)
{
  const RsProfile *profile = rs_document_get_profile (rs_view_get_document (self));
  RsAxis axis = rs_chart_get_axis (self);
  float y = rs_track_chart_get_row_y (self, row), height = row->height - 1, width = roundf (height * ASPECT);
  gint64 step_ns = MAX ((width + 1) * rs_axis_get_ns_per_pixel (&axis), 1);

  gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (axis.x, y, axis.width, height));
  for (gint64 time_ns = (axis.range.start_ns / step_ns - 1) * step_ns; time_ns < axis.range.end_ns;
       time_ns += step_ns)
    {
      RsMarkerRef marker = { row->track->thread,
                             rs_track_find_marker_before (row->track, profile, time_ns + step_ns / 2) };
      GdkTexture *texture = marker.row != RS_NONE ? rs_track_chart_get_screenshot (self, marker) : NULL;
      graphene_rect_t box = GRAPHENE_RECT_INIT (round (rs_axis_get_x (&axis, time_ns)), y, width, height);

      if (texture == NULL)
        continue;
      gtk_snapshot_append_texture (snapshot, texture, &box);
      rs_snapshot_outline (snapshot, &rs_palette_get ()->grid, &box, 1);
    }
  gtk_snapshot_pop (snapshot);
}
