/* Reads V8's objects, either from the copy that came with a stack or from the running process. Both are
 * untrusted, and the process goes on changing. What cannot be read is 0. */
#pragma once

#include "collector/runtimes/v8/rs-v8-layout.h"

G_BEGIN_DECLS

#define RS_V8_NO_TYPE G_MAXUINT32

typedef struct
{
  const RsV8Layout *layout;
  GHashTable *chunks; /* RsV8Chunks by address, or NULL to read the process. */
  pid_t pid;
} RsV8Heap;

/* Objects are tagged addresses. */
gboolean rs_v8_read (const RsV8Heap *heap, guint64 object, guint64 offset, void *buffer, gsize size);
guint64 rs_v8_read_word (const RsV8Heap *heap, guint64 object, guint64 offset);
guint32 rs_v8_read_int (const RsV8Heap *heap, guint64 object, guint64 offset);
/* A small integer, which is kept in the upper half of a word. */
gint32 rs_v8_read_smi (const RsV8Heap *heap, guint64 object, guint64 offset);
/* The object in a field, also if the reference is weak or the garbage collector is moving the object. */
guint64 rs_v8_read_object (const RsV8Heap *heap, guint64 object, guint64 offset);
guint64 rs_v8_read_element (const RsV8Heap *heap, guint64 array, guint32 index);
guint64 rs_v8_follow_move (const RsV8Heap *heap, guint64 object);
guint32 rs_v8_get_type (const RsV8Heap *heap, guint64 object);

/* The contents of an array of bytes that begin at @start, or NULL. */
GBytes *rs_v8_read_bytes (const RsV8Heap *heap, guint64 array, guint32 start);
/* @bytes may be NULL. */
RsSlice rs_v8_slice_bytes (GBytes *bytes);
/* Its gunichar2s, or NULL. */
GArray *rs_v8_read_string (const RsV8Heap *heap, guint64 string, guint32 max_length);
/* In UTF-8, or NULL. */
char *rs_v8_dup_name (const RsV8Heap *heap, guint64 string);

G_END_DECLS
