file(GLOB host_sources CONFIGURE_DEPENDS *.cpp *.cc)
if(COMMAND leave_out_kept)
  leave_out_kept(host_sources)
endif()
if(NOT package_name)
  set(package_name ${vendor_name})
endif()

# Evaluates each OpDef, and generates the prototypes, the aclnn API and the operator information from them.
npu_op_code_gen(SRC ${host_sources} PACKAGE ${package_name} OUT_DIR "${ASCEND_AUTOGEN_PATH}" JOIN_OP_DEF True)

file(GLOB aclnn_sources "${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp")
file(GLOB proto_sources "${ASCEND_AUTOGEN_PATH}/op_proto.cc" "${ASCEND_AUTOGEN_PATH}/group_op_proto/*.cc")
file(GLOB fallback_sources "${ASCEND_AUTOGEN_PATH}/fallback_*.cpp")

# The generator gives an empty default list the length 1, so a caller who passes null would get a stray item.
foreach(source IN LISTS aclnn_sources)
  file(READ "${source}" code)
  string(REGEX REPLACE "Def\\[\\] = {};([^=]*Len = )1;" "Def[1] = {};\\10;" code "${code}")
  file(WRITE "${source}" "${code}")
endforeach()

npu_op_library(cust_op_proto GRAPH ${host_sources} ${proto_sources})
npu_op_library(cust_optiling TILING ${host_sources} ${fallback_sources})
set(libraries cust_op_proto cust_optiling)
if(aclnn_sources)
  npu_op_library(cust_opapi ACLNN ${aclnn_sources})
  list(APPEND libraries cust_opapi)
endif()
npu_op_package_add(${package_name} LIBRARY ${libraries})
