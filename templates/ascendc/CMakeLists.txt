cmake_minimum_required(VERSION 3.16)
project(opp LANGUAGES C CXX)
include(op_host/kept.cmake OPTIONAL)

# The ASC package comes with the toolkit, and defines the npu_op_* functions.
foreach(folder "" lib64/cmake compiler/tikcpp/ascendc_kernel_cmake)
  list(APPEND CMAKE_PREFIX_PATH "${ASCEND_CANN_PACKAGE_PATH}/${folder}")
endforeach()
find_package(ASC REQUIRED)

set(package_name ${vendor_name})
npu_op_package(${package_name} TYPE RUN CONFIG INSTALL_PATH "${CMAKE_INSTALL_PREFIX}")

# op_host comes before op_kernel, which needs the code that it generates.
foreach(folder framework op_host op_kernel)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
