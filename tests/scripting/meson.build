future_runtimes = []
foreach name : ['ruby', 'php', 'perl']
  future_runtimes += executable('future-' + name, 'future_runtime.c', export_dynamic: true,
                                kwargs: recorded_options + {'c_args': '-DFUTURE_' + name.to_upper()})
endforeach

test('sites', executable('test-sites', 'test-sites.c', dependencies: runtimes_test_dep),
     suite: 'scripting', kwargs: test_options)
test('script-recording',
     executable('test-script-recording', 'test-script-recording.c', 'script-paths.c', dependencies: runtimes_test_dep),
     suite: 'scripting', depends: [recording_needs, companion_libs, future_runtimes], kwargs: test_options)
