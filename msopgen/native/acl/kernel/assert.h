// The kernel's assert, which takes a message, serves host code too. So the C library's must not replace it.
