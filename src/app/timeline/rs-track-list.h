/* Which tracks the timeline shows and in what order. The user's choices outlast a new snapshot. It emits
 * "changed" when the rows have. */
#pragma once

#include "app/document/rs-document.h"
#include "model/timeline/rs-tracks.h"

G_BEGIN_DECLS

typedef struct
{
  const RsTrack *track;
  int top;
  int height;
  gboolean pinned; /* These come first, and do not scroll. */
} RsTrackRow;

#define RS_TYPE_TRACK_LIST (rs_track_list_get_type ())
G_DECLARE_FINAL_TYPE (RsTrackList, rs_track_list, RS, TRACK_LIST, GObject)

/* The one that belongs to @document. */
RsTrackList *rs_track_list_get (RsDocument *document);

const RsTrackRow *rs_track_list_get_rows (RsTrackList *self, guint *out_n_rows);
int rs_track_list_get_height (RsTrackList *self);
guint rs_track_list_count_hidden (RsTrackList *self);
/* NULL if the snapshot has no such track. */
const RsTrack *rs_track_list_find (RsTrackList *self, guint64 key);

/* It is neither hidden nor folded into its pool. */
gboolean rs_track_list_has_row (RsTrackList *self, const RsTrack *track);
void rs_track_list_set_hidden (RsTrackList *self, const RsTrack *track, gboolean hidden);
void rs_track_list_reveal_thread (RsTrackList *self, RsThreadIndex thread);
/* Hides or shows several const RsTrack at once. */
void rs_track_list_set_all_hidden (RsTrackList *self, GPtrArray *tracks, gboolean hidden);
gboolean rs_track_list_is_pinned (RsTrackList *self, const RsTrack *track);
void rs_track_list_toggle_pinned (RsTrackList *self, const RsTrack *track);
gboolean rs_track_list_is_expanded (RsTrackList *self, const RsTrack *pool);
void rs_track_list_toggle_expanded (RsTrackList *self, const RsTrack *pool);
/* Puts @track just above @next, or last if that is NULL. */
void rs_track_list_move (RsTrackList *self, const RsTrack *track, const RsTrack *next);
/* Forgets the user's choices. */
void rs_track_list_reset (RsTrackList *self);

/* The threads that selecting @track selects: none for a counter. */
const RsThreadIndex *rs_track_get_threads (const RsTrack *track, guint *out_n_threads);
gboolean rs_track_is_selected (const RsTrack *track, RsDocument *document);

/* What stands below its name: the process, the id or the size of a pool. */
char *rs_track_dup_caption (const RsTrack *track, const RsProfile *profile);

G_END_DECLS
