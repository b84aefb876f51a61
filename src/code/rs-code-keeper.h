/* Puts the hottest functions' machine code and source into a recording, so that their view outlasts a
 * rebuild.
 */
#pragma once

#include "code/rs-code-heat.h"
#include "model/profile/rs-builder.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

/* @modules are those that named the frames. The scripts ran as @script_user. */
void rs_builder_keep_hot_code (RsBuilder *builder, const RsCodeHeat *heat, RsModuleCache *modules,
                               uid_t script_user);

G_END_DECLS
