/* The list of the runtimes that can be read. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

/* NULL unless @module, loaded with @bias, is a runtime that can be read. */
RsRuntime *rs_runtime_recognize (RsModule *module, guint64 bias, RsBuilder *builder);

G_END_DECLS
