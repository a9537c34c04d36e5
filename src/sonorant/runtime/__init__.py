"""How work runs: threads, the cluster, the stage cache, lists on disk and output folders."""
