/* HotSpot, the JVM of OpenJDK: recognises it, and names its frames. They all lie on the native stack. */
#pragma once

#include "collector/runtimes/core/rs-runtime.h"

G_BEGIN_DECLS

extern const RsRuntimeClass rs_hotspot_class;

G_END_DECLS
