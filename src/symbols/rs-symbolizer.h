/* Turns places in code into the frames and stacks of a profile, with names, inlined calls and source lines.
 * Each place is looked up once. It belongs to the builder's thread, and never touches the network. */
#pragma once

#include "model/profile/rs-builder.h"
#include "symbols/rs-address-space.h"
#include "symbols/rs-late-names.h"

G_BEGIN_DECLS

typedef struct RsSymbolizer RsSymbolizer;

/* @builder, and the modules that it is asked about, must outlive it. */
RsSymbolizer *rs_symbolizer_new (RsBuilder *builder);
void rs_symbolizer_free (RsSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSymbolizer, rs_symbolizer_free)

/* The RsFrames at @address in @module, outermost first and without a category; at least one. Only their
 * functions are added to the profile. The array lasts until the symbolizer is next used. */
const GArray *rs_symbolizer_describe (RsSymbolizer *self, RsModule *module, guint64 address);
/* Has the frames of @module belong to a row of the profile's own, not to one made from the file. */
void rs_symbolizer_set_lib (RsSymbolizer *self, RsModule *module, RsLibIndex lib);
RsLibIndex rs_symbolizer_intern_lib (RsSymbolizer *self, RsModule *module);
RsCategoryIndex rs_symbolizer_get_native_category (RsSymbolizer *self);
RsBuilder *rs_symbolizer_get_builder (const RsSymbolizer *self);

/* Adds the frames at @location below @prefix, which may be RS_NONE. Code without a module is named from the
 * perf map or jitdump of @space as it was at @time_ns, which is on CLOCK_MONOTONIC. */
RsStackIndex rs_symbolizer_append (RsSymbolizer *self, RsStackIndex prefix, RsAddressSpace *space,
                                   gint64 time_ns, RsLocation location);
/* Adds a perf call chain's kernel part, innermost first and without PERF_CONTEXT marks. */
RsStackIndex rs_symbolizer_append_kernel (RsSymbolizer *self, RsStackIndex prefix, const guint64 *addresses,
                                          guint n_addresses);

/* So much debug data opens in about a millisecond. */
#define RS_SYMBOLIZER_QUICK_DWARF_SIZE (256 << 10)

/* For a thread that must not stall. While more than @most_awaited bytes of a module's debug data are being
 * opened, its frames are stand-ins from the symbol table. Settle before events leave the builder. */
void rs_symbolizer_limit_waiting (RsSymbolizer *self, gsize most_awaited);
/* Spends a moment on the stand-ins. TRUE if none is left, so that settling will be quick. */
gboolean rs_symbolizer_catch_up (RsSymbolizer *self);
/* Gives the builder's events their inlined calls and source lines, waiting if need be. */
void rs_symbolizer_settle (RsSymbolizer *self);

/* Names the generated code whose runtime has written its names since. Call it before saving. Returns the
 * first frame that it rewrote, or RS_NONE. */
RsFrameIndex rs_symbolizer_apply_late_names (RsSymbolizer *self);
/* Forgets every row and module, after the builder has dropped its names and @copier has brought some back.
 * It must be settled. The caller takes what still waits for a name among the old frames. */
RsLateNames *rs_symbolizer_restart (RsSymbolizer *self, RsCopier *copier);

G_END_DECLS
