/* The lines that come on --control-fd. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  int fd; /* -1 if there is none, or once its writer has gone. */
  GString *pending;
} RsCommandInput;

/* For a line's first word and its rest. Either may be empty. */
typedef void (*RsCommandFunc) (const char *command, const char *argument, gpointer user_data);

/* @fd is the option's value: 0 for none. Clear it even if this fails. */
gboolean rs_command_input_init (RsCommandInput *self, int fd, GError **error);
void rs_command_input_clear (RsCommandInput *self);
/* Passes on the lines that have come, and never waits. */
void rs_command_input_read (RsCommandInput *self, RsCommandFunc obey, gpointer user_data);

G_END_DECLS
