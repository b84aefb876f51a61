# Loops stay loops: the library runs where libc's string functions may be a sanitizer's, not yet set up.
recorder_c_args = cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')

protocol_sources = files('rs-injection.c', 'rs-ring-writer.c', 'rs-session.c')

# The collector's copy of the protocol.
protocol_lib = static_library('rs-protocol', protocol_sources, 'rs-ring-reader.c',
  include_directories: src_include,
  dependencies: dependency('threads'),
)
protocol_dep = declare_dependency(link_with: protocol_lib, include_directories: src_include)
