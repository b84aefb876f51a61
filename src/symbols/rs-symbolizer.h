/* Turns places in code into the frames and stacks of a profile, with names, inlined calls and source lines.
 * Each place is looked up once. It belongs to the builder's thread, and never touches the network. */
#pragma once

#include "model/profile/rs-builder.h"
#include "symbols/rs-address-space.h"
#include "symbols/rs-late-names.h"

G_BEGIN_DECLS

typedef struct RsNamer RsNamer;

/* @builder, and the modules that it is asked about, must outlive it. */
RsNamer *rs_namer_new (RsBuilder *builder);
void rs_namer_free (RsNamer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsNamer, rs_namer_free)

/* The RsFrames at @address in @module, outermost first and without a category; at least one. Only their
 * functions are added to the profile. The array lasts until the namer is next used. */
const GArray *rs_namer_describe (RsNamer *self, RsModule *module, guint64 address);
/* Has the frames of @module belong to a row of the profile's own, not to one made from the file. */
void rs_namer_set_lib (RsNamer *self, RsModule *module, RsLibIndex lib);
RsLibIndex rs_namer_intern_lib (RsNamer *self, RsModule *module);
RsCategoryIndex rs_namer_get_native_category (RsNamer *self);
RsBuilder *rs_namer_get_builder (const RsNamer *self);

/* Adds the frames at @location below @prefix, which may be RS_NONE. Code without a module is named from the
 * perf map or jitdump of @space as it was at @time_ns, which is on CLOCK_MONOTONIC. */
RsStackIndex rs_namer_append (RsNamer *self, RsStackIndex prefix, RsAddressSpace *space, gint64 time_ns,
                              RsLocation location);
/* Adds a perf call chain's kernel part, innermost first and without PERF_CONTEXT marks. */
RsStackIndex rs_namer_append_kernel (RsNamer *self, RsStackIndex prefix, const guint64 *addresses,
                                     guint n_addresses);

/* So much debug data opens in some tens of milliseconds. */
#define RS_NAMER_QUICK_DWARF_SIZE (16 << 20)

/* For a thread that must not stall. While more than @most_awaited bytes of a module's debug data are being
 * opened, its frames are stand-ins from the symbol table. Settle before events leave the builder. */
void rs_namer_limit_waiting (RsNamer *self, gsize most_awaited);
/* Spends a moment on the stand-ins. TRUE if none is left, so that settling will be quick. */
gboolean rs_namer_catch_up (RsNamer *self);
/* Gives the builder's events their inlined calls and source lines, waiting if need be. */
void rs_namer_settle (RsNamer *self);

/* Names the generated code whose runtime has written its names since. Call it before saving. Returns the
 * first frame that it rewrote, or RS_NONE. */
RsFrameIndex rs_namer_apply_late_names (RsNamer *self);
/* Forgets every row and module, after the builder has dropped its names and @copier has brought some back.
 * It must be settled. The caller takes what still waits for a name among the old frames. */
RsLateNames *rs_namer_restart (RsNamer *self, RsCopier *copier);

G_END_DECLS
