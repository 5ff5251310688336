# The toolkit's older way to build kernels: include this file, and call ascendc_library.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
include(GNUInstallDirs)
enable_language(ASC)
