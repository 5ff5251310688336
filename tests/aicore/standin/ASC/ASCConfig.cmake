# A stand-in for the toolkit's ASC package. It insists on the same arguments and order of calls, compiles the host
# libraries against stand-in headers, and writes the calls into the package in place of its content.
set(ASCEND_AUTOGEN_PATH "${CMAKE_BINARY_DIR}/autogen")
if(NOT EXISTS "$ENV{ASCEND_HOME_PATH}")
  message(FATAL_ERROR "ASCEND_HOME_PATH is not set")
endif()

function(record)
  string(JOIN " " line ${ARGN})
  file(APPEND "${CMAKE_BINARY_DIR}/calls.txt" "${line}\n")
endfunction()

function(need what)
  if(NOT (${ARGN}))
    message(FATAL_ERROR "ASC: ${what}")
  endif()
endfunction()

function(npu_op_package name)
  cmake_parse_arguments(ARG "" TYPE CONFIG ${ARGN})
  need("bad package" ARG_TYPE STREQUAL RUN AND NOT ARG_UNPARSED_ARGUMENTS)
  record(package ${name} ${ASCEND_COMPUTE_UNIT})
  add_custom_target(binary)
  add_custom_target(package_${name})
  file(WRITE "${CMAKE_BINARY_DIR}/pack.cmake"
       "configure_file(\"${CMAKE_BINARY_DIR}/calls.txt\" \"${CMAKE_BINARY_DIR}/custom_opp_standin.run\" COPYONLY)")
  set(CPACK_GENERATOR External)
  set(CPACK_EXTERNAL_PACKAGE_SCRIPT "${CMAKE_BINARY_DIR}/pack.cmake")
  include(CPack)
endfunction()

function(npu_op_code_gen)
  cmake_parse_arguments(ARG "" "PACKAGE;OUT_DIR;JOIN_OP_DEF" SRC ${ARGN})
  need("bad code generation" ARG_SRC AND TARGET package_${ARG_PACKAGE} AND ARG_OUT_DIR AND NOT ARG_UNPARSED_ARGUMENTS)
  file(WRITE "${ARG_OUT_DIR}/op_proto.cc" "")
  file(WRITE "${ARG_OUT_DIR}/aclnn_standin.cpp" [[
#include <cstdio>
// As CANN's generator writes the defaults [] and [7].
int main() {
  static long axesOptionalDef[] = {};
  static size_t axesOptionalLen = 1;
  static long padsOptionalDef[] = {7};
  static size_t padsOptionalLen = 1;
  std::printf("%zu %zu", axesOptionalLen, padsOptionalLen);
  return (void)axesOptionalDef, (void)padsOptionalDef, 0;
}
]])
  add_custom_target(generated_code)
endfunction()

function(npu_op_library name kind)
  need("bad library" kind MATCHES "^(ACLNN|GRAPH|TILING|TF_PLUGIN|ONNX_PLUGIN)$" AND ARGC GREATER 2)
  set(names)
  foreach(source IN LISTS ARGN)
    get_filename_component(file "${source}" NAME)
    list(APPEND names ${file})
  endforeach()
  record(${kind} ${names})
  # Compiling every library would only repeat other tests.
  if(kind STREQUAL "TILING")
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PRIVATE $ENV{STANDIN_INCLUDES})
  else()
    add_custom_target(${name} SOURCES ${ARGN})
  endif()
endfunction()

function(npu_op_kernel_options name op_type)
  need("options before code generation" TARGET generated_code)
  record(options ${op_type} ${ARGN})
endfunction()

function(npu_op_kernel_sources name)
  cmake_parse_arguments(ARG "" KERNEL_DIR "" ${ARGN})
  need("bad kernel sources" TARGET generated_code AND ARG_KERNEL_DIR AND NOT ARG_UNPARSED_ARGUMENTS)
endfunction()

function(npu_op_kernel_library name)
  cmake_parse_arguments(ARG "" "SRC_BASE;TILING_LIBRARY" "" ${ARGN})
  need("bad kernel library" IS_DIRECTORY "${ARG_SRC_BASE}" AND TARGET ${ARG_TILING_LIBRARY})
  add_custom_target(${name})
  add_dependencies(binary ${ARG_TILING_LIBRARY})
endfunction()

function(npu_op_package_add name)
  cmake_parse_arguments(ARG "" "" LIBRARY ${ARGN})
  foreach(library IN LISTS ARG_LIBRARY)
    need("no package ${name} or library ${library}" TARGET package_${name} AND TARGET ${library})
    record(add ${library})
  endforeach()
endfunction()
