/* The table of processes. */
#pragma once

#include "model/stacks/rs-stack-weights.h"

G_BEGIN_DECLS

typedef struct
{
  RsProcessIndex process;
  RsThreadIndex thread; /* Its main thread, or else its first. */
  RsRange life;         /* As far as it was recorded. */
  gint64 cpu_ns;        /* Of its whole life, without its children. */
} RsProcessRow;

/* RsProcessRow: the processes of the scope's threads that live in its range and whose label or command line
 * holds
 * @search, in any case; in the order of their starts. @search may be NULL. */
GArray *rs_process_list_new (const RsProfile *profile, const RsScope *scope, const char *search);

typedef enum
{
  RS_PROCESS_BY_START,
  RS_PROCESS_BY_PID,
  RS_PROCESS_BY_PARENT,
  RS_PROCESS_BY_ELAPSED,
  RS_PROCESS_BY_CPU,
  RS_PROCESS_BY_USER,
  RS_PROCESS_BY_SYSTEM,
  RS_PROCESS_BY_FAULTS,
  RS_PROCESS_BY_MEMORY,
  RS_PROCESS_BY_STATUS,
  RS_PROCESS_BY_LABEL,
  RS_PROCESS_BY_COMMAND,
} RsProcessOrder;

/* Equal rows keep their order. */
void rs_process_list_sort (GArray *rows, const RsProfile *profile, RsProcessOrder order, gboolean descending);

/* "0", "SIGSEGV", or empty if it is not known. */
RsFigure rs_process_format_status (const RsProcess *process);

G_END_DECLS
