// The compiler's intrinsics. x and y have 128 floats, and out has as many. p[0] chooses what to do.
#include "common.h"

KERNEL(intrinsics) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 4096);
  float *a = reinterpret_cast<float*>(buffer.Get<float>().GetPhyAddr()), *b = a + 128, *c = a + 256, *spare = a + 384;
  auto* bits = reinterpret_cast<uint8_t*>(spare);
  copy_gm_to_ubuf(a, x, 0, 1, 16, 0, 0);
  copy_gm_to_ubuf_align_b32(b, y, 0, 1, 512, 0, 0, 0, 0);
  set_vector_mask(0, FULL_MASK);
  vector_dup(c, 7, 2, 1, 0, 8, 0);
  pipe_barrier(PIPE_ALL);
  switch (p[0]) {
    case 0: vsub(c, a, b, 2, 1, 1, 1, 8, 8, 0); break;
    case 1: vmuls(c, a, 3, 1, 1, 2, 8, 8); break;
    case 2: set_vector_mask(0, sbitset0(sbitset1(1, 5), 0)), vabs(c, a, 2, 1, 1, 8, 8); break;
    case 3: vcadd(c, a, 2, 3, 1, 8, false); break;
    case 4: vcmax(c, a, 2, 1, 1, 8, ONLY_VALUE); break;
    case 5: vcgmin(c, a, 2, 1, 1, 8); break;
    case 6: vbrcb(reinterpret_cast<uint32_t*>(c), reinterpret_cast<uint32_t*>(a), 1, 8, 2); break;
    case 7:
      vconv_f322s32f(reinterpret_cast<int32_t*>(spare), a, 2, 1, 1, 8, 8);
      vconv_s322f32(c, reinterpret_cast<int32_t*>(spare), 2, 1, 1, 8, 8);
      break;
    case 8:
      vcmp_lt(a, b, 1, 1, 1, 1, 8, 8, 8);
      vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8, 0);
      break;
    case 9:
      vcmpvs_gt(bits, a, 0, 2, 1, 1, 8, 8);
      set_cmpmask(bits);
      vsel(c, a, b, 1, 1, 1, 1, 8, 8, 8);
      break;
    case 10: copy_ubuf_to_ubuf(c, a, 0, 2, 1, 3, 1); break;
    case 11: set_mov_pad_val(0x40000000), copy_gm_to_ubuf_align_b32(c, x, 0, 1, 20, 1, 2, 0, 0); break;
    case 12:
      for (int i = 0; i < 64; ++i) reinterpret_cast<uint32_t*>(spare)[i] = 4 * (127 - 2 * i);
      vgather(reinterpret_cast<uint32_t*>(c), reinterpret_cast<uint32_t*>(spare), uint32_t(uint64_t(b)), 8, 1);
      break;
    case 13:
      set_mask_count(), set_vector_mask(0, 20);
      vreducev2(reinterpret_cast<uint32_t*>(c), reinterpret_cast<uint32_t*>(a), nullptr, 1, 1, 2, 8, 0);
      set_mask_norm();
      break;
    case 14: copy_gm_to_ubuf(c, reinterpret_cast<uint8_t**>(get_para_base())[1], 0, 1, 1, 0, 0); break;
    case 15: vadd(a + 1000, a, b, 1, 1, 1, 1, 8, 8, 8); break;
  }
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(out, c, 0, 1, 8, 0, 0);
  copy_ubuf_to_gm_align_b32(out + 256, c + 64, 0, 1, 256, 0, 0, 0, 0);
}

// As Huawei's kernels do, it cuts its tensors from one buffer of the whole memory.
KERNEL(select_in_whole_memory) {
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, TOTAL_UB_SIZE);
  const auto a = buffer.Get<float>();
  Duplicate(a, 1.0f, 64);
  Select(a[64], a.ReinterpretCast<uint8_t>(), a, 2.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
}
