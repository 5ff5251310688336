"""Following C++ without a compiler: the preprocessor, a parser for function bodies, and an interpreter."""
