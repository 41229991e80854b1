"""Tasks on stances: the benchmarks of short arguments, and real comments."""
