if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/tf_plugin")
  add_subdirectory(tf_plugin)
endif()
