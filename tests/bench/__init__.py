"""The benchmarks. docs/reference/performance.md has their method and figures."""
