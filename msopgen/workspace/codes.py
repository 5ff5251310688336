from msopgen.diagnostics import Code


class WorkspaceCode(Code):
    CONFLICT = "An edit and a generated change touch the same lines, or their merge is no longer valid."
    WOULD_OVERWRITE = "A file is in the place of a generated one, and msopgen has no record of having written it."
    OUTSIDE_PROJECT = "A path or a symbolic link leads out of the project."
    IN_THE_WAY = "A folder stands where a file belongs, or a file where a folder belongs."
    READ_ONLY = "A file or folder that has to change is not writable."
    FILE_SYSTEM = "The operating system refused a read or a write."
    OUT_OF_MEMORY = "The command needed more memory than the system allows it."
    INTERRUPTED = "An earlier command was stopped while it wrote. The next writing command finishes it."
    EDITED_MEANWHILE = "A file changed between the planning of a write and its end. The edit is kept."
    NEWER_STATE = "A newer msopgen has changed the project, so this one may not."
    BAD_JOURNAL = "`.msopgen/pending` is not a write that msopgen staged."
