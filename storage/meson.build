storage = declare_dependency(
  dependencies: support,
  link_with: static_library(
    'storage',
    'file_store.cpp',
    's3_signature.cpp',
    's3_store.cpp',
    'storage.cpp',
    dependencies: [support, boost, boost_url, crypto, dependency('pugixml')],
  ),
)
