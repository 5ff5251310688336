// What every generated kernel includes through msopgen/kernel.h, apart from its project's own copies of the support
// headers. It is compiled once for all projects.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#ifdef MSOPGEN_WITH_COMPLEX
#include <complex>
#endif

#include "cpu_kernel.h"
#include "cust_cpu_utils.h"
