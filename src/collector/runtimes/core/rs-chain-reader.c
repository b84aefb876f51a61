#include "collector/runtimes/core/rs-chain-reader.h"

static gsize
get_frame_offset (gsize index)
{
  return sizeof (RsChainHeader) + index * sizeof (RsChainFrame);
}

static gsize
get_code_offset (const RsChainReader *self, gsize index)
{
  return get_frame_offset (self->header.n_frames) + index * sizeof (RsChainCode);
}

RsChainReader
rs_chain_reader_open (RsSlice bytes)
{
  RsChainReader self = { bytes };

  if (bytes.size >= sizeof self.header)
    memcpy (&self.header, bytes.data, sizeof self.header);
  if (self.header.n_frames > RS_CHAIN_MAX_FRAMES || self.header.n_codes > self.header.n_frames
      || get_code_offset (&self, self.header.n_codes) > bytes.size)
    return (RsChainReader){ 0 };
  return self;
}

RsChainFrame
rs_chain_reader_get_frame (const RsChainReader *self, guint index)
{
  RsChainFrame frame;

  memcpy (&frame, self->bytes.data + get_frame_offset (index), sizeof frame);
  if (frame.code >= self->header.n_codes)
    frame.code = RS_CHAIN_NO_CODE;
  return frame;
}

RsCopiedCode
rs_chain_reader_get_code (const RsChainReader *self, guint index)
{
  RsChainCode code;
  RsCopiedCode copied;

  memcpy (&code, self->bytes.data + get_code_offset (self, index), sizeof code);
  copied.address = code.address;
  copied.object = rs_slice_cut (self->bytes, code.object.offset, code.object.size);
  for (guint i = 0; i < RS_CHAIN_MAX_PARTS; i++)
    copied.parts[i] = rs_slice_cut (self->bytes, code.parts[i].offset, code.parts[i].size);
  return copied;
}
