// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_TILING_TEMPLATE_ARGUMENT_H_
#define MSOPGEN_STANDIN_TILING_TEMPLATE_ARGUMENT_H_

#include <cstdint>

#include "graph/c_types.h"

enum : uint64_t {
  ASCENDC_TPL_AIV_ONLY = 0, ASCENDC_TPL_AIC_ONLY = 1, ASCENDC_TPL_MIX_AIV_1_0 = 4, ASCENDC_TPL_MIX_AIC_1_0 = 5,
  ASCENDC_TPL_MIX_AIC_1_1 = 6, ASCENDC_TPL_MIX_AIC_1_2 = 7, ASCENDC_TPL_AICORE = 8, ASCENDC_TPL_VECTORCORE = 9,
  ASCENDC_TPL_1_BW = 1, ASCENDC_TPL_2_BW = 2, ASCENDC_TPL_4_BW = 4, ASCENDC_TPL_8_BW = 8,
  ASCENDC_TPL_UI_RANGE = 0, ASCENDC_TPL_UI_LIST = 1, ASCENDC_TPL_UI_MIX = 2,
};

// Stands for whatever dtype or format that port has.
#define ASCENDC_TPL_INPUT(port) (100000000 + (port))
#define ASCENDC_TPL_OUTPUT(port) (900000000 + (port))

#ifdef __CCE_AICORE__

#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)

#else

#include "tiling/template_keys.h"

#define MSOPGEN_TPL(kind, name, bits, ...) \
  ::AscendC::standin::Parameter{::AscendC::standin::Parameter::kind, #name, bits, __VA_ARGS__}

#define ASCENDC_TPL_DTYPE_DECL(name, ...) MSOPGEN_TPL(kNumber, name, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) MSOPGEN_TPL(kType, name, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) MSOPGEN_TPL(kNumber, name, 8, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) MSOPGEN_TPL(kNumber, name, 8, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) MSOPGEN_TPL(kNumber, name, 1, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) MSOPGEN_TPL(kListed, name, bits, __VA_ARGS__)

#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) MSOPGEN_TPL(kListed, name, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) MSOPGEN_TPL(kNumber, , 0, __VA_ARGS__)
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) MSOPGEN_TPL(kNumber, , 0, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(type) MSOPGEN_TPL(kTilingStruct, type, 0, 0)

#define ASCENDC_TPL_ARGS_DECL(op_type, ...) \
  static ::AscendC::standin::Template& g_tiling_template = ::AscendC::standin::Declare(#op_type, {__VA_ARGS__})
#define ASCENDC_TPL_ARGS_SEL(...) ::AscendC::standin::Parameters{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) \
  static const bool g_tiling_selected __attribute__((unused)) = g_tiling_template.Select({__VA_ARGS__})

#define GET_TPL_TILING_KEY(...) g_tiling_template.Encode(::AscendC::standin::Numbers(__VA_ARGS__))
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#endif

#endif  // MSOPGEN_STANDIN_TILING_TEMPLATE_ARGUMENT_H_
