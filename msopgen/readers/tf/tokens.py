from msopgen.syntax.cpp import Token, closing, is_string, string_value, tokenize

__all__ = ["Token", "closing", "is_string", "string_value", "tokenize"]
