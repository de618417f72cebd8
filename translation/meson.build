subdir('iceberg')
subdir('hive')
subdir('catalog')
