"""Text, `.ini` files and C++ tokens: one reader of each, for every layer."""
