/* Finds the methods that an address of compiled code belongs to. The compiler describes each call and each
 * safepoint poll by a chain of scopes: a method and an offset in its bytecode, then the same for the method
 * that it was inlined into. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-code.h"

G_BEGIN_DECLS

gboolean rs_hotspot_has_scope_at (const RsHotspotLayout *layout, const RsHotspotBlob *blob, guint64 pc);

/* @pc is a return address if @after_call. */
const RsHotspotPlace *rs_hotspot_find_compiled_place (const RsHotspotLayout *layout,
                                                      RsHotspotMethods *methods, const RsUnwindInput *input,
                                                      RsHotspotBlob *blob, guint64 pc, gboolean after_call);

G_END_DECLS
