/* Finds Ringside's other parts from the running program, installed under any prefix or in a build folder. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  RS_PART_COMMAND,
  RS_PART_VIEWER,
  RS_PART_QUERY,
  RS_PART_RECORDER,
  RS_PART_ALLOCATIONS,
  RS_PART_GLIB,
  RS_PART_RUNTIMES, /* The folder of modules that trace language runtimes. */
  RS_PART_LOCALES,
} RsPart;

/* An absolute path, or NULL with an error that says where it was sought. */
char *rs_find_part (RsPart part, GError **error);

G_END_DECLS
