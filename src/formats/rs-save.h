/* Saves a profile in any format that Ringside writes. Blocking; any thread may call it. */
#pragma once

#include "formats/io/rs-save-options.h"

G_BEGIN_DECLS

/* The format that a file's name asks for; a capture if it asks for none. */
RsFormat rs_format_for_path (const char *path);
/* Sentences on what of @profile this format cannot hold. The list may be empty. */
GStrv rs_format_list_losses (RsFormat format, const RsProfile *profile);

/* Whether a recording has the file open. It would lose the rest if the file were replaced or deleted. */
gboolean rs_file_is_being_recorded (const char *path);

/* It leaves @stream open. */
gboolean rs_profile_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                           GError **error);
/* Atomic: a failure leaves the old file whole. Only the owner can read a new file. A name that ends in
 * ".gz" is gzipped, and "-" is standard output. */
gboolean rs_profile_save (const RsProfile *profile, const char *path, const RsSaveOptions *options,
                          GError **error);
/* The bytes that a file called @name would get. */
gboolean rs_profile_save_to_fd (const RsProfile *profile, int fd, const char *name,
                                const RsSaveOptions *options, GError **error);

G_END_DECLS
