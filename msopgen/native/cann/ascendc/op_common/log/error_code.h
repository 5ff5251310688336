// A stand-in for CANN's header of this name, for machines with no toolkit.
#ifndef MSOPGEN_STANDIN_LOG_ERROR_CODE_H_
#define MSOPGEN_STANDIN_LOG_ERROR_CODE_H_

namespace Ops::Base {

enum ViewErrorCode {
  INVALID_INFER_SHAPE = 14001, INVALID_INPUT_SHAPE = 35000, INVALID_ATTR_VALUE, INVALID_ATTR_SIZE, OTHER_ERROR,
  CUBE_INNER_ERROR = 69999, VECTOR_INNER_ERROR = 89999,
};

}  // namespace Ops::Base

#endif  // MSOPGEN_STANDIN_LOG_ERROR_CODE_H_
