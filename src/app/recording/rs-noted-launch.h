/* The command that a capture says it recorded. A file is untrusted, so show it before running it. */
#pragma once

#include "app/recording/rs-run-config.h"
#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* NULL unless @profile is a recording of one command, and says which. It never has an output, and has a
 * folder only if that exists here. */
RsRunConfig *rs_run_config_new_from_profile (const RsProfile *profile);

/* @text with whatever would not show, or would move other text, spelt out as an escape. */
char *rs_reveal_hidden_characters (const char *text);

G_END_DECLS
