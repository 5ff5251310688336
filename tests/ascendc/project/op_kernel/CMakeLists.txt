if("${CMAKE_BUILD_TYPE}x" STREQUAL "Debugx")
  add_ops_compile_options(ALL OPTIONS -DFROM_CMAKE=0)
endif()
add_ops_compile_options(Probe OPTIONS -DFROM_CMAKE=42 --cce-auto-sync=on)
