/* Finds all the code of a function without symbols. An optimiser moves the rarely run blocks far away, under
 * an unwind entry of their own, and only the jumps to them tell whose they are. */
#pragma once

#include "symbols/rs-module.h"

G_BEGIN_DECLS

#define RS_MAX_FUNCTION_PARTS 4

typedef struct
{
  guint n_parts;
  struct
  {
    guint64 start, end;
  } parts[RS_MAX_FUNCTION_PARTS];
} RsFunctionParts;

/* For a large function, which starts at @address. */
RsFunctionParts rs_function_parts_find (RsModule *module, guint64 address);
gboolean rs_function_parts_contain (const RsFunctionParts *self, guint64 address);

G_END_DECLS
