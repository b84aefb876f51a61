/* `record --repeat`: lays the runs of a command end to end in one profile. */
#pragma once

#include "collector/output/rs-output.h"

G_BEGIN_DECLS

/* Returns the exit status. If a file was saved, @out_profile has its warnings and its runs, but no events. */
int rs_record_repeatedly (const RsRecordOptions *options, const char *const *command, RsSayFunc say,
                          RsProfile **out_profile);

G_END_DECLS
