/* Shared by the window's files. */
#pragma once

#include "app/recording/rs-recording.h"
#include "app/recording/rs-unsaved-recording.h"
#include "app/rs-window.h"
#include "app/workspace/rs-kept-view.h"

G_BEGIN_DECLS

struct _RsWindow
{
  AdwApplicationWindow parent_instance;

  AdwToastOverlay *toasts;
  GtkStack *stack;
  AdwBin *workspace_bin;
  AdwHeaderBar *header_bar;
  AdwStatusPage *loading_page;
  GtkProgressBar *progress;
  AdwStatusPage *error_page;
  GtkLabel *title_label;
  GtkWidget *file_buttons;
  GtkWidget *recording_buttons;
  GtkWidget *run_again;
  GtkWidget *save;
  GtkWidget *details;
  GtkLabel *elapsed;
  GtkProgressBar *buffer_fill;
  GtkMenuButton *open_button;
  GtkMenuButton *menu_button;

  AdwToast *message; /* The last of rs_window_say (), while it lasts. */
  RsWorkspace *workspace;
  char *title;
  char *path;          /* Of the file that holds what is shown, if there is one. */
  char *file_version;  /* While the file has it, saving may replace the file. */
  gboolean is_unsaved; /* The profile itself, whatever its notes are. */
  RsUnsavedRecording *draft;
  gboolean draft_is_growing; /* Or was when it was opened. */

  /* Each is there while that work goes on. */
  GCancellable *loading;
  GCancellable *naming;
  GCancellable *saving;
  const char *action_after_saving;
  GtkNativeDialog *chooser;
  RsChosenFunc chosen;

  RsRunConfig *plan;
  RsRunConfig *noted_plan; /* What an opened file says that it recorded. */
  RsRecording *recording;
  RsKeptView *kept_view; /* Of the previous run, until this one ends. */
  RsProfile *previous_run;
  gint64 started_us;
  guint clock_source;
  guint n_marks;
  gboolean was_stopped;
};

/* rs-window.c */
RsDocument *rs_window_get_document (RsWindow *self);
/* Forgets the profile and ends the work on it. An unsaved recording stays on the start page. */
void rs_window_reset (RsWindow *self, const char *title);
/* Shows @profile, as a later snapshot if there is one already. */
void rs_window_set_profile (RsWindow *self, RsProfile *profile);
void rs_window_show_error (RsWindow *self, const char *title, const char *message);
/* Goes back to the start page if the user came from there, so that the command can be mended. */
void rs_window_show_recording_error (RsWindow *self, const char *message);
/* Brings the title, the buttons and the actions in line with the state. */
void rs_window_update (RsWindow *self);

/* rs-window-open.c */
/* To open several. @chosen gets the first, and the chooser has them all. */
void rs_window_choose_files (RsWindow *self, const char *title, RsChosenFunc chosen);
void rs_window_show_loading (RsWindow *self);
void rs_window_add_open_actions (RsWindow *self);

/* rs-window-save.c */
void rs_window_add_save_actions (RsWindow *self);
/* Returns TRUE if it has to ask the user first. */
gboolean rs_window_guard_close (RsWindow *self);
/* The same before an @action that would lose unsaved notes, or a profile that no file holds. It is activated
 * again once that is dealt with.
 */
gboolean rs_window_guard_unsaved (RsWindow *self, const char *action);

/* rs-window-compare.c */
void rs_window_add_compare_actions (RsWindow *self);

/* rs-window-again.c */
void rs_window_add_again_actions (RsWindow *self);
/* What Run Again would record, or NULL. */
const RsRunConfig *rs_window_get_next_plan (RsWindow *self);

/* rs-window-record.c */
void rs_window_add_record_actions (RsWindow *self);

G_END_DECLS
