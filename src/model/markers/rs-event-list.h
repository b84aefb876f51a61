/* The longest single markers, calls and waits, in one list. */
#pragma once

#include "model/stacks/rs-call-paths.h"
#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef enum
{
  RS_EVENT_MARKER,
  RS_EVENT_CALL, /* Any span: also a scope or a slice. */
  RS_EVENT_WAIT, /* One that has no marker. */
} RsEventRowKind;

typedef struct
{
  RsEventRowKind kind;
  RsThreadIndex thread;
  RsRange range;
  const char *name;
  RsStackIndex stack;   /* Or RS_NONE. */
  RsSchemaIndex schema; /* Or RS_NONE. */
  guint32 first_field;  /* In the thread's fields. */
  guint32 n_fields;
  guint32 wait;    /* The row of the thread's waits that it stands for, or RS_NONE. */
  gboolean is_cut; /* It began before the data or ended after it. */
} RsEvent;

/* RsEvent: the @limit longest that touch the scope's range, match @search and have no stack that @paths
 * drops.
 * @out_count gets how many there are in all. */
GArray *rs_event_list_new (const RsCallPaths *paths, const RsScope *scope, const char *search, guint limit,
                           guint64 *out_count);

G_END_DECLS
