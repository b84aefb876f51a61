/* Reads Chrome's trace event format, as Chromium, clang, CMake, uftrace and many others write it. */
#pragma once

#include "formats/io/rs-input.h"

G_BEGIN_DECLS

/* The type of the markers that stand for flow events, and its field. */
#define RS_CHROME_FLOW_TYPE "TraceFlow"
#define RS_CHROME_FLOW_END_TYPE "TraceFlowEnd"
#define RS_CHROME_FLOW_KEY "flow"

gboolean rs_chrome_read (RsInput *input, RsBuilder *builder, GError **error);
/* For a trace that was read although it is not valid JSON. */
void rs_chrome_warn_of_invalid_json (RsBuilder *builder);

G_END_DECLS
