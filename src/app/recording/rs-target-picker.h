/* A searchable list of the installed applications, or of the user's running processes. It emits "picked"
 * (name, command, pid), with a pid of 0 for an application, and closes. */
#pragma once

#include <adwaita.h>

#include "collector/host/rs-targets.h"

G_BEGIN_DECLS

#define RS_TYPE_TARGET_PICKER (rs_target_picker_get_type ())
G_DECLARE_FINAL_TYPE (RsTargetPicker, rs_target_picker, RS, TARGET_PICKER, AdwWindow)

GtkWindow *rs_target_picker_new (RsTargets targets);

/* A sentence on what this machine lets the user record. */
const char *rs_describe_abilities (void);

G_END_DECLS
