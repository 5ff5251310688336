file(GLOB host_sources CONFIGURE_DEPENDS *.cpp *.cc)
leave_out_kept(host_sources)

# Evaluates each OpDef, and generates the prototypes, the aclnn API and the operator information from them.
npu_op_code_gen(SRC ${host_sources} PACKAGE ${package_name} OUT_DIR "${ASCEND_AUTOGEN_PATH}" JOIN_OP_DEF True)

file(GLOB aclnn_sources "${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp")
file(GLOB proto_sources "${ASCEND_AUTOGEN_PATH}/op_proto.cc" "${ASCEND_AUTOGEN_PATH}/group_op_proto/*.cc")
file(GLOB fallback_sources "${ASCEND_AUTOGEN_PATH}/fallback_*.cpp")

npu_op_library(cust_op_proto GRAPH ${host_sources} ${proto_sources})
npu_op_library(cust_optiling TILING ${host_sources} ${fallback_sources})
set(libraries cust_op_proto cust_optiling)
if(aclnn_sources)
  npu_op_library(cust_opapi ACLNN ${aclnn_sources})
  list(APPEND libraries cust_opapi)
endif()
npu_op_package_add(${package_name} LIBRARY ${libraries})
