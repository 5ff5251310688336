project(ops_sample)
set(OPS_DIR ${CMAKE_CURRENT_SOURCE_DIR})
set(ASCEND_COMPUTE_UNIT "ascend910b" CACHE STRING "")
include(cmake/functions.cmake)
