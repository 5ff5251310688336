// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_UTIL_OPBASE_EXPORT_H_
#define MSOPGEN_STANDIN_UTIL_OPBASE_EXPORT_H_

#define OPBASE_API

#endif  // MSOPGEN_STANDIN_UTIL_OPBASE_EXPORT_H_
