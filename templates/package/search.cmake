# Sets `result` to the first of the remaining arguments that is a folder holding `file`, or else to "".
function(first_with result file)
  foreach(folder IN LISTS ARGN)
    if(EXISTS "${folder}/${file}")
      set(${result} "${folder}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} "" PARENT_SCOPE)
endfunction()

# The same, but finding nothing stops the build.
function(require result file)
  first_with(found "${file}" ${ARGN})
  if(NOT found)
    string(REPLACE ";" "\n  " folders "${ARGN}")
    message(FATAL_ERROR "The CANN toolkit lacks ${file}. It is in none of:\n  ${folders}\n"
                        "Is this the full toolkit, and not only its runtime?")
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Sets `result` to the C++ sources in `folder`. Both are relative to the current CMakeLists.txt.
function(list_sources result folder)
  string(REGEX REPLACE "([][*?])" "[\\1]" literal "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  file(GLOB found RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" "${literal}/[!.]*.cc" "${literal}/[!.]*.cpp")
  list(SORT found)
  leave_out_kept(found)
  set(${result} ${found} PARENT_SCOPE)
endfunction()
