/* Records a program, exports the profile as raw Gecko JSON, and reads that with json-glib alone. */
#pragma once

#include <json-glib/json-glib.h>

#include "rs-test-command.h"

G_BEGIN_DECLS

typedef struct
{
  /* "thread|name|category|phase|key=value ...", with strings and stacks looked up. A stack is "a;b;c". */
  char *line;
  double start_ms, end_ms;
  GHashTable *fields; /* The same texts, by key. */
} GeckoMarker;

typedef struct
{
  JsonNode *root;
  GPtrArray *markers;
  GPtrArray *samples; /* "thread;a;b;c" */
  char *out;          /* What the program printed. */
} Gecko;

/* The path of one of tests/recorder/programs. */
const char *recorder_program (const char *name);

/* The arguments of `ringside record`, which must succeed. */
Gecko *gecko_recordv (const char *const *arguments);
#define gecko_record(...) gecko_recordv ((const char *[]){ __VA_ARGS__, NULL })
/* Any file that Ringside opens. */
Gecko *gecko_convert (const char *path);
Gecko *gecko_load (const char *json_path);
void gecko_free (Gecko *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Gecko, gecko_free)

/* Patterns have * and ?. */
guint gecko_count_markers (const Gecko *self, const char *pattern);
guint gecko_count_samples (const Gecko *self, const char *pattern);
/* The one marker that matches. */
const GeckoMarker *gecko_get_marker (const Gecko *self, const char *pattern);
/* As JSON text, for a JSONPath; the matches are in an array. */
const char *gecko_query (const Gecko *self, const char *path);
/* Of the counter's column "count" or "number". */
double gecko_sum_counter (const Gecko *self, const char *name, const char *column);

#define gecko_field(marker, key) ((const char *) g_hash_table_lookup ((marker)->fields, key))

G_END_DECLS
