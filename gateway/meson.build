subdir('http')
subdir('rest')
subdir('ops')
subdir('cli')
