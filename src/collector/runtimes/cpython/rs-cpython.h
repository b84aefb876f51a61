/* CPython: recognises it, and names its frames and threads. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_cpython_class;

G_END_DECLS
