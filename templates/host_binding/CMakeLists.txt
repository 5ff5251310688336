# The project's AI CPU kernels for an ordinary machine. A binding links the objects of `msopgen_kernels`;
# any other program can load libmsopgen_kernels.so and call the C interface in runtime/msopgen_host.h.
cmake_minimum_required(VERSION 3.14)
project(msopgen_kernels CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
find_package(Threads REQUIRED)

get_filename_component(impl "${CMAKE_CURRENT_SOURCE_DIR}/../../cpukernel/impl" ABSOLUTE)
# Brackets in the project's path would otherwise be read as a pattern.
string(REGEX REPLACE "([][*?])" "[\\1]" impl_pattern "${impl}")
string(REGEX REPLACE "([][*?])" "[\\1]" here_pattern "${CMAKE_CURRENT_SOURCE_DIR}")
file(GLOB kernels CONFIGURE_DEPENDS "${impl_pattern}/[!.]*.cc" "${impl_pattern}/[!.]*.cpp")
file(GLOB signatures CONFIGURE_DEPENDS "${here_pattern}/*_signature.cc")
include(../../cmake/kept.cmake OPTIONAL)
if(COMMAND leave_out_kept)
  leave_out_kept(kernels)
  leave_out_kept(signatures)
endif()

add_library(msopgen_kernels OBJECT runtime/runtime.cc ${signatures} ${kernels})
target_include_directories(msopgen_kernels PUBLIC runtime PRIVATE runtime/include "${impl}")
# Plain char is unsigned on the device's Arm core.
target_compile_options(msopgen_kernels PRIVATE -funsigned-char)
target_link_libraries(msopgen_kernels PUBLIC Threads::Threads)
set_target_properties(msopgen_kernels PROPERTIES
  CXX_STANDARD 11 CXX_EXTENSIONS OFF CXX_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)

add_library(msopgen_kernels_shared SHARED)
target_link_libraries(msopgen_kernels_shared PRIVATE msopgen_kernels)
target_link_options(msopgen_kernels_shared PRIVATE -Wl,-Bsymbolic)
set_target_properties(msopgen_kernels_shared PROPERTIES OUTPUT_NAME msopgen_kernels)
