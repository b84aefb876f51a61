/* The frames of Perl. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_perl_class;

G_END_DECLS
