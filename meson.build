project('ringside', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu17', 'buildtype=debugoptimized', 'warning_level=2'],
)

app_id = 'io.github.ringside.Ringside'
cc = meson.get_compiler('c')
fs = import('fs')

# The end of the names of the files that are specific to a processor. Any other can view profiles, but not record.
processor = {'x86_64': 'x86-64', 'aarch64': 'arm64'}.get(host_machine.cpu_family(), 'other')
can_record = processor != 'other'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="ringside"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    # At -O2 gcc otherwise vectorises only loops of a known length.
    '-ftree-vectorize',
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
    '-Wformat-security',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Werror=implicit-function-declaration',
    '-Werror=incompatible-pointer-types',
    '-Werror=int-conversion',
    '-Werror=return-type',
  ),
  language: 'c',
)

glib_dep = dependency('glib-2.0', version: '>= 2.74')
gio_dep = dependency('gio-unix-2.0')
math_dep = cc.find_library('m')

# Programs find each other relative to themselves, so an installed tree can be moved.
bindir = get_option('prefix') / get_option('bindir')
pkglibdir = get_option('prefix') / get_option('libdir') / 'ringside'

config = configuration_data()
config.set_quoted('RS_APP_ID', app_id)
config.set_quoted('RS_VERSION', meson.project_version())
config.set_quoted('RS_PREFIX', get_option('prefix'))
config.set_quoted('RS_BINDIR', bindir)
config.set_quoted('RS_LIBDIR', get_option('prefix') / get_option('libdir'))
config.set_quoted('RS_PKGLIBDIR', pkglibdir)
config.set_quoted('RS_LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

src_include = include_directories('.', 'src')

# A folder includes only from those above it.
subdir('src/recorder')
subdir('src/model')
subdir('src/symbols')
subdir('src/formats')
subdir('src/code')
subdir('src/collector')
subdir('src/sql')
subdir('src/cli')
if can_record
  subdir('demo')
endif
subdir('po')
subdir('data/cli')
if get_option('gui')
  subdir('src/app')
  subdir('data')
endif
if get_option('tests')
  subdir('tests')
endif
