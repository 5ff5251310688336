namespace shared { int Blocks(); }
