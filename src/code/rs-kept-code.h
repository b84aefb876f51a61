/* The machine code and the source that a recording keeps of its hottest functions, in RS_KEPT_CODE_PROPERTY.
 * docs/instructions.md specifies it. */
#pragma once

#include "code/rs-routine.h"
#include "model/profile/rs-builder.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

/* Of the property's JSON. A reader ignores a larger one. */
#define RS_KEPT_CODE_MAX_BYTES (2 << 20)

typedef struct
{
  char *key;       /* As rs_profile_get_lib_key () gives it. */
  guint recording; /* Which of a merged profile's it came with. */
  GPtrArray *routines;
} RsKeptBinary;

typedef struct
{
  guint32 first_line;
  char *text; /* Whole lines, each with its end. */
} RsSourcePassage;

typedef struct
{
  char *path;
  guint recording;
  gint64 size; /* -1 if the file had changed already, and so none is known to be right. */
  guint32 crc;
  GArray *passages; /* RsSourcePassage, ascending. */
} RsKeptSource;

typedef struct
{
  GPtrArray *binaries;
  GPtrArray *sources;
  guint recording; /* Of what is added next. */
} RsKeptCode;

RsKeptCode *rs_kept_code_new (void);
void rs_kept_code_free (RsKeptCode *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsKeptCode, rs_kept_code_free)

/* These add one that is empty but for its name. */
RsKeptBinary *rs_kept_code_add_binary (RsKeptCode *self, const char *key);
RsKeptSource *rs_kept_code_add_source (RsKeptCode *self, const char *path);

/* What tells one build of a library from another: its build id, or else its Breakpad id. */
const char *rs_profile_get_lib_key (const RsProfile *profile, RsLibIndex lib);
/* Whether @self is the very build that @lib stands for. */
gboolean rs_module_is_lib (const RsModule *self, const RsProfile *profile, RsLibIndex lib);

/* Derived data. What is malformed is left out. A merged profile may have a binary several times. */
const RsKeptCode *rs_profile_get_kept_code (const RsProfile *profile);
/* The file of @func, if it was kept along with the build that has @func; or NULL. */
const RsKeptSource *rs_profile_find_kept_source (const RsProfile *profile, RsFuncIndex index);
void rs_builder_set_kept_code (RsBuilder *builder, const RsKeptCode *code);

G_END_DECLS
