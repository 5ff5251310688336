"""From C++ that works out shapes to rules: the code is run on unknown sizes, down every branch."""
