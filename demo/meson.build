demo_exe = executable('ringside-demo', 'ringside-demo.c', 'scene.c',
  dependencies: [recorder_dep, math_dep, dependency('threads')],
  override_options: ['b_sanitize=none'],
)
