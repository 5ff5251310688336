"""The compiler, its cache, the toolkit, and the processes that run what was built."""
