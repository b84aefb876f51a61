/* In other tools' formats a note is a marker, which those tools show and keep. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* With a marker for each note. That of a function lies at its first sample. */
RsProfile *rs_profile_with_note_markers (const RsProfile *profile);
/* Turns such markers back into notes. */
void rs_builder_take_note_markers (RsBuilder *builder);

G_END_DECLS
