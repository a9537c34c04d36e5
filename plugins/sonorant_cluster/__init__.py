"""Runs a workspace's maps on a dask cluster, for `--scheduler`."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "cluster", "sonorant_cluster.cluster:Cluster")
