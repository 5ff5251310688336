"""Plan, merge and commit: the only code that writes into a project. It knows files, and nothing of operators."""
