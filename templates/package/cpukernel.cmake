# The AI CPU kernels, which run on the device's Arm cores. build.sh builds this folder as a project of its own.
cmake_minimum_required(VERSION 3.5...3.25)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
include(../cmake/kept.cmake)
include(../cmake/search.cmake)
include(../cmake/aicpu.cmake)
project(aicpu_kernels CXX)
include(../cmake/flags.cmake)
# At -O2 GCC vectorises few loops. None of these changes a result.
set(CMAKE_CXX_FLAGS_RELEASE "-O3 -fno-math-errno -fno-trapping-math --param=max-unswitch-insns=300 -DNDEBUG")

list_sources(sources impl)
if(NOT sources)
  message(FATAL_ERROR "There is no kernel in ${CMAKE_CURRENT_SOURCE_DIR}/impl.")
endif()
add_aicpu_library(${AICPU_KERNEL_TARGET} ${sources})
install(TARGETS ${AICPU_KERNEL_TARGET} LIBRARY DESTINATION op_impl/cpu/aicpu_kernel/impl)
