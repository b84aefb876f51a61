/* Tells formats apart by their content: by a signature, by a key of a JSON object, or by the look of text. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* The reader of @input. Without one, the error says what the file is, if that is known. */
RsReadFunc rs_recognise (const RsInput *input, GError **error);

/* These two are given the start of a file, with a NUL after it. */
gboolean rs_recognise_head (const char *data, gsize size, GError **error);
gboolean rs_recognise_json (const char *data, gsize size);

G_END_DECLS
