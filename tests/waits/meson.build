wait_programs = []
foreach name : ['pairs', 'rhythms']
  wait_programs += executable(name, 'programs' / name + '.c', kwargs: recorded_options)
endforeach

test('waits', executable('test-waits', 'test-waits.c', include_directories: include_directories('../collector'),
                         dependencies: recording_test_dep),
     suite: 'collector', depends: [recording_needs, wait_programs], kwargs: test_options)
