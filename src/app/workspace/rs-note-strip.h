/* The notes on moments and ranges, on the time axis. */
#pragma once

#include "app/chart/rs-chart.h"

G_BEGIN_DECLS

#define RS_NOTE_STRIP_HEIGHT (RS_ROW_HEIGHT + 1)

#define RS_TYPE_NOTE_STRIP (rs_note_strip_get_type ())
G_DECLARE_FINAL_TYPE (RsNoteStrip, rs_note_strip, RS, NOTE_STRIP, RsChart)

G_END_DECLS
