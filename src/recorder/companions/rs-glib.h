/* libringside-glib, preloaded into programs that link GLib: main-loop dispatches and thread-pool jobs become
 * tasks, and the phases of GTK's frames become markers. */
#pragma once

/* After each dispatch of a source. */
void rs_frame_clock_end_dispatch (void);
/* Before each. It does nothing unless GTK is loaded. */
void rs_frame_clock_watch (void);
