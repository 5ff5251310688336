from msopgen.diagnostics import Code


class SyntaxCode(Code):
    BAD_SYNTAX = "The text is not well-formed JSON, YAML or C++."
    GUESSED_ENCODING = "The file is not Unicode, so its encoding was guessed. No value may depend on the guess."
    NARROW_ENCODING = "A file has to take a character that its encoding lacks."
