backend: local
workers: -1  # one process for each core
