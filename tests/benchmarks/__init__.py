"""`python -m tests.benchmarks` measures the speed budgets; docs/performance.md has the method."""
