/* The frames of PHP. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_php_class;

G_END_DECLS
