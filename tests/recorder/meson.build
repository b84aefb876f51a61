program_options = {
  'include_directories': [include_directories('../programs'), src_include],
  'c_args': ['-fno-optimize-sibling-calls'],
  'override_options': ['b_sanitize=none', 'b_coverage=false', 'debug=true', 'optimization=2'],
}
threads_dep = dependency('threads')

recorder_test_needs = [
  ringside_exe,
  recorder_lib,
  companion_libs,
  executable('control', 'programs/control.c', dependencies: [recorder_dep, threads_dep], kwargs: program_options),
  executable('events', 'programs/events.c', dependencies: [recorder_dep, threads_dep], kwargs: program_options),
  executable('confined', 'programs/confined.c', dependencies: threads_dep, kwargs: program_options),
  executable('urgent', 'programs/urgent.c', dependencies: threads_dep, kwargs: program_options),
  executable('harmless', 'programs/harmless.c', dependencies: threads_dep, kwargs: program_options),
  executable('print-environment', 'programs/print-environment.c', link_args: '-static', kwargs: program_options),
  executable('scribbler', 'programs/scribbler.c', '../../src/recorder/protocol/rs-pools.c',
             dependencies: [recorder_dep, threads_dep], kwargs: program_options),
  executable('glib-user', 'programs/glib-user.c', dependencies: gio_dep, kwargs: program_options),
  shared_module('glib-user', 'programs/glib-user.c', dependencies: gio_dep, link_args: '-Wl,-z,now', kwargs: program_options),
  executable('plugin-host', 'programs/plugin-host.c', kwargs: program_options),
]
if get_option('gui')
  recorder_test_needs += executable('gtk-user', 'programs/gtk-user.c', dependencies: dependency('gtk4', include_type: 'system'),
                                    kwargs: program_options)
endif

gecko_test_deps = [test_support_dep, dependency('json-glib-1.0')]
gecko_test_lib = static_library('gecko-test', 'gecko.c', dependencies: gecko_test_deps)
foreach name : ['control', 'events', 'harmless']
  test(name, executable('test-' + name, 'test-' + name + '.c', link_with: gecko_test_lib, dependencies: gecko_test_deps),
       suite: 'recorder', depends: recorder_test_needs, kwargs: test_options)
endforeach

test('absences', executable('test-absences', 'test-absences.c', dependencies: [glib_dep, protocol_dep]),
     suite: 'recorder', depends: recorder_test_needs, kwargs: test_options)
test('glibc', executable('test-glibc', 'test-glibc.c', dependencies: [glib_dep, protocol_dep, threads_dep]),
     suite: 'recorder', kwargs: test_options)
test('rings', executable('test-rings', 'test-rings.c', dependencies: [glib_dep, protocol_dep]),
     suite: 'recorder', kwargs: test_options)

# ThreadSanitizer cannot be combined with another sanitizer, so these build the protocol once more.
if cc.has_multi_link_arguments('-fsanitize=thread')
  thread_sanitized = {'c_args': '-fsanitize=thread', 'link_args': '-fsanitize=thread', 'override_options': ['b_sanitize=none']}
  test('rings-thread-sanitizer',
       executable('test-rings-sanitized', 'test-rings.c', protocol_sources, '../../src/recorder/protocol/rs-ring-reader.c',
                  include_directories: src_include, dependencies: [glib_dep, threads_dep], kwargs: thread_sanitized),
       suite: 'recorder', kwargs: test_options + {'args': ['--tap', '-p', '/rings/threads']})
endif

old_libc_recorder = shared_library('ringside-old-libc',
  objects: recorder_lib.extract_all_objects(recursive: false),
  link_whole: recorder_hooks,
  link_args: [recorder_link_args, old_libc_link_args],
  link_depends: old_libc_stubs,
  override_options: ['b_sanitize=none', 'b_coverage=false'],
)
test('library', find_program('test-library.py'), args: [recorder_lib, old_libc_recorder, ringside_exe, meson.project_source_root(), cc.cmd_array()],
     depends: companion_libs, suite: 'recorder', timeout: 180)
