/* A JVM's code cache, which holds blobs: the interpreter, stubs, and compiled methods ("nmethods"). A blob is
 * copied when it is first met, so that it can still be read after the process has ended. */
#pragma once

#include "collector/runtimes/hotspot/rs-hotspot-methods.h"

G_BEGIN_DECLS

typedef enum
{
  RS_HOTSPOT_BLOB_STUB,
  RS_HOTSPOT_BLOB_ADAPTER,       /* Moves arguments between the interpreter and compiled code. */
  RS_HOTSPOT_BLOB_DISPATCH,      /* Jumps on to a virtual method, without a frame. */
  RS_HOTSPOT_BLOB_SUBTYPE_CHECK, /* A stub for which the caller pushes two words beyond its frame. */
  RS_HOTSPOT_BLOB_INTERPRETER,
  RS_HOTSPOT_BLOB_METHOD,
} RsHotspotBlobKind;

typedef struct
{
  guint64 start;
  RsSlice bytes;
  RsHotspotBlobKind kind;
  guint64 code_start, code_end;
  guint64 frame_size;     /* With the return address; 0 if it has no fixed one. */
  guint64 frame_complete; /* The address from which the frame has that size; code_end if that is unknown. */
  const RsHotspotPlace *stub;
  gint64 valid_from_ns, seen_ns;

  /* Of a method: its debug information, and the places that were found in it, by address. */
  RsSlice pcs, scopes, metadata;
  guint8 *immutable_data, *mutable_data;
  GHashTable *places;
} RsHotspotBlob;

typedef struct RsHotspotCode RsHotspotCode;

/* NULL while the JVM is starting. */
RsHotspotCode *rs_hotspot_code_new (const RsHotspotLayout *layout, RsHotspotEpoch *epoch,
                                    RsHotspotMethods *methods, const RsUnwindInput *input);
void rs_hotspot_code_free (RsHotspotCode *self);

gboolean rs_hotspot_code_contains (const RsHotspotCode *self, guint64 address);
/* The blob that has code at @address, or NULL. It lasts until the next call. */
RsHotspotBlob *rs_hotspot_code_find (RsHotspotCode *self, const RsUnwindInput *input, guint64 address);

/* At most @size bytes of the blob from @address on. */
RsSlice rs_hotspot_blob_get_code (RsHotspotBlob *self, const RsUnwindInput *input, guint64 address,
                                  gsize size);

G_END_DECLS
