/* What the machine code at an RsLocation says. Code without a module cannot be seen from here. */
#pragma once

#include "symbols/rs-isa.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

/* The bytes from @location to the end of its segment; none without a module. */
RsSlice rs_location_get_code (RsLocation location);

/* The call that returns to @return_address. *@out_operand is an address in the same module. A walk's frames
 * lie one byte before their return addresses. */
RsCallKind rs_location_decode_call (RsLocation return_address, guint64 *out_operand);
/* The target of that call, if it is direct. It may be a PLT entry, or a function that ends in a tail call. */
gboolean rs_location_find_call_target (RsLocation return_address, RsLocation *out_target);

/* Whether both are known to lie in one function. The cold part of a function counts as another, and
 * a whole PLT as one. */
gboolean rs_locations_share_function (RsLocation a, RsLocation b);

G_END_DECLS
