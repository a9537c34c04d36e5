"""What recipes and studies share: the recognition experiment, its measures and its report."""
