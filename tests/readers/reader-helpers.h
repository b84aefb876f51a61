#pragma once

#include "formats/import-helpers.h"
#include "sample-files.h"

G_BEGIN_DECLS

RsProfile *load_bytes (GBytes *bytes);
void assert_bytes_refused (GBytes *bytes, RsFormatError code);
/* As a capture and as processed Gecko, with every weight and each thread's markers. */
void assert_survives_saving (const RsProfile *profile);
/* Its levels, with spaces between them. */
void assert_counter (const RsProfile *profile, guint32 counter, const char *name, const char *levels);

G_END_DECLS
