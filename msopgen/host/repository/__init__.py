"""The repository around an operator: its other operators, its shared headers and what its build files say."""
