/* The single values of a profile, described like its tables for code that visits them all. */
#pragma once

#include "model/profile/rs-profile.h"

G_BEGIN_DECLS

/* Captures store these numbers. */
typedef enum
{
  RS_RECORD_PROCESS,
  RS_RECORD_THREAD,
  RS_RECORD_COUNTER,
  RS_RECORD_META,
  RS_N_RECORDS,
} RsRecord;

#define RS_RECORD_MAX_MEMBERS 24

/* Here a column's offset is that of the member itself. */
extern const RsTableLayout rs_record_layouts[RS_N_RECORDS];

guint32 rs_record_count (const RsProfile *profile, RsRecord record);
guint8 *rs_record_get (const RsProfile *profile, RsRecord record, guint32 index);

G_END_DECLS
