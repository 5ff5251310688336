// How the tiling function of a formula lays out its plan for the kernel: a head, the formula's scalars, and the passes.
#ifndef MSOPGEN_FORMULA_PLAN_H_
#define MSOPGEN_FORMULA_PLAN_H_

namespace msopgen {
namespace formula {

const int kMaxAxes = 8;
const int kMaxPorts = 24;  // of one pass
const int kNone = -1;

enum Head {
  kCores,
  kBatches,     // shared out among the cores for all passes at once; with 0, each pass shares out its own tiles
  kCapacity,    // elements in the longest tile
  kInBytes,     // for one element in the input queue
  kOutBytes,    // and in the output queue
  kWorkTensors,
  kScratchTensors,
  kKeptTensors,  // those that last for a pass: tables of offsets, and a reduction's totals
  kHeadWords,
};

// A reduction has two of these: the second combines the parts of the first.
enum PassHead {
  kRank,
  kCutAxis,  // a tile has one index of each axis before it, up to kChunk of it, and all of those after it
  kChunk,
  kParts,         // into which the terms of each result are divided among the cores
  kDivisor,       // of a mean, as the bits of a float
  kResultAxes,    // a bit for each axis that is not reduced
  kResultOffset,  // of a reduction, in the workspace
  kResultTable,   // the kept tensor that brings the reduced axes of a tile to the front, or kNone
  kOperands,
  kSizes,
  kPassWords = kSizes + kMaxAxes,
};

// After a pass's head, for each operand and then each output.
enum PortWord {
  kAxes,   // a bit for each axis along which it is not broadcast, or kNone if it is absent
  kTable,  // the kept tensor that broadcasts a tile of it, or kNone
  kPortWords,
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PLAN_H_
