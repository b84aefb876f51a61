/* What users have written about a profile, pinned to a moment, a range or a function. A list is immutable:
 * an edit makes another. */
#pragma once

#include "model/profile/rs-builder.h"
#include "model/profile/rs-func-key.h"

G_BEGIN_DECLS

/* "moment", "range" and "function", ending in NULL. */
extern const char *const rs_pin_names[];

/* The most that the window takes and shows. */
#define RS_MAX_NOTE_CHARS 2000
/* What is read of a file, whose rows may all refer to one huge string. */
#define RS_MAX_NOTES 10000
#define RS_MAX_NOTE_STRING_BYTES 65536

typedef struct
{
  const char *text;
  RsPin pin;
  RsRange range; /* Of a moment, it is empty. */
  RsFuncKey func;
} RsNote;

#define RS_NOTE_INIT(text_, pin_) ((RsNote){ (text_), (pin_), .func = { "", "", "" } })

typedef struct
{
  RsNote *notes; /* Those with a time in its order, then those on functions. */
  guint n_notes;
  GStringChunk *texts;
} RsNotes;

/* It copies the texts. */
RsNotes *rs_notes_new (const RsNote *notes, guint n_notes);
RsNotes *rs_notes_new_from_profile (const RsProfile *profile);
/* Without the note at @removed, which may be RS_NONE, and with @added, which may be NULL. */
RsNotes *rs_notes_new_edited (const RsNotes *self, guint removed, const RsNote *added);
RsNotes *rs_notes_ref (const RsNotes *self);
void rs_notes_unref (RsNotes *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsNotes, rs_notes_unref)

gboolean rs_notes_equal (const RsNotes *a, const RsNotes *b);
/* The first note that equals @like, or RS_NONE. */
guint rs_notes_find (const RsNotes *self, const RsNote *like);
/* For each note its function in @profile, or RS_NONE. To be freed. */
RsFuncIndex *rs_notes_find_funcs (const RsNotes *self, const RsProfile *profile);

/* Whether it is pinned to a time that reaches into @range, or to a function. */
gboolean rs_note_concerns (const RsNote *self, RsRange range);
/* Its text, or the start of one that is too long to lay out. */
char *rs_note_dup_title (const RsNote *self);
/* "At 1.20 s", "From 1.20 s, for 300 ms" or "On the function parse". */
char *rs_note_dup_place (const RsNote *self, const RsProfile *profile);

void rs_builder_add_note (RsBuilder *builder, const RsNote *note);

G_END_DECLS
