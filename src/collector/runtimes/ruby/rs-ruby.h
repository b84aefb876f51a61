/* The frames of Ruby. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_ruby_class;

G_END_DECLS
