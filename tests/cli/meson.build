frame_loop = executable('frame-loop', 'frame-loop.c', dependencies: dependency('threads'),
                        override_options: ['b_sanitize=none'])
test('summary-report', executable('test-summary-report', 'test-summary-report.c', dependencies: test_support_dep),
     depends: [frame_loop, recorder_lib, ringside_exe], suite: 'cli', kwargs: test_options)
foreach name : ['commands', 'elsewhere', 'questions']
  test(name, executable('test-' + name, 'test-' + name + '.c', dependencies: [test_support_dep, collector_dep]),
       suite: 'cli', kwargs: test_options)
endforeach
