backend: dask
scheduler: null  # such as tcp://HOST:8786; by default DASK_SCHEDULER_ADDRESS, or else a cluster on this machine
workers: -1  # all that the cluster has
