# glibc 2.34 moved libdl, libpthread and others into libc, and gave their functions new versions. Linking against
# stubs of the old libraries gives a libringside that loads on glibc 2.17 and later, as a Flatpak's host
# needs. It is an option because loading them slows the start of every recorded process.
old_libc_stubs = []
foreach name, soversion : {'dl': '2', 'pthread': '0'}
  old_libc_stubs += shared_library(name, 'stub.c',
    soversion: soversion,
    link_args: ['-nostdlib', '-Wl,--version-script=' + meson.current_source_dir() / 'lib@0@-@1@.map'.format(name, processor)],
    override_options: ['b_sanitize=none', 'b_coverage=false'],
    build_by_default: false,
  )
endforeach

# By path, since link_with would put the stubs on the run path. Either of the two features would make the library
# require a marker version that only new loaders have.
old_libc_link_args = [
  old_libc_stubs[0].full_path(),
  old_libc_stubs[1].full_path(),
  cc.get_supported_link_arguments('-Wl,-z,nopack-relative-relocs', '-Wl,-z,nomark-plt'),
]
