/* JavaScript in V8, as Node.js has it. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_v8_class;

G_END_DECLS
