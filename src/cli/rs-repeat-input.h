/* Gives every run of `record --repeat` the same standard input. A file is rewound. A pipe is copied aside as
 * the runs read it, so that one which never ends holds nothing up. A terminal or a device is shared. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <glib.h>

G_BEGIN_DECLS

typedef struct
{
  off_t file_start; /* Or -1. */
  int source_fd;    /* The pipe that we were given, until it ends; or -1. */
  int copy_fd;      /* What has come from it; or -1. */
  off_t n_copied;
  int run_fd; /* To the current run, until it has had everything; or -1. */
  off_t n_sent;
} RsRepeatedInput;

/* Clear it even if this fails. */
gboolean rs_repeated_input_init (RsRepeatedInput *self, GError **error);
void rs_repeated_input_clear (RsRepeatedInput *self);

/* Readies descriptor 0 for the next run to inherit. */
gboolean rs_repeated_input_rewind (RsRepeatedInput *self, GError **error);
/* What to wait for before rs_repeated_input_pass_on (). Its descriptor is -1 if there is nothing to do. */
struct pollfd rs_repeated_input_get_poll (const RsRepeatedInput *self);
gboolean rs_repeated_input_pass_on (RsRepeatedInput *self, GError **error);

G_END_DECLS
