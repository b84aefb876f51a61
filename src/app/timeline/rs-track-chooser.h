/* The button above the tracks' names: it says how many are hidden, and opens a list to search and choose. */
#pragma once

#include "app/document/rs-view.h"

G_BEGIN_DECLS

#define RS_TYPE_TRACK_CHOOSER (rs_track_chooser_get_type ())
G_DECLARE_FINAL_TYPE (RsTrackChooser, rs_track_chooser, RS, TRACK_CHOOSER, RsView)

void rs_track_chooser_popup (RsTrackChooser *self);

G_END_DECLS
