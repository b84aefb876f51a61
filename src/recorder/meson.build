if not can_record
  protocol_lib = static_library('rs-protocol', 'protocol/rs-doorbell.c', include_directories: src_include)
  protocol_dep = declare_dependency(link_with: protocol_lib, include_directories: src_include)
  subdir_done()
endif

subdir('protocol')

# The collector's copy of the protocol.
protocol_lib = static_library('rs-protocol', protocol_sources, 'protocol/rs-ring-reader.c',
  include_directories: src_include,
  dependencies: dependency('threads'),
)
protocol_dep = declare_dependency(link_with: protocol_lib, include_directories: src_include)

recorder_sources = []
subdir('arch')
subdir('core')
subdir('calls')
subdir('api')
subdir('waits')
subdir('interpose')
subdir('syscalls')

recorder_c_args = cc.get_supported_arguments(
  # The wrappers take the plain names of libc's functions.
  '-U_FILE_OFFSET_BITS',
  '-U_FORTIFY_SOURCE',
  # The collector's half of the shared files is dropped.
  '-ffunction-sections',
  # Thread-local variables that a signal handler can use.
  '-ftls-model=initial-exec',
  # Loops must not become calls of string functions, which may be a sanitizer's and not yet set up.
  '-fno-builtin',
  # Signal frames are moved between stacks, which a shadow stack would refuse.
  '-fcf-protection=none',
  # Distributions turn it on. It would merge files that differ in these flags, and cannot see what assembly uses.
  '-fno-lto',
)

# These run between a caller and its callee, so they must leave the vector registers alone.
recorder_hooks = static_library('rs-call-hooks', 'calls/rs-call-hooks.c', 'calls/rs-call-stack.c',
  'core/rs-builtins.c', 'core/rs-memory.c',
  include_directories: src_include,
  c_args: [recorder_c_args, '-mgeneral-regs-only'],
  pic: true,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
)

# Where the library finds the command, so that an installed tree can be moved.
bindir_from_libdir = bindir
if not fs.is_absolute(get_option('libdir')) and not fs.is_absolute(get_option('bindir'))
  bindir_from_libdir = get_option('bindir')
  foreach part : get_option('libdir').split('/')
    bindir_from_libdir = '..' / bindir_from_libdir
  endforeach
endif

subdir('old-libc')
libc_link_args = get_option('old_libc') ? old_libc_link_args : []
libc_link_depends = get_option('old_libc') ? old_libc_stubs : []
# Each segment is one more mapping in every process that starts.
recorder_link_args = ['-Wl,-z,initfirst,-z,nodelete,-z,now,-z,noseparate-code', '-Wl,-Bsymbolic-functions,--gc-sections']

# Always optimised, since it relies on tail calls to stay out of the program's stacks.
recorder_lib = shared_library('ringside', protocol_sources, recorder_sources,
  version: meson.project_version(),
  include_directories: src_include,
  c_args: [recorder_c_args, '-DRS_BINDIR_FROM_LIBDIR="@0@"'.format(bindir_from_libdir)],
  link_whole: recorder_hooks,
  link_args: [recorder_link_args, libc_link_args],
  link_depends: libc_link_depends,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  install: true,
)
recorder_dep = declare_dependency(link_with: recorder_lib, include_directories: include_directories('include'))

install_headers('include/ringside-runtime.h', 'include/ringside.h')
import('pkgconfig').generate(recorder_lib,
  name: 'ringside',
  description: 'Markers, scopes, counters and tasks for the Ringside profiler',
)

subdir('python')

subdir('companions')
subdir('heap')
