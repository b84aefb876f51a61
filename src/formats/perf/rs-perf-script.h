/* Reads the text that `perf script` and simpleperf print. */
#pragma once

#include "formats/io/rs-json.h"

G_BEGIN_DECLS

gboolean rs_perf_script_sniff (const char *data, gsize size);
gboolean rs_perf_script_read (RsInput *input, RsBuilder *builder, GError **error);

/* The same a line at a time, for text that is still being printed. */
typedef struct RsPerfScript RsPerfScript;

RsPerfScript *rs_perf_script_new (RsBuilder *builder);
void rs_perf_script_free (RsPerfScript *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsPerfScript, rs_perf_script_free)

/* @line is as rs_text_take_line () gives it, and need not outlast the call. */
gboolean rs_perf_script_add_line (RsPerfScript *self, RsText line, GError **error);
/* Fails if there was no sample. */
gboolean rs_perf_script_finish (RsPerfScript *self, GError **error);

G_END_DECLS
