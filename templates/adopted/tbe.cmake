# Turns the .ini files of each chip into CANN's JSON. The converter and the folders come from cmake/config.cmake.
set(commands "")
macro(convert core prefix destination)
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}/op_info_cfg/${core}")
  file(GLOB chips RELATIVE "${folder}" "${folder}/*")
  foreach(chip IN LISTS chips)
    file(GLOB ini_files "${folder}/${chip}/*.ini")
    if(ini_files)
      list(APPEND commands
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${destination}/${chip}"
        COMMAND python3 "${INI_2_JSON_PY}" ${ini_files} "${destination}/${chip}/${prefix}-${chip}-ops-info.json")
    endif()
  endforeach()
endmacro()

convert(ai_core aic "${AIC_OP_INFO_CFG_OUT_DIR}")
convert(vector_core aiv "${AIV_OP_INFO_CFG_OUT_DIR}")
add_custom_target(config_json ALL ${commands} VERBATIM)
