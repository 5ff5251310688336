# The target's name and folder, and ASCEND_INC, come from cmake/config.cmake.
aux_source_directory(. sources)
add_library(${OP_PROTO_TARGET} SHARED ${sources})
set_target_properties(${OP_PROTO_TARGET} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${OP_PROTO_TARGET_OUT_DIR}")
target_link_libraries(${OP_PROTO_TARGET} "${ASCEND_INC}/../lib64/libgraph.so")
