project('metastore_idl', 'cpp', default_options: ['warning_level=0', 'werror=false'])

thrift = dependency('thrift', include_type: 'system')

generated = custom_target(
  'metastore bindings',
  input: 'metastore.thrift',
  output: ['Metastore.h', 'metastore_types.h', 'Metastore.cpp', 'metastore_types.cpp'],
  command: [find_program('thrift'), '--gen', 'cpp:no_skeleton,no_default_operators,moveable_types', '-out', '@OUTDIR@', '@INPUT@'],
)

bindings = declare_dependency(
  sources: [generated[0], generated[1]],
  include_directories: include_directories('.', is_system: true),
  dependencies: thrift,
  link_with: static_library(
    'metastore_idl',
    generated,
    dependencies: thrift,
    # The generator also writes a server, which the linker can then leave out.
    cpp_args: ['-w', '-ffunction-sections', '-fdata-sections'],
  ),
)
