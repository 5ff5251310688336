"""One folder per framework: `target.py` generates its binding, and `loader.py` builds and loads it."""
