// A hand-written interface, which needs the toolkit's libraries and is no part of the operator.
#include "opdev/op_def.h"

OP_TYPE_REGISTER(Probe);
