# What each of the stand-in packages needs. `msopgen run` has set ASCEND_HOME_PATH.
include_guard(DIRECTORY)
if(NOT DEFINED ENV{MSOPGEN_SESSION})
  message(FATAL_ERROR "This build uses msopgen's emulator: start it with `msopgen run -- COMMAND`.")
endif()
set(MSOPGEN_TOOLKIT "$ENV{ASCEND_HOME_PATH}" CACHE INTERNAL "")
set(MSOPGEN_DRIVER "${MSOPGEN_TOOLKIT}/bin/bisheng" CACHE INTERNAL "")
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

if(NOT TARGET host_intf_pub)
  add_library(host_intf_pub INTERFACE IMPORTED GLOBAL)
  set_target_properties(host_intf_pub PROPERTIES
    INTERFACE_COMPILE_DEFINITIONS _GLIBCXX_USE_CXX11_ABI=0
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_LINK_LIBRARIES ascendcl)
endif()

function(ascendc_library target type)
  include(GNUInstallDirs)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE ASC)
  add_library(${target} ${type} ${ARGN})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON LINKER_LANGUAGE ASC)
  set(chip "$<$<BOOL:${SOC_VERSION}>:--npu-soc=${SOC_VERSION}>")
  target_compile_options(${target} PRIVATE --launch-stubs ${chip})
  target_link_libraries(${target} PUBLIC ascendcl)

  set(headers "${CMAKE_BINARY_DIR}/include/${target}")
  set(sources "")
  foreach(source ${ARGN})
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND sources "${source}")
  endforeach()
  set(macros "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  add_custom_command(OUTPUT "${headers}/made"
    COMMAND "${MSOPGEN_DRIVER}" --launch-headers "${headers}" ${chip} "$<$<BOOL:${macros}>:-D$<JOIN:${macros},;-D>>"
            "-I$<JOIN:${folders},;-I>" "$<TARGET_PROPERTY:${target},MSOPGEN_OPTIONS>" ${sources}
    COMMAND "${CMAKE_COMMAND}" -E touch "${headers}/made"
    DEPENDS ${sources} COMMENT "Writing the aclrtlaunch headers of ${target}" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${target}_headers DEPENDS "${headers}/made")
  add_dependencies(${target} ${target}_headers)
  target_include_directories(${target} PUBLIC "${headers}")

  if(type MATCHES "SHARED|STATIC")
    install(TARGETS ${target} DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    install(DIRECTORY "${headers}" DESTINATION include FILES_MATCHING PATTERN "*.h")
  endif()
endfunction()

# A binary for aclrtBinaryLoadFromFile is a shared library here.
function(ascendc_fatbin_library target)
  ascendc_library(${target} MODULE ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX .o
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_INSTALL_PREFIX}/fatbin/${target}")
endfunction()

function(ascendc_compile_definitions target scope)
  target_compile_definitions(${target} ${scope} ${ARGN})
endfunction()

function(ascendc_compile_options target scope)
  target_compile_options(${target} ${scope} ${ARGN})
  set_property(TARGET ${target} APPEND PROPERTY MSOPGEN_OPTIONS ${ARGN})
endfunction()

function(ascendc_include_directories target scope)
  target_include_directories(${target} ${scope} ${ARGN})
endfunction()
