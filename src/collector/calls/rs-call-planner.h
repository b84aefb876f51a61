/* Decides which calls of a process to trace, and gives each traced function a number. */
#pragma once

#include "collector/options/rs-trace-options.h"
#include "collector/options/rs-value-spec.h"

G_BEGIN_DECLS

typedef struct
{
  RsLocation location; /* Of the function. For a call into a library either member may be unknown, and 0. */
  char *import;        /* The plain name that was called, if it is in a library. */
  RsSignature *signature; /* If its values are wanted. */
} RsTracedFunction;

typedef struct
{
  RsModule **modules; /* In the loader's order. Those that could not be opened are NULL. */
  guint n_modules;
  gboolean traces_all_imports; /* Of the program, for want of anything better. */
  gboolean loads_runtime;
} RsPlannedProcess;

typedef struct RsCallPlanner RsCallPlanner;

RsCallPlanner *rs_call_planner_new (const RsTraceOptions *options);
void rs_call_planner_free (RsCallPlanner *self);

/* Whether any of the modules was built to be traced. */
gboolean rs_call_planner_is_instrumented (RsCallPlanner *self, const RsPlannedProcess *process);
/* The RsCallSites of the module at @index. They are found once for each file. */
const GArray *rs_call_planner_get_sites (RsCallPlanner *self, const RsPlannedProcess *process, guint index);

/* NULL if no function has that number. */
const RsTracedFunction *rs_call_planner_get_function (const RsCallPlanner *self, guint32 name);
/* How many functions were wanted and cannot be traced. */
guint rs_call_planner_count_untraceable (const RsCallPlanner *self);

/* Whether values were wanted of a function whose first instructions cannot be moved. */
gboolean rs_call_planner_lacks_values (const RsCallPlanner *self);

G_END_DECLS
