catalog = declare_dependency(
  dependencies: [hive, hms_client, storage],
  link_with: static_library(
    'catalog',
    'catalog.cpp',
    'entry_writer.cpp',
    'guard.cpp',
    'metadata_file.cpp',
    'names.cpp',
    'namespaces.cpp',
    'table_commit.cpp',
    'table_lookup.cpp',
    'table_removal.cpp',
    'write_queue.cpp',
    dependencies: [hive, hms_client, storage],
  ),
)
