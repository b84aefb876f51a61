/* Reads a JVM's methods: their names, files and lines. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-epoch.h"

G_BEGIN_DECLS

typedef enum
{
  RS_HOTSPOT_TIER_INTERPRETER,
  RS_HOTSPOT_TIER_C1,
  RS_HOTSPOT_TIER_C2,
  RS_HOTSPOT_TIER_NATIVE, /* A method that is declared native. */
  RS_HOTSPOT_TIER_STUB,   /* The JVM's own generated code. */
} RsHotspotTier;

/* What a frame was running. Places are interned, and outlast the methods that they name. */
typedef struct RsHotspotPlace RsHotspotPlace;
struct RsHotspotPlace
{
  const RsHotspotPlace *inlined_in;
  const char *name; /* NULL for a method that cannot be told. */
  const char *file; /* May be NULL. */
  guint32 first_line, line;
  RsHotspotTier tier;
};

typedef struct
{
  const char *name, *file;
  guint64 bytecode; /* Its address. */
  guint32 bytecode_size;
  GArray *lines;
  guint32 first_line;
  gint64 valid_from_ns;
  gint64 seen_ns; /* When it was on a stack. */
} RsHotspotMethod;

typedef struct RsHotspotMethods RsHotspotMethods;

RsHotspotMethods *rs_hotspot_methods_new (const RsHotspotLayout *layout, RsHotspotEpoch *epoch);
void rs_hotspot_methods_free (RsHotspotMethods *self);

/* The number of interned places, as a measure of the memory in use. */
guint rs_hotspot_methods_count_places (const RsHotspotMethods *self);

/* The method that lay at @address when the stack of @input was taken, or NULL if that is not certain. It
 * lasts until the next call. */
const RsHotspotMethod *rs_hotspot_methods_find (RsHotspotMethods *self, const RsUnwindInput *input,
                                                guint64 address);

/* @method may be NULL. @bci, the offset in its bytecode, is negative at its entry and past its end if
 * unknown.
 */
const RsHotspotPlace *rs_hotspot_methods_intern_place (RsHotspotMethods *self, const RsHotspotMethod *method,
                                                       gint64 bci, RsHotspotTier tier,
                                                       const RsHotspotPlace *inlined_in);
const RsHotspotPlace *rs_hotspot_methods_intern_stub (RsHotspotMethods *self, const char *name);

G_END_DECLS
