// Calls that compile, and stop the kernel with their name when they run. docs/emulated-api.md lists them.
// NAMESPACED(name) is in AscendC; INTRINSIC(name) is global.
NAMESPACED(MmadWithSparse) NAMESPACED(LoadDataWithSparse) NAMESPACED(LoadDataUnzip) NAMESPACED(Conv2D) NAMESPACED(Gemm)
NAMESPACED(SetFixPipeClipRelu) NAMESPACED(SetFixPipeAddr) NAMESPACED(BilinearInterpolation) NAMESPACED(VectorPadding)
NAMESPACED(GetBroadcastTilingInfo) NAMESPACED(GetProgramCounter)
NAMESPACED(SetStoreAtomicConfig) NAMESPACED(GetStoreAtomicConfig) NAMESPACED(SetCtrlSpr) NAMESPACED(GetCtrlSpr)
NAMESPACED(CheckLocalMemoryIA)

INTRINSIC(copy_gm_to_cbuf) INTRINSIC(load_cbuf_to_ca) INTRINSIC(load_cbuf_to_cb) INTRINSIC(mad)
INTRINSIC(set_ffts_base_addr) INTRINSIC(set_ctrl)
INTRINSIC(get_ctrl) INTRINSIC(set_deqscale) INTRINSIC(get_acc_val) INTRINSIC(get_max_min_cnt)
INTRINSIC(set_atomic_add) INTRINSIC(set_atomic_f32) INTRINSIC(set_atomic_f16) INTRINSIC(set_va_reg_sb)
INTRINSIC(vreduce) INTRINSIC(vtranspose) INTRINSIC(v4dtrans) INTRINSIC(vbitsort)
INTRINSIC(vmrgsort4) INTRINSIC(scatter_vnchwconv_b16) INTRINSIC(scatter_vnchwconv_b32)
