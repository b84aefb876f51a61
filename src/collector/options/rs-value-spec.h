/* Where a native function's arguments and result lie and what they mean: from DWARF, from a format that the
 * user gave, or as a guess. */
#pragma once

#include "recorder/protocol/rs-call-plan.h"
#include "symbols/rs-module.h"

G_BEGIN_DECLS

typedef enum
{
  RS_TYPE_SIGNED,
  RS_TYPE_UNSIGNED,
  RS_TYPE_BOOL,
  RS_TYPE_FLOAT,
  RS_TYPE_POINTER,
  RS_TYPE_STRING,
  RS_TYPE_BUFFER,  /* Shown as text if it looks like text, else as a pointer. */
  RS_TYPE_UNKNOWN, /* The same, or as a number if it is small. */
} RsValueType;

typedef struct
{
  char *name;
  RsValueType type;
  guint size;
  GHashTable *enumerators; /* Names by value, or NULL. */
  guint8 source;
} RsValueSpec;

typedef struct
{
  RsValueSpec arguments[RS_MAX_ARGUMENTS];
  guint n_arguments;
  RsValueSpec result; /* Its name is NULL if there is none. */
} RsSignature;

/* The length of the pattern in an --args option, which may go on with a format such as "(p,sql:s)=i". */
gsize rs_signature_find_format (const char *option);

/* NULL if @format is not one. */
RsSignature *rs_signature_parse (const char *format);
/* For the function at @address in @module, which may be NULL. @import is its name if it is called as one. */
RsSignature *rs_signature_find (RsModule *module, guint64 address, const char *import);
void rs_signature_free (RsSignature *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (RsSignature, rs_signature_free)

void rs_signature_fill_site (const RsSignature *self, RsCallSite *site);

G_END_DECLS
