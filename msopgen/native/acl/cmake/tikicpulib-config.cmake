# find_package(tikicpulib), the CPU debugger. Its kernels are C++ sources, so the driver stands before that compiler.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
include(GNUInstallDirs)
set(CMAKE_CXX_COMPILER_LAUNCHER /bin/sh "${CMAKE_CURRENT_LIST_DIR}/launcher.sh" "${MSOPGEN_DRIVER}")

foreach(model 310B1 310B2 310B3 310B4 310P1 310P3 910B1 910B2 910B2C 910B3 910B4)
  list(APPEND msopgen_chips Ascend${model} ascend${model})
endforeach()
foreach(chip IN LISTS msopgen_chips SOC_VERSION)
  if(NOT TARGET tikicpulib::${chip})
    add_library(tikicpulib::${chip} INTERFACE IMPORTED GLOBAL)
    set_target_properties(tikicpulib::${chip} PROPERTIES
      INTERFACE_COMPILE_DEFINITIONS "ASCENDC_CPU_DEBUG;MSOPGEN_CHIP=${chip};_GLIBCXX_USE_CXX11_ABI=0"
      INTERFACE_LINK_LIBRARIES ascendcl)
  endif()
endforeach()
