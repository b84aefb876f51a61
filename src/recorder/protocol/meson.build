protocol_sources = files(
  'rs-chain-copy.c',
  'rs-doorbell.c',
  'rs-injection.c',
  'rs-perl-copy.c',
  'rs-php-copy.c',
  'rs-pools.c',
  'rs-ring-writer.c',
  'rs-ruby-copy.c',
  'rs-session.c',
  'rs-site-copy.c',
  'rs-v8-copy.c',
)
