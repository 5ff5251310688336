from msopgen.diagnostics import Code


class CheckCode(Code):
    OUT_OF_DATE = "`msopgen update` would change this file."
    CONFLICT_MARKER = "A file holds the markers of an unresolved merge, msopgen's or git's."
    MISSING_DELIVERABLE = "An operator lacks its prototype, kernel, `.ini` or plugin, or the build lacks a file."
    OP_TYPE_MISMATCH = "One of an operator's files gives it another OpType than the rest do."
    DECLARED_TWICE = "Two files declare the same prototype, kernel or `.ini` section."
    PORT_MISMATCH = "An `.ini` and the prototype differ in the names, order or kinds of the ports."
    DTYPE_MISMATCH = "An `.ini` and the prototype differ in a port's dtypes."
    ATTR_MISMATCH = "A TBE `.ini` and the prototype differ in an attribute."
    ENTRY_MISMATCH = "An AI Core kernel's function does not take the arguments that CANN passes."
    UNEQUAL_COLUMNS = "The dtype and format lists of an AI Core operator are not all equally long."
    BAD_INI_LINE = "A line of an `.ini` cannot be read, or sets a key again."
    BAD_INI_VALUE = "An `.ini` lacks a key that CANN needs, or has a value that CANN rejects."
    BAD_DECLARATION = "A prototype or a plugin compiles, but names something that CANN does not know."
    DOES_NOT_PARSE = "A Python, JSON, YAML, shell, CMake or protobuf file has a syntax error."
    DOES_NOT_COMPILE = "The C++ compiler rejects a file, or warns about a rendered template."
    UNKNOWN_OVERRIDE = "A file among the template overrides has the name of no built-in template."
    CHECKED_WITH = "Says which headers or templates a check used."
    NOT_CHECKED = "Something could not be checked here: a tool or a header is missing, or a macro hides it."
