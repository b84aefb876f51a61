/* Gathers the runs of both sides of `ringside diff`, from files or by recording them. */
#pragma once

#include "cli/rs-subject.h"

G_BEGIN_DECLS

/* Makes @out_comparison from the command's @words, which are commands if @repeats is not 0. Its weight is the
 * one that @options name; or else CPU time for recordings, and for other files their own. */
gboolean rs_gather_sides (RsSubject *out_comparison, GStrv words, int repeats,
                          const RsSubjectOptions *options, char *after_range, GError **error);

G_END_DECLS
