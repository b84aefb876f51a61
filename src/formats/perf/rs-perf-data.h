/* Reads perf.data, by having the installed perf print it. Only perf can follow every version of its format,
 * and it knows where the symbols of the recorded programs are kept. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

#define RS_PERF_DATA_MAGIC "PERFILE2"
/* From a machine of the other byte order. */
#define RS_PERF_DATA_SWAPPED_MAGIC "2ELIFREP"

gboolean rs_perf_data_read (RsInput *input, RsBuilder *builder, GError **error);

G_END_DECLS
