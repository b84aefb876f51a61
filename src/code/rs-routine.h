/* One stretch of a function's machine code, with all that a listing of it needs: source lines, inlined calls
 * and the names of what it refers to. It comes from a file or from a capture, and is then immutable.
 * Addresses are the file's own, as objdump shows them. */
#pragma once

#include "code/rs-machine-code.h"
#include "model/base/rs-columns.h"

G_BEGIN_DECLS

#define RS_ROUTINE_MAX_BYTES (4 << 20)

/* Its texts are the routine's own, so equal ones have one address. */
typedef struct
{
  const char *name;
  const char *file;  /* Empty if it is unknown. */
  guint32 parent;    /* An earlier scope, or RS_NONE for the first. */
  guint32 call_line; /* In the parent's file, or 0. */
} RsInlineScope;

/* It holds up to the next one. */
typedef struct
{
  guint32 offset;
  guint32 scope;
  guint32 line; /* In the scope's file, or 0. */
} RsCodePlace;

typedef struct
{
  RsMachine machine;
  guint64 address;
  guint64 base; /* What a profile's addresses in this file count from. */
  GBytes *code;
  GArray *scopes;    /* RsInlineScope: the function itself, and then the calls that were inlined into it. */
  GArray *places;    /* RsCodePlace, ascending. Empty without debug data. */
  GHashTable *names; /* By the addresses of targets and operands. */
  GArray
      *other_parts; /* guint64: where it jumps to in parts of the function that lie apart, as cold ones do. */
  GStringChunk *texts;
} RsRoutine;

RsRoutine *rs_routine_new (void);
RsRoutine *rs_routine_ref (const RsRoutine *self);
void rs_routine_unref (RsRoutine *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsRoutine, rs_routine_unref)

/* The routine's own copy of @text, as valid UTF-8. NULL is "". */
const char *rs_routine_intern (RsRoutine *self, const char *text);

static inline gboolean
rs_routine_holds (const RsRoutine *self, guint64 address)
{
  return address - self->address < g_bytes_get_size (self->code);
}

static inline const RsInlineScope *
rs_routine_get_scope (const RsRoutine *self, guint32 scope)
{
  return &g_array_index (self->scopes, RsInlineScope, scope);
}

/* Its RsOperations. */
GArray *rs_routine_split (const RsRoutine *self);
/* The first of @routines that holds the address @in_profile, or NULL. */
RsRoutine *rs_routines_find (const GPtrArray *routines, guint64 in_profile);

G_END_DECLS
