/* CPython: names the frames of a chain, and finds the call of the interpreter's loop that runs each. */
#pragma once

#include "collector/runtimes/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_cpython_class;

G_END_DECLS
