sources = []
subdir('compare')
subdir('import')
