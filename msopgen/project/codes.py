from msopgen.diagnostics import Code


class ProjectCode(Code):
    BAD_OPTION = "An option has a value that it does not take, or does not go with another."
    NOT_OFFERED = "The vendor's tool accepts this request and msopgen does not, since the result would not build."
    NO_EFFECT = "An option or a template override changes nothing here."
    NOT_A_PROJECT = "The folder holds neither `msopgen.yaml` nor a project of the vendor's tool."
    PROJECT_EXISTS = "Mode 0 creates a project, and the folder already holds one."
    SETTINGS_DIFFER = "An option or a definition disagrees with what the project was created with."
    NO_TEMPLATES = "The folder of template overrides does not exist."
    SEVERAL_OPERATORS = "The file has several operators, and none was chosen."
    NO_SUCH_OPERATOR = "No operator has this OpType."
    DEFINED_TWICE = "Two files in `ops/` define one OpType."
    SHARED_FILE_NAME = "Two operators would be written to one file."
    VENDOR_OPERATOR = "The operator was made by the vendor's tool, so msopgen has no definition of it."
    DEFINITION_CONFLICT = "The new definition and an edit in `ops/*.yaml` give one key different values."
    NOT_GENERATED = "A file in `ops/` is not part of this write; `msopgen update` deals with it."
    DEFINITION_GONE = "No file in `ops/` defines an operator any more, so its unedited files are deleted."
    MISSING_GRADIENT = "`gradient` names an operator that the project does not have."
    GRADIENT_MISMATCH = "An operator's `gradient` does not fit the signature of the operator that it names."
    TBE_PREFERRED = "AI CPU and TBE both implement one OpType, and CANN picks the TBE kernel where it can."
    LEFT_BEHIND = "An edited file is no longer generated. It stays, and msopgen's package build and tests leave it out."
    STEP_LEFT = "A build file of the vendor's tool needs a change, and msopgen never overwrites one."
