"""From what a user passes to rows that the kernels can read."""
