#include "ascendc/host_api/tiling/template_argument.h"

ASCENDC_TPL_ARGS_DECL(Div, ASCENDC_TPL_DATATYPE_DECL(T, ASCENDC_TPL_INPUT(0)),
                      ASCENDC_TPL_UINT_DECL(BY, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 100),
                      ASCENDC_TPL_BOOL_DECL(NEGATE, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, ASCENDC_TPL_INPUT(0)),
                                     ASCENDC_TPL_UINT_SEL(BY, ASCENDC_TPL_UI_LIST, 2, 4, 100),
                                     ASCENDC_TPL_BOOL_SEL(NEGATE, 0, 1), ), );

namespace plain {
struct DivData {
  uint32_t count;
};
}  // namespace plain
