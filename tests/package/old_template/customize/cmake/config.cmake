if(NOT DEFINED ASCEND_COMPUTE_UNIT)
  set(ASCEND_COMPUTE_UNIT ascend000;ascend001 CACHE STRING "")
endif()
set(ASCEND_FRAMEWORK_TYPE plugin)
add_library(intf_pub INTERFACE)
add_library(graph INTERFACE)

function(opbuild)
  if(NOT EXISTS "${ASCEND_CANN_PACKAGE_PATH}/tools")
    message(FATAL_ERROR "no toolkit")
  endif()
  execute_process(COMMAND "${CMAKE_SOURCE_DIR}/cmake/util/describe.py" ${vendor_name} "${ASCEND_COMPUTE_UNIT}"
                          ${ASCEND_FRAMEWORK_TYPE} ${ARGN} OUTPUT_FILE "${CMAKE_BINARY_DIR}/custom_opp_old.run")
endfunction()
