set(TILING_INCLUDE ${ASCEND_DIR}/include ${OPS_DIR} ${OPS_DIR}/common/inc)
function(add_modules_sources)
  target_include_directories(${NAME}_tiling_obj PRIVATE ${TILING_INCLUDE})
endfunction()
