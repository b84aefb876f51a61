/* What a recording notes of the run as a whole: how to run it again, and how busy the machine was. */
#pragma once

#include <sched.h>

#include "collector/options/rs-record-options.h"
#include "model/profile/rs-builder.h"

G_BEGIN_DECLS

/* A JSON object: "command" and "options" are arrays of words, and "folder" is the working folder. */
#define RS_LAUNCH_PROPERTY "ringside.launch"

void rs_note_launch (RsBuilder *builder, const RsRecordOptions *options, const char *const *command);

typedef struct
{
  cpu_set_t cpus; /* Those that the program may use. */
  gint64 start_ns;
  gint64 foreign_ns; /* What they had run by then, without this process; or negative. */
} RsLoadMeter;

void rs_load_meter_start (RsLoadMeter *self);
/* Once the profile has its end. The program used @cpu_ns, and @status is as in RsRun. */
void rs_note_run (RsBuilder *builder, const RsLoadMeter *meter, gint64 cpu_ns, int status);

G_END_DECLS
