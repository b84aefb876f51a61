/* What the capture's encoder and decoder agree on. */
#pragma once

#include "formats/capture/rs-capture.h"
#include "model/profile/rs-profile-records.h"

G_BEGIN_DECLS

#define RS_CAPTURE_VERSION 2
#define RS_CAPTURE_MAGIC_SIZE (sizeof RS_CAPTURE_MAGIC - 1)
#define RS_CAPTURE_HEADER_SIZE (RS_CAPTURE_MAGIC_SIZE + 4)
/* Packed or not. Only one very long string makes a chunk of more than a few MB. */
#define RS_CAPTURE_MAX_CHUNK_SIZE ((gsize) 1 << 30)
#define RS_CAPTURE_SECTION_ROWS 32768

typedef enum
{
  RS_SECTION_END,
  RS_SECTION_STRINGS,
  RS_SECTION_SHARED_ROWS,
  RS_SECTION_RECORD,
  RS_SECTION_THREAD_ROWS,
  RS_SECTION_LEVEL_ROWS,
  RS_SECTION_COUNTER_ROWS,
  RS_SECTION_BATCH_END,
} RsSection;

/* The slots before this one are the strings, which have a section of their own. */
#define RS_FIRST_SHARED_SLOT 2

/* A packed column is this byte, a base, and one plane of bytes for each byte of its width. */
#define RS_PACKED_DELTAS 0x10
#define RS_PACKED_WIDTH_MASK 0x0f

void rs_varint_append (GByteArray *out, guint64 value);

/* Moves *@at past the number. FALSE if it does not end before @end. */
static inline gboolean
rs_varint_read (const guint8 **at, const guint8 *end, guint64 *out_value)
{
  *out_value = 0;
  for (guint shift = 0; shift < 64 && *at < end; shift += 7)
    {
      guint8 byte = *(*at)++;

      *out_value |= (guint64) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return TRUE;
    }
  return FALSE;
}

/* Begins a section. Append its content, then give what this returns to rs_section_close (). */
gsize rs_section_open (GByteArray *chunk, RsSection section);
void rs_section_close (GByteArray *chunk, gsize start);

/* Appends to @out the content of a chunk of version 1 as version 2 has it. FALSE if it is malformed. */
gboolean rs_capture_upgrade_chunk (const GByteArray *chunk, GByteArray *out);

/* @scratch holds RS_CAPTURE_SECTION_ROWS values, and @n_rows is from 1 to that. */
void rs_column_pack (GByteArray *out, const guint8 *cells, guint size, guint32 n_rows, gboolean as_deltas,
                     guint64 *scratch);
void rs_column_unpack (guint8 *cells, guint size, guint32 n_rows, guint8 packing, guint64 base,
                       const guint8 *planes, guint64 *scratch);

/* The rows that a table had before a section was added, and what that section's indexes count from. */
typedef struct
{
  guint32 first;
  guint32 field_base;
  guint32 level_base; /* In long_spans for spans, in spans for notes. */
} RsSectionPlace;

/* Checks, and moves into place, the rows that were added to @table. @thread and @level are those that it
 * belongs to, or NULL. Returns the name of the column that is wrong, or NULL. */
const char *rs_capture_check_rows (const RsProfile *profile, const RsThread *thread, const RsSpanLevel *level,
                                   RsRows *table, const RsTableLayout *layout, RsSectionPlace place);
/* Then the texts that other formats' writers take for JSON. @known has a byte for each string, to check it
 * once. */
const char *rs_capture_check_json (const RsProfile *profile, const RsRows *table, const RsTableLayout *layout,
                                   guint32 first, GArray *known);
gboolean rs_capture_check_member (const RsProfile *profile, const RsColumn *member, guint64 value);

G_END_DECLS
