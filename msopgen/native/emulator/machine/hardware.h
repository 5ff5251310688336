// The parts of a core, as tables: its pipes, its memories, and the positions by which kernels name both.
#ifndef MSOPGEN_EMULATOR_HARDWARE_H_
#define MSOPGEN_EMULATOR_HARDWARE_H_

#include "../api/emulated/core.h"
#include "../messages.h"

namespace AscendC::emu {

using msopgen::emulator::CoreKind;
using msopgen::emulator::Device;

enum Pipe : uint8_t { kScalarPipe, kVectorPipe, kMatrixPipe, kFeedPipe, kInPipe, kOutPipe, kFixPipe, kPipes };

struct PipeRow {
  // What keeps two of the pipe's own instructions in order, other than a barrier.
  enum Order : uint8_t { kHardware, kAutoSync, kNothing };
  const char* name;
  pipe_t on_device;
  Order order;
};
inline constexpr PipeRow kPipeTable[kPipes] = {
    {"S", PIPE_S, PipeRow::kHardware},      {"V", PIPE_V, PipeRow::kAutoSync},
    {"M", PIPE_M, PipeRow::kHardware},      {"MTE1", PIPE_MTE1, PipeRow::kNothing},
    {"MTE2", PIPE_MTE2, PipeRow::kNothing}, {"MTE3", PIPE_MTE3, PipeRow::kNothing},
    {"FIX", PIPE_FIX, PipeRow::kNothing},
};

// kPipes for PIPE_ALL.
constexpr Pipe PipeOf(int on_device) {
  int pipe = 0;
  while (pipe < kPipes && kPipeTable[pipe].on_device != on_device) ++pipe;
  return static_cast<Pipe>(pipe);
}

using Space = Hardware;
constexpr int kSpaces = static_cast<int>(Space::MAX);

struct SpaceRow {
  const char* name;
  CoreKind owner;
  int64_t Device::*varying_bytes;  // null if every chip has `bytes`
  uint32_t bytes;
};
inline constexpr SpaceRow kSpaceTable[kSpaces] = {
    {"global memory", CoreKind::kVector, nullptr, 0},
    {"Unified Buffer", CoreKind::kVector, &Device::unified_buffer, 0},
    {"L1 Buffer", CoreKind::kCube, &Device::l1, 0},
    {"L0A Buffer", CoreKind::kCube, nullptr, 64 << 10},
    {"L0B Buffer", CoreKind::kCube, nullptr, 64 << 10},
    {"L0C Buffer", CoreKind::kCube, &Device::l0_c, 0},
    {"bias table", CoreKind::kCube, nullptr, 1 << 10},
    {"Fixpipe Buffer", CoreKind::kCube, nullptr, 2 << 10},
};
constexpr const SpaceRow& RowOf(Space space) { return kSpaceTable[static_cast<int>(space)]; }

// The pipe that fills a queue's tensors at a position, and the one that takes them. kPipes where the manual names none.
struct PositionRow {
  TPosition position;
  Space space;
  Pipe producer, consumer;
};
inline constexpr PositionRow kPositionTable[] = {
    {TPosition::VECIN, Space::UB, kInPipe, kVectorPipe},
    {TPosition::VECOUT, Space::UB, kVectorPipe, kOutPipe},
    {TPosition::VECCALC, Space::UB, kPipes, kPipes},
    {TPosition::A1, Space::L1, kInPipe, kFeedPipe},
    {TPosition::B1, Space::L1, kInPipe, kFeedPipe},
    {TPosition::C1, Space::L1, kInPipe, kFeedPipe},
    {TPosition::TSCM, Space::L1, kInPipe, kFeedPipe},
    {TPosition::A2, Space::L0A, kFeedPipe, kMatrixPipe},
    {TPosition::B2, Space::L0B, kFeedPipe, kMatrixPipe},
    {TPosition::C2, Space::BIAS, kFeedPipe, kMatrixPipe},
    {TPosition::CO1, Space::L0C, kMatrixPipe, kFixPipe},
    {TPosition::C2PIPE2GM, Space::FIXBUF, kFixPipe, kFixPipe},
};

// Null for a position that is in no local memory here.
constexpr const PositionRow* RowOf(TPosition position) {
  for (const PositionRow& row : kPositionTable) {
    if (row.position == position) return &row;
  }
  return nullptr;
}

}  // namespace AscendC::emu

#endif
