protocol_sources = files(
  'rs-chain-copy.c',
  'rs-injection.c',
  'rs-pools.c',
  'rs-ring-writer.c',
  'rs-session.c',
  'rs-v8-copy.c',
)
