set(UNITS ascend910b ascend950)
add_modules_sources(OPTYPE scale COMPUTE_UNIT ${UNITS} TILING_DIR arch22 arch35 DEPENDENCIES tools)
add_kernel_sources(COMPUTE_UNITS ascend950 OPTIONS -DSHIFT=1)
