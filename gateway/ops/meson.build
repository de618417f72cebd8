ops = declare_dependency(
  dependencies: http,
  link_with: static_library('ops', 'service.cpp', dependencies: http),
)
