/* Finds the places in a module's machine code where calls can be caught, and their arguments. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef enum
{
  RS_INSTRUMENTED_PATCHABLE = 1 << 0, /* -fpatchable-function-entry */
  RS_INSTRUMENTED_PROFILED = 1 << 1,  /* -pg */
  RS_INSTRUMENTED_HOOKED = 1 << 2,    /* -finstrument-functions */
} RsInstrumentation;

RsInstrumentation rs_find_instrumentation (RsModule *module);

/* Sets the address, shape and size of @site for @function. FALSE if it was not built to be traced. One
 * that was, but cannot be, gets RS_ROLE_REMOVE. */
gboolean rs_find_function_site (RsModule *module, RsInstrumentation instrumentation,
                                const RsCodeExtent *function, RsCallSite *site);

/* Whether the function at @start first pushes the frame pointer and sets it. */
gboolean rs_begins_with_frame_record (RsModule *module, guint64 start);
/* For a function that only returns. FALSE unless the padding after it has room for a jump. */
gboolean rs_find_empty_function_site (RsModule *module, guint64 start, RsCallSite *site);

/* A site that sees the arguments of the RS_SITE_FUNCTION @symbol, whose hook comes too late for that. FALSE
 * if it calls no hook, and also if it begins in an unusual way, which sets @out_is_refused. */
gboolean rs_find_moved_site (RsModule *module, const RsSymbol *symbol, RsCallSite *site,
                             gboolean *out_is_refused);

/* Appends a site for each jump or call through a slot in @templates, which maps slots to the RsCallSite to
 * copy. */
void rs_find_import_sites (RsModule *module, GHashTable *templates, GArray *sites);

/* Where calling conventions differ on structures of integers. */
typedef struct
{
  gboolean has_result_argument;     /* The address for a large result comes first among the arguments. */
  gboolean passes_large_by_pointer; /* Otherwise on the stack. */
  gboolean fills_spare_registers;   /* With later arguments, after a small one that did not fit. */
} RsCallingConvention;

extern const RsCallingConvention rs_calling_convention;

G_END_DECLS
