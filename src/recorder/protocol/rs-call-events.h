/* What traced calls write to the events, names and values rings. */
#pragma once

#include "recorder/protocol/rs-protocol.h"

/* The payload of a CALL word is a name with these flags. That of a RETURN word is the number of traced calls
 * that stay open. A VALUES event holds a serial, and belongs to the innermost open call: it comes right after
 * the CALL for arguments, and right before the RETURN for a result. */
#define RS_CALL_NAME_MASK ((UINT64_C (1) << 31) - 1)
#define RS_CALL_NATIVE (UINT64_C (1) << 31)   /* The name is the collector's; else it is in the names ring. */
#define RS_CALL_WAS_OPEN (UINT64_C (1) << 32) /* It began earlier: before a fork, or before a RESET. */

/* Values without a text skip the values ring: each is one word, after a VALUES word. Its payload is the
 * call's name, this flag, and then their number. */
#define RS_VALUES_ARE_RESULT (UINT64_C (1) << 32)
#define RS_VALUES_COUNT_SHIFT 33

/* The texts of an RS_NAME_SCRIPT record. Its argument is a RingsideTier. */
enum
{
  RS_SCRIPT_NAME,
  RS_SCRIPT_URL,
  RS_SCRIPT_PLACE, /* "line:column" */
  RS_N_SCRIPT_TEXTS,
};

typedef enum
{
  RS_VALUES_ARGUMENTS = 1, /* Of a native call: for each source a WORD, then a STRING if one could be read. */
  RS_VALUES_RESULT,
  RS_VALUES_SCRIPT, /* Pairs of a STRING, the key, and a value. */
} RsValuesType;

/* Followed by tagged values, and padded with RS_TAG_END. */
typedef struct
{
  RsRecordHeader header;
  uint64_t serial;
  uint32_t name, padding;
} RsValuesRecord;

/* A tag is one byte. Numbers are little-endian and not aligned. */
typedef enum
{
  RS_TAG_END,
  RS_TAG_WORD, /* 8 bytes */
  RS_TAG_NULL,
  RS_TAG_UNDEFINED,
  RS_TAG_FALSE,
  RS_TAG_TRUE,
  RS_TAG_INTEGER, /* 8 bytes */
  RS_TAG_DOUBLE,  /* 8 bytes */
  /* Each has a text: an encoding byte with RS_TEXT_CUT, 2 bytes of size, and the bytes. */
  RS_TAG_STRING,
  RS_TAG_SYMBOL,
  RS_TAG_BIG_INTEGER,
  RS_TAG_FUNCTION,
  RS_TAG_ERROR,
  RS_TAG_HOST,
  /* Each has a text, its class; 8 bytes of length; a byte that counts the items kept; and those. */
  RS_TAG_ARRAY,
  RS_TAG_SET,
  RS_TAG_MAP,    /* An item is a key and a value. */
  RS_TAG_OBJECT, /* The same. */
} RsValueTag;

#define RS_TEXT_CUT 0x80
