rest = declare_dependency(
  dependencies: [http, catalog],
  link_with: static_library(
    'rest',
    'call.cpp',
    'config_handler.cpp',
    'errors.cpp',
    'namespace_handlers.cpp',
    'request_record.cpp',
    'routes.cpp',
    'service.cpp',
    'table_handlers.cpp',
    dependencies: [http, catalog],
  ),
)
