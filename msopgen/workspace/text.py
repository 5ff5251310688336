from msopgen.syntax.text import Style, decode, normalise, split_lines

__all__ = ["Style", "decode", "normalise", "split_lines"]
