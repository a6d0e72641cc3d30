"""Runs parallel work on a Dask cluster."""
