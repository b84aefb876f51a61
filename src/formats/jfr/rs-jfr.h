/* Reads the recordings of Java Flight Recorder, and of the profilers that write its format. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

#define RS_JFR_MAGIC "FLR\0"

gboolean rs_jfr_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
