/* A window: the start page, or one profile that is being loaded, recorded or looked at. */
#pragma once

#include "app/recording/rs-run-config.h"
#include "app/workspace/rs-loader.h"
#include "app/workspace/rs-workspace.h"

G_BEGIN_DECLS

#define RS_TYPE_WINDOW (rs_window_get_type ())
G_DECLARE_FINAL_TYPE (RsWindow, rs_window, RS, WINDOW, AdwApplicationWindow)

RsWindow *rs_window_new (GtkApplication *application);

/* Whether opening something here would displace nothing. */
gboolean rs_window_is_vacant (RsWindow *self);
/* Whether it is loading, naming, saving or recording. */
gboolean rs_window_is_working (RsWindow *self);
/* NULL until there is a profile. */
RsWorkspace *rs_window_get_workspace (RsWindow *self);

/* A @path of "-" is standard input. */
void rs_window_open (RsWindow *self, const char *path);
/* The same, for a file that @loader has begun to read. */
void rs_window_follow (RsWindow *self, const char *path, RsLoader *loader);
/* For one that rs_workspace_prepare_profile () has seen. */
void rs_window_show_profile (RsWindow *self, RsProfile *profile, const char *title);
/* Shows the comparison of the runs in these files. Each side has at least one. */
void rs_window_compare_files (RsWindow *self, GStrv before, GStrv after);
/* Takes @plan. */
void rs_window_record (RsWindow *self, RsRunConfig *plan);
gboolean rs_window_is_recording (RsWindow *self);
/* What was shown before Run Again, or NULL. */
RsProfile *rs_window_get_previous_run (RsWindow *self);

typedef void (*RsChosenFunc) (RsWindow *self, const char *path, GObject *chooser);

/* Shows a file chooser, which the window owns. @name is the one to suggest for saving, or NULL. */
GObject *rs_window_choose_file (RsWindow *self, const char *title, GtkFileChooserAction action,
                                const char *name, RsChosenFunc chosen);

/* This window if it is vacant, else a new one. */
RsWindow *rs_window_find_room (RsWindow *self);
/* A message in plain text that passes by itself. */
void rs_window_say (RsWindow *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The same for a failure, which stays until it is dismissed. */
void rs_window_complain (RsWindow *self, const char *heading, const char *message);

G_END_DECLS
