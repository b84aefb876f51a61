/* The commands that start a collector somewhere else: on another machine, or outside a Flatpak's sandbox. */
#pragma once

#include "collector/options/rs-record-options.h"

G_BEGIN_DECLS

typedef struct
{
  GStrv argv;
  /* The descriptors of that command on which it gives the capture and takes control commands. */
  int capture_fd;
  int control_fd;
  gboolean dies_of_interrupt; /* So it must be kept from the terminal's Ctrl+C. */
} RsTransport;

gboolean rs_is_in_flatpak (void);
/* From a Flatpak: adds the words that run `ringside` on the host, with more @options for flatpak-spawn. */
gboolean rs_add_host_command (GStrvBuilder *argv, const char *const *options, GError **error);

/* Whether this process cannot do the recording itself. */
gboolean rs_records_elsewhere (const RsRecordOptions *options);

gboolean rs_transport_init (RsTransport *self, const RsRecordOptions *options, const char *const *command,
                            GError **error);
void rs_transport_clear (RsTransport *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (RsTransport, rs_transport_clear)

G_END_DECLS
