/* What there is to record: the installed applications, or the user's running processes. From a Flatpak, those
 * of the host. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  RS_TARGETS_APPLICATIONS,
  RS_TARGETS_PROCESSES,
} RsTargets;

/* A name, the words of a command, an icon as g_icon_to_string () has it or "", a pid, and CPU time in ns. */
#define RS_TARGET_FORMAT "(s^aaysix)"

/* An array of those. */
GVariant *rs_list_targets (RsTargets kind, GError **error);

/* The word after `ringside` that prints such a list, for the sandbox to read. */
#define RS_TARGETS_COMMAND "list-targets"
int rs_targets_command (int argc, char **argv);

G_END_DECLS
