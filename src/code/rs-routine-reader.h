/* Reads routines from a module. It belongs to the module's thread. */
#pragma once

#include "code/rs-routine.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef struct RsRoutineReader RsRoutineReader;

/* NULL if the code of @module is for none of the RsMachines. The module must outlive the reader. */
RsRoutineReader *rs_routine_reader_new (RsModule *module);
void rs_routine_reader_free (RsRoutineReader *self);
RsModule *rs_routine_reader_get_module (const RsRoutineReader *self);

/* The routine of the function @name that holds the address @in_profile. NULL if the file lacks its code or
 * its bounds, or it has more than @max_bytes. @with_lines waits for the debug data. */
RsRoutine *rs_routine_reader_read (RsRoutineReader *self, guint64 in_profile, const char *name,
                                   gsize max_bytes, gboolean with_lines);

G_END_DECLS
