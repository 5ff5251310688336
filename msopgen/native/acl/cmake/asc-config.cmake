# find_package(ASC), after which a project may name the language ASC.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit.cmake")
