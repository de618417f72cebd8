hive = declare_dependency(
  dependencies: iceberg,
  link_with: static_library(
    'hive',
    'columns.cpp',
    'concession.cpp',
    'namespace_entry.cpp',
    'table_entry.cpp',
    dependencies: [iceberg, boost],
  ),
)
