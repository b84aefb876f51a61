# glibc 2.34 moved libdl, libpthread and others into libc, and gave their functions new versions. Linking against
# stand-ins for the old libraries gives a libringside that loads on glibc 2.17 and later, as a Flatpak's host
# needs. It is an option because loading them slows the start of every recorded process.
old_libc_stubs = []
foreach name, soversion : {'dl': '2', 'pthread': '0'}
  old_libc_stubs += shared_library(name, 'stub.c',
    soversion: soversion,
    link_args: ['-nostdlib', '-Wl,--version-script=' + meson.current_source_dir() / 'lib' + name + '.map'],
    override_options: ['b_sanitize=none', 'b_coverage=false'],
    build_by_default: false,
  )
endforeach

# By path, since link_with would put the stand-ins on the run path. The last two hold functions that are wrapped.
old_libc_link_args = [
  old_libc_stubs[0].full_path(),
  old_libc_stubs[1].full_path(),
  '-Wl,--push-state,--no-as-needed,-l:librt.so.1,-l:libanl.so.1,--pop-state',
]
