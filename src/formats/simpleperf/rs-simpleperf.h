/* Reads what Android's `simpleperf report-sample --protobuf` writes, and Android Studio saves as .trace. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

#define RS_SIMPLEPERF_MAX_EVENTS 1000

gboolean rs_simpleperf_sniff (const char *data, gsize size);
gboolean rs_simpleperf_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
