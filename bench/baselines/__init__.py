"""Plain NumPy and SciPy versions of the core's kernels: the benchmarks' baselines and the tests' oracles."""
