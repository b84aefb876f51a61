/* Reads a copy of a chain. It may lie in a ring, where the program can change it at any moment, so each value
 * is copied before it is checked. */
#pragma once

#include "recorder/protocol/rs-chain-copy.h"
#include "symbols/rs-cursor.h"

G_BEGIN_DECLS

typedef struct
{
  RsSlice bytes;
  RsChainHeader header; /* Its frames and codes lie within the bytes. */
} RsChainReader;

typedef struct
{
  guint64 address;
  RsSlice object;
  RsSlice parts[RS_CHAIN_MAX_PARTS];
} RsCopiedCode;

/* Bytes that are no chain give one without frames. */
RsChainReader rs_chain_reader_open (RsSlice bytes);
/* Its code is RS_CHAIN_NO_CODE or less than n_codes. */
RsChainFrame rs_chain_reader_get_frame (const RsChainReader *self, guint index);
RsCopiedCode rs_chain_reader_get_code (const RsChainReader *self, guint index);

G_END_DECLS
