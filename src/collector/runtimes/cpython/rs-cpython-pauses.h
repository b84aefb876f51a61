/* The collections of the main interpreter, which CPython times from 3.15 on. */
#pragma once

#include "collector/runtimes/core/rs-pause-tally.h"
#include "collector/runtimes/cpython/rs-cpython-objects.h"

G_BEGIN_DECLS

/* It starts as all 0. */
typedef struct
{
  gint64 read_ns;
  RsPauseTally generations[RS_CPYTHON_N_GENERATIONS];
} RsCpythonPauses;

void rs_cpython_pauses_list (RsCpythonPauses *self, const RsCpythonMemory *memory, guint64 runtime_address,
                             GArray *pauses);

G_END_DECLS
