"""A PyTorch function or module as a definition. This is the one reader that runs its input."""
