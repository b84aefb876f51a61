model_sources += files(
  'rs-causes.c',
  'rs-frame-times.c',
  'rs-kernel-share.c',
  'rs-locks.c',
  'rs-loop-turns.c',
  'rs-process-list.c',
  'rs-stalls.c',
)
