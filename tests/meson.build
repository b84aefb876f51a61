test_env = environment({
  'G_DEBUG': 'gc-friendly',
  'G_SLICE': 'always-malloc',
  'LC_ALL': 'C.UTF-8',
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'RINGSIDE_TEST_COMMAND': meson.project_build_root() / 'src/cli/ringside',
})
test_options = {'protocol': 'tap', 'args': ['--tap'], 'env': test_env, 'timeout': 180}

subdir('support')
subdir('model')
subdir('formats')
subdir('readers')
subdir('sql')

# The others record, or know the processor's code.
if not can_record
  subdir_done()
endif
subdir('recorder')
subdir('symbols')
subdir('code')
subdir('collector')
# These judge times, and a sanitized collector needs a CPU to itself to keep up.
test_options += {'is_parallel': get_option('b_sanitize') == 'none'}
subdir('waits')
subdir('kernel')
subdir('memory')
subdir('runtimes')
subdir('scripting')
test_options += {'is_parallel': true}
subdir('tracing')
subdir('cli')
subdir('compare')
subdir('shipping')
subdir('fuzz')
if get_option('gui')
  subdir('app')
endif
subdir('bench')
