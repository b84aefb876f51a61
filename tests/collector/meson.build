recorded_options = {
  'include_directories': include_directories('../programs'),
  'c_args': ['-fno-optimize-sibling-calls'],
  'dependencies': dependency('threads'),
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'debug=true', 'optimization=2'],
}
recorded_programs = [
  executable('deep_recursion_static', '../programs/deep_recursion.c', link_args: '-static',
             kwargs: recorded_options),
  executable('churn', 'programs/churn.c', kwargs: recorded_options + {'dependencies': [recorder_dep, dependency('threads')]}),
  executable('end_segv', '../programs/end_segv.c', kwargs: recorded_options),
]
foreach name : ['brood', 'many_threads', 'registers', 'stack_edge', 'transfers']
  recorded_programs += executable(name + '_static', 'programs' / name + '.c', link_args: '-static',
                                  kwargs: recorded_options)
endforeach
foreach name : ['blocked_abort', 'early_waits', 'forbid', 'forking_server', 'hidden_threads', 'holders', 'interruptions',
                'many_threads', 'naps', 'phases', 'raw_exec', 'reset_handler', 'spinner', 'transfers']
  recorded_programs += executable(name, 'programs' / name + '.c', kwargs: recorded_options)
endforeach

if processor == 'x86-64'
  recorded_programs += custom_target(input: 'programs/thirty_two_bits.S', output: 'thirty_two_bits',
                                     command: [cc.cmd_array(), '-m32', '-nostdlib', '-static', '@INPUT@', '-o', '@OUTPUT@'])
  musl_gcc = find_program('musl-gcc', required: false)
  foreach name, flags : musl_gcc.found() ? {'musl_workers': [], 'musl_workers_static': '-static'} : {}
    recorded_programs += custom_target(input: 'programs/musl_workers.c', output: name,
                                       command: [musl_gcc, '-O2', '-fno-optimize-sibling-calls', flags, '-pthread',
                                                 '-I', meson.current_source_dir() / '../programs', '@INPUT@', '-o', '@OUTPUT@'])
  endforeach
endif

recording_test_dep = declare_dependency(
  link_with: static_library('recording', 'recording.c', dependencies: [collector_dep, test_support_dep]),
  dependencies: [collector_dep, test_support_dep],
)
recording_needs = [ringside_exe, recorder_lib, recorded_programs]

foreach name : ['flight', 'ledger', 'outsiders', 'ownership', 'probe-aliasing', 'ptrace', 'record-command',
                'sampler-policy', 'sampling', 'true-time']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: recording_test_dep),
       suite: 'collector', depends: recording_needs, kwargs: test_options,
       is_parallel: get_option('b_sanitize') == 'none' and name not in ['outsiders', 'ptrace', 'sampling', 'true-time']) # Their shares of time need a CPU to spare for the collector.
endforeach

known_programs = executable('test-known-programs', 'test-known-programs.c',
                            dependencies: [recording_test_dep, dependency('json-glib-1.0')])
# Stack probes, which a program in step with the tick gets, need a CPU to spare too.
test('known-programs', known_programs, suite: 'known', depends: recording_needs, kwargs: test_options,
     is_parallel: false)
