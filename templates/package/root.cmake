# The libraries that run on this machine, inside CANN's graph compiler. build.sh builds them and cpukernel/ apart,
# since the two need different compilers.
cmake_minimum_required(VERSION 3.5...3.25)
project(custom_ops CXX)
include(cmake/kept.cmake)
include(cmake/search.cmake)
include(cmake/flags.cmake)

set(include_candidates "${ASCEND_TOOLKIT}/include" "${ASCEND_TOOLKIT}/compiler/include" "${ASCEND_TOOLKIT}/atc/include")
if(ASCEND_TENSOR_COMPILER_INCLUDE)
  set(include_candidates "${ASCEND_TENSOR_COMPILER_INCLUDE}")
endif()
require(graph_include graph/operator_reg.h ${include_candidates})
require(graph_lib libgraph.so "${graph_include}/../lib64" "${ASCEND_TOOLKIT}/lib64")

# A library from every source in a folder, if there is any. The folder stays off the include path, where the header
# of an operator named Time or Math would hide the C library's.
function(add_host_library name folder destination)
  list_sources(sources ${folder})
  if(NOT sources)
    return()
  endif()
  add_library(${name} SHARED ${sources})
  target_include_directories(${name} SYSTEM PRIVATE "${graph_include}")
  target_compile_definitions(${name} PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
  # Hidden, so that an operator named like a built-in one keeps its own class.
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${name} PRIVATE "${graph_lib}/libgraph.so")
  if(folder MATCHES "^framework/")
    target_compile_definitions(${name} PRIVATE google=ascend_private)
    if(EXISTS "${graph_lib}/libregister.so")
      target_link_libraries(${name} PRIVATE "${graph_lib}/libregister.so")
    endif()
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION ${destination})
endfunction()

add_host_library(cust_op_proto op_proto op_proto)
add_host_library(cust_tf_parsers framework/tf_plugin framework/tensorflow)
add_host_library(cust_onnx_parsers framework/onnx_plugin framework/onnx)
add_host_library(cust_caffe_parsers framework/caffe_plugin framework/caffe)
