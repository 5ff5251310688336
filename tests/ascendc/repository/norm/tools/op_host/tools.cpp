#include "rounding.h"
#include "util/math_util.h"
long Rounding::Up(long count) { return Ops::Base::CeilAlign(count, 8L); }
