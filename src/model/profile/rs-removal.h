/* Takes things out of a profile under construction, whose tables otherwise only grow. */
#pragma once

#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

void rs_builder_remove_property (RsBuilder *builder, const char *key);
/* Overwrites each string that nothing refers to, so that a text which a user has deleted is not saved with
 * the others. All keep their indexes. */
void rs_builder_erase_unused_strings (RsBuilder *builder);

G_END_DECLS
