"""The compiled kernels: one module for each target and float width."""
