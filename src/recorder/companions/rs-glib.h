/* libringside-glib, loaded into programs that have GLib: main-loop dispatches and thread-pool jobs become
 * tasks, and the phases of GTK's frames become markers. */
#pragma once

/* After each dispatch of a source. */
void rs_frame_clock_end_dispatch (void);
/* Before each. It does nothing unless GTK is loaded. */
void rs_frame_clock_watch (void);

/* What stands in for the function of that name, or NULL. */
void *rs_glib_find_wrapper (const char *name);
/* Points the modules that are loaded at the wrappers. libringside calls it, while no other thread runs. */
__attribute__ ((visibility ("default"))) void ringside_glib_bind_imports_ (void);
