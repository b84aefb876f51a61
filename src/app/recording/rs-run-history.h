/* What the recordings that a window has shown were of, so that the start page can list them without opening
 * them. It is a cache in the user's state folder. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

typedef struct
{
  char *command;
  gint64 start_s;    /* Since 1970. */
  double elapsed_ns; /* The mean of its runs; 0 if the recording had not ended. */
  guint n_runs;
} RsPastRun;

void rs_past_run_clear (RsPastRun *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsPastRun, rs_past_run_clear)

/* For a recording that has just begun. */
void rs_run_history_note_start (const char *path, const char *command);
/* Does nothing unless @profile, the content of @path, says what it is a recording of. */
void rs_run_history_note (const char *path, const RsProfile *profile);
void rs_run_history_forget (const char *path);

GKeyFile *rs_run_history_load (void);
/* FALSE if @path is not known, or has changed since. */
gboolean rs_run_history_find (GKeyFile *history, const char *path, RsPastRun *out_run);

G_END_DECLS
