#include "app/timeline/rs-track-list.h"

#include <glib/gi18n.h>

#include "model/profile/rs-process-labels.h"

#define NO_KEY G_MAXUINT64

typedef enum
{
  CHOICE_SHOWN = 1 << 0,
  CHOICE_HIDDEN = 1 << 1,
  CHOICE_PINNED = 1 << 2,
  CHOICE_EXPANDED = 1 << 3,
} Choice;

typedef struct
{
  guint64 key, next_key;
} Move;

struct _RsTrackList
{
  GObject parent_instance;

  RsDocument *document; /* It owns the list. */
  GHashTable *choices;  /* Key to Choice. */
  GArray *moves;
  GArray *rows;
  guint n_hidden;
};

G_DEFINE_FINAL_TYPE (RsTrackList, rs_track_list, G_TYPE_OBJECT)

static guint changed_signal;

static Choice
get_choices (RsTrackList *self, const RsTrack *track)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (self->choices, GSIZE_TO_POINTER (track->key)));
}

static void
set_choices (RsTrackList *self, const RsTrack *track, Choice choices)
{
  g_hash_table_insert (self->choices, GSIZE_TO_POINTER (track->key), GUINT_TO_POINTER (choices));
}

static GPtrArray *
get_tracks (RsTrackList *self)
{
  return rs_profile_get_tracks (rs_document_get_profile (self->document))->tracks;
}

static int
get_track_height (const RsTrack *track)
{
  switch (track->kind)
    {
    case RS_TRACK_THREAD:
    case RS_TRACK_POOL:
      return track->pool != NULL ? 34 : 40;
    case RS_TRACK_SCREENSHOTS:
      return 44;
    case RS_TRACK_FRAMES:
      return 40;
    default:
      return 32;
    }
}

static gboolean
has_key (gconstpointer track, gconstpointer key)
{
  return ((const RsTrack *) track)->key == *(const guint64 *) key;
}

/* A pool takes its members along. */
static void
apply_move (GPtrArray *order, const Move *move)
{
  g_autofree gpointer *moved = NULL;
  guint from, to, length = 1;

  if (!g_ptr_array_find_with_equal_func (order, &move->key, has_key, &from))
    return;
  while (from + length < order->len
         && ((const RsTrack *) order->pdata[from + length])->pool == order->pdata[from])
    length++;
  moved = g_memdup2 (order->pdata + from, length * sizeof (gpointer));
  g_ptr_array_remove_range (order, from, length);

  if (!g_ptr_array_find_with_equal_func (order, &move->next_key, has_key, &to))
    to = move->next_key == NO_KEY ? order->len : from;
  g_ptr_array_set_size (order, order->len + length);
  memmove (order->pdata + to + length, order->pdata + to, (order->len - length - to) * sizeof (gpointer));
  memcpy (order->pdata + to, moved, length * sizeof (gpointer));
}

static gboolean
is_hidden (RsTrackList *self, const RsTrack *track)
{
  Choice choices = get_choices (self, track);

  return (choices & CHOICE_HIDDEN) || (track->idle && !(choices & CHOICE_SHOWN));
}

gboolean
rs_track_list_has_row (RsTrackList *self, const RsTrack *track)
{
  if (is_hidden (self, track))
    return FALSE;
  return track->pool == NULL || get_choices (self, track) & (CHOICE_SHOWN | CHOICE_PINNED)
         || (rs_track_list_is_expanded (self, track->pool) && !is_hidden (self, track->pool));
}

static void
update_rows (RsTrackList *self)
{
  g_autoptr (GPtrArray) order = g_ptr_array_new ();
  int top = 0;

  g_ptr_array_extend (order, get_tracks (self), NULL, NULL);
  for (guint i = 0; i < self->moves->len; i++)
    apply_move (order, &g_array_index (self->moves, Move, i));

  g_array_set_size (self->rows, 0);
  self->n_hidden = 0;
  for (int pinned = TRUE; pinned >= FALSE; pinned--)
    for (guint i = 0; i < order->len; i++)
      {
        RsTrackRow row = { order->pdata[i], top, get_track_height (order->pdata[i]), pinned };

        if (rs_track_list_is_pinned (self, row.track) != pinned)
          continue;
        if (rs_track_list_has_row (self, row.track))
          {
            g_array_append_val (self->rows, row);
            top += row.height;
          }
        else
          self->n_hidden += row.track->pool == NULL;
      }
  g_signal_emit (self, changed_signal, 0);
}

/* Also out of a folded pool. */
void
rs_track_list_reveal_thread (RsTrackList *self, RsThreadIndex thread)
{
  GPtrArray *tracks = get_tracks (self);

  for (guint i = 0; i < tracks->len; i++)
    {
      const RsTrack *track = tracks->pdata[i];

      if (track->kind == RS_TRACK_THREAD && track->thread == thread && !rs_track_list_has_row (self, track))
        rs_track_list_set_hidden (self, track, FALSE);
    }
}

static void
on_document_changed (RsTrackList *self, RsChange changes)
{
  RsScope scope = rs_document_get_scope (self->document);

  if (changes & RS_CHANGE_PROFILE)
    update_rows (self);
  if ((changes & RS_CHANGE_THREADS) && scope.n_threads == 1)
    rs_track_list_reveal_thread (self, scope.threads[0]);
}

static void
rs_track_list_finalize (GObject *object)
{
  RsTrackList *self = RS_TRACK_LIST (object);

  g_hash_table_unref (self->choices);
  g_array_unref (self->moves);
  g_array_unref (self->rows);

  G_OBJECT_CLASS (rs_track_list_parent_class)->finalize (object);
}

static void
rs_track_list_class_init (RsTrackListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = rs_track_list_finalize;

  changed_signal =
      g_signal_new ("changed", RS_TYPE_TRACK_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
rs_track_list_init (RsTrackList *self)
{
  self->choices = g_hash_table_new (NULL, NULL);
  self->moves = g_array_new (FALSE, FALSE, sizeof (Move));
  self->rows = g_array_new (FALSE, FALSE, sizeof (RsTrackRow));
}

RsTrackList *
rs_track_list_get (RsDocument *document)
{
  RsTrackList *self = g_object_get_data (G_OBJECT (document), "rs-track-list");

  if (self == NULL)
    {
      self = g_object_new (RS_TYPE_TRACK_LIST, NULL);
      self->document = document;
      g_object_set_data_full (G_OBJECT (document), "rs-track-list", self, g_object_unref);
      g_signal_connect_swapped (document, "changed", G_CALLBACK (on_document_changed), self);
      on_document_changed (self, RS_CHANGE_ALL);
    }
  return self;
}

const RsTrackRow *
rs_track_list_get_rows (RsTrackList *self, guint *out_n_rows)
{
  *out_n_rows = self->rows->len;
  return (const RsTrackRow *) self->rows->data;
}

int
rs_track_list_get_height (RsTrackList *self)
{
  const RsTrackRow *last;

  if (self->rows->len == 0)
    return 0;
  last = &g_array_index (self->rows, RsTrackRow, self->rows->len - 1);
  return last->top + last->height;
}

guint
rs_track_list_count_hidden (RsTrackList *self)
{
  return self->n_hidden;
}

const RsTrack *
rs_track_list_find (RsTrackList *self, guint64 key)
{
  GPtrArray *tracks = get_tracks (self);
  guint position;

  return g_ptr_array_find_with_equal_func (tracks, &key, has_key, &position) ? tracks->pdata[position] : NULL;
}

void
rs_track_list_set_all_hidden (RsTrackList *self, GPtrArray *tracks, gboolean hidden)
{
  for (guint i = 0; i < tracks->len; i++)
    set_choices (self, tracks->pdata[i],
                 (get_choices (self, tracks->pdata[i]) & ~(CHOICE_SHOWN | CHOICE_HIDDEN))
                     | (hidden ? CHOICE_HIDDEN : CHOICE_SHOWN));
  update_rows (self);
}

void
rs_track_list_set_hidden (RsTrackList *self, const RsTrack *track, gboolean hidden)
{
  g_autoptr (GPtrArray) tracks = g_ptr_array_new ();

  g_ptr_array_add (tracks, (gpointer) track);
  rs_track_list_set_all_hidden (self, tracks, hidden);
}

gboolean
rs_track_list_is_pinned (RsTrackList *self, const RsTrack *track)
{
  return !!(get_choices (self, track) & CHOICE_PINNED);
}

void
rs_track_list_toggle_pinned (RsTrackList *self, const RsTrack *track)
{
  set_choices (self, track, get_choices (self, track) ^ CHOICE_PINNED);
  update_rows (self);
}

gboolean
rs_track_list_is_expanded (RsTrackList *self, const RsTrack *pool)
{
  return !!(get_choices (self, pool) & CHOICE_EXPANDED);
}

void
rs_track_list_toggle_expanded (RsTrackList *self, const RsTrack *pool)
{
  set_choices (self, pool, get_choices (self, pool) ^ CHOICE_EXPANDED);
  update_rows (self);
}

void
rs_track_list_move (RsTrackList *self, const RsTrack *track, const RsTrack *next)
{
  Move move = { track->key, next != NULL ? next->key : NO_KEY };

  g_array_append_val (self->moves, move);
  update_rows (self);
}

void
rs_track_list_reset (RsTrackList *self)
{
  g_hash_table_remove_all (self->choices);
  g_array_set_size (self->moves, 0);
  on_document_changed (self, RS_CHANGE_ALL);
}

const RsThreadIndex *
rs_track_get_threads (const RsTrack *track, guint *out_n_threads)
{
  if (track->kind == RS_TRACK_POOL)
    {
      *out_n_threads = track->rows->len;
      return (const RsThreadIndex *) track->rows->data;
    }
  *out_n_threads = track->thread != RS_NONE;
  return &track->thread;
}

gboolean
rs_track_is_selected (const RsTrack *track, RsDocument *document)
{
  guint n_threads;
  const RsThreadIndex *threads = rs_track_get_threads (track, &n_threads);

  for (guint i = 0; i < n_threads; i++)
    if (!rs_document_has_thread (document, threads[i]))
      return FALSE;
  return track->activity != NULL;
}

char *
rs_track_dup_caption (const RsTrack *track, const RsProfile *profile)
{
  const RsProcess *process = track->process != RS_NONE ? profile->processes[track->process] : NULL;
  const char *process_name;

  if (track->kind == RS_TRACK_POOL)
    return g_strdup_printf (process != NULL ? ngettext ("%u thread", "%u threads", track->rows->len)
                                            : ngettext ("%u process", "%u processes", track->rows->len),
                            track->rows->len);
  if (process == NULL)
    return g_strdup ("");

  process_name = rs_profile_get_process_label (profile, track->process);
  if (track->kind == RS_TRACK_THREAD && !track->leads)
    return g_strdup (rs_profile_get_string (profile, profile->threads[track->thread]->tid));
  if (*process_name == '\0' || g_str_equal (process_name, rs_profile_get_string (profile, process->pid))
      || g_str_equal (process_name, track->name))
    return process->pid != RS_EMPTY_STRING
               ? g_strdup_printf (_ ("Process %s"), rs_profile_get_string (profile, process->pid))
               : g_strdup ("");
  return g_strdup_printf ("%s %s", process_name, rs_profile_get_string (profile, process->pid));
}
