/* Reads and writes pprof, the format of Go's profiler, which Pyroscope and Parca store. It holds sums by
 * stack, and no times. */
#pragma once

#include "formats/io/rs-input.h"
#include "formats/io/rs-save-options.h"

G_BEGIN_DECLS

/* The labels of a sample that tell its thread. */
#define RS_PPROF_THREAD_LABEL "thread"
#define RS_PPROF_PID_LABEL "pid"
#define RS_PPROF_TID_LABEL "tid"

gboolean rs_pprof_sniff (const char *data, gsize size);
gboolean rs_pprof_read (RsInput *input, RsBuilder *builder, GError **error);

/* With a measure for each weight that the profile has. That of @options is the default. */
gboolean rs_pprof_write (const RsProfile *profile, GOutputStream *stream, const RsSaveOptions *options,
                         GError **error);

G_END_DECLS
