/* What the viewer remembers between runs. The schema lies beside the program and the values in a key file,
 * so neither an installation nor a session bus is needed. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* NULL only if the schema is missing, which the application checks when it starts. */
GSettings *rs_settings_get (void);

/* Writes the file only if the value is a new one. */
void rs_settings_set (const char *key, GVariant *value);

/* Moves @item to the front of a list of recent things, or takes it out. */
void rs_settings_remember (const char *key, const char *item);
void rs_settings_forget (const char *key, const char *item);

G_END_DECLS
