bindings = subproject('metastore_idl').get_variable('bindings')

hms_client = declare_dependency(
  dependencies: support,
  link_with: static_library(
    'hms_client',
    'client.cpp',
    'condition.cpp',
    'connection.cpp',
    'convert.cpp',
    'lock_keeper.cpp',
    'locks.cpp',
    'pool.cpp',
    dependencies: [support, bindings],
  ),
)
