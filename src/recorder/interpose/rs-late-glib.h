#pragma once

/* Loads the companion for GLib, if the process has come by GLib in a way that its executable does not show.
 */
void rs_late_glib_check (void);
