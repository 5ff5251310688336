// Runs a formula. Its header states the passes, each as a function of one element, and Run() loops over them.
#ifndef MSOPGEN_FORMULA_PROGRAM_H_
#define MSOPGEN_FORMULA_PROGRAM_H_

#include <functional>

#include "formula_reductions.h"

namespace msopgen {
namespace formula {

template <typename T>
using Values = std::shared_ptr<Source<T>>;

// An output may be the memory of an input, but no element reads what another writes.
template <typename Body, typename... Items>
__attribute__((flatten, noinline)) void Loop(const Body body, int64_t count, Items*... items) {
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (int64_t i = 0; i < count; ++i) body(items[i]...);
}

class Program {
 public:
  explicit Program(const Block& block) : block_(block) {}

  // An absent input is a scalar.
  template <typename T>
  Values<T> Input(const char* name, const Tensor& tensor) {
    static const T nothing = T();
    const size_t operand = schedule_.Input(name, tensor.view.shape());
    if (!tensor) return std::make_shared<Source<T>>(operand, &nothing, Converter<T>());
    return std::make_shared<Source<T>>(operand, tensor.data, ConverterFor<T>(tensor.view.dtype()));
  }

  template <typename T>
  std::shared_ptr<Sink<T>> Output(const char* name, const Tensor& tensor) {
    return std::make_shared<Sink<T>>(name, tensor);
  }

  template <typename T>
  T Fit(const char* name, int64_t value) { return schedule_.Fit<T>(name, value); }

  void Fail(const std::string& problem) { schedule_.Fail(problem); }

  // `term` is given one element of each operand.
  template <typename Op, typename Term, typename... Operands>
  Values<typename Op::Value> Reduce(const char* name, const Dims& axes, bool keep_dims, Term term,
                                    const Values<Operands>&... operands) {
    using T = typename Op::Value;
    const size_t result = schedule_.Reduce(name, List(operands...).first, axes, keep_dims, Op::kMayBeEmpty);
    Check();
    const auto totals = std::make_shared<Totals<Op>>(schedule_.passes.back());
    const Work work = WorkOf([term](T& out, Operands... items) { out = term(items...); }, totals, operands...);
    stages_.push_back([totals, work](const Pass& pass, Range rows, Block) {
      const int64_t stride = pass.axes[0].strides.back();
      const Range results = stride == 0 ? Range{0, pass.results} : Range{rows.first * stride, rows.last * stride};
      totals->Start(results.first, results.last);
      EachTile(pass, rows, Block{0, 1}, work);
      totals->Finish(results.first, results.last);
    });
    return std::make_shared<Source<T>>(result, totals->results(), Converter<T>());
  }

  // `body` is given one element of each operand, and a reference to one of each output.
  template <typename Body, typename... Ports>
  void Map(Body body, const Ports&... ports) {
    const auto listed = List(ports...);
    schedule_.Map(listed.first, listed.second);
    const Work work = WorkOf(body, ports...);
    stages_.push_back([work](const Pass& pass, Range rows, Block block) { EachTile(pass, rows, block, work); });
  }

  Status Run() {
    Check();
    if (!schedule_.Reduces()) {
      RunBatches(0, 1, 1, block_);
      return Ok();
    }
    // Blocks cannot wait for one another, so each takes whole batches: a few at a time, which then stay in the cache.
    const int64_t batches = schedule_.Batches();
    const Pass& first = schedule_.passes[0];
    const int64_t step = std::max<int64_t>(8 * kTileLength / std::max<int64_t>(first.results / batches * first.terms, 1), 1);
    const Range own = block_.Share(batches);
    for (int64_t batch = own.first; batch < own.last; batch += step) {
      RunBatches(batch, std::min(batch + step, own.last), batches, Block{0, 1});
    }
    return Ok();
  }

 private:
  using Work = std::function<void(const Tile&)>;

  template <typename... Ports>
  static std::pair<std::vector<size_t>, std::vector<Operand>> List(const Ports&... ports) {
    std::pair<std::vector<size_t>, std::vector<Operand>> listed;
    (void)std::initializer_list<int>{(ports->List(&listed.first, &listed.second), 0)...};
    return listed;
  }

  template <typename Body, typename... Ports>
  static Work WorkOf(Body body, const Ports&... ports) {
    return [=](const Tile& tile) {
      Loop(body, tile.count(), ports->Open(tile)...);
      (void)std::initializer_list<int>{(ports->Close(tile), 0)...};
    };
  }

  // This block's share of the tiles that cover `rows` of the first axis.
  static void EachTile(const Pass& pass, Range rows, Block block, const Work& work) {
    Tile tile = {&pass, pass.CutFor(kTileLength), 0, Dims()};
    const auto range = [&](size_t axis) { return axis == 0 ? rows : Range{0, pass.axes[axis].size}; };
    const auto step = [&](size_t axis) { return axis == tile.cut.axis ? tile.cut.chunk : 1; };
    const auto steps = [&](size_t axis) { return CeilDiv(range(axis).last - range(axis).first, step(axis)); };
    int64_t tiles = 1;
    for (size_t axis = 0; axis <= tile.cut.axis; ++axis) tiles *= steps(axis);
    for (int64_t number : block.Share(tiles)) {
      tile.offsets.assign(pass.operands.size() + 1, 0);
      for (size_t axis = tile.cut.axis + 1; axis-- > 0; number /= steps(axis)) {
        const int64_t index = range(axis).first + number % steps(axis) * step(axis);
        if (axis == tile.cut.axis) tile.rows = std::min(tile.cut.chunk, range(axis).last - index);
        for (size_t i = 0; i < tile.offsets.size(); ++i) tile.offsets[i] += index * pass.axes[axis].strides[i];
      }
      work(tile);
    }
  }

  void RunBatches(int64_t first, int64_t last, int64_t batches, Block block) const {
    for (size_t i = 0; i < stages_.size(); ++i) {
      const int64_t rows = schedule_.passes[i].axes[0].size / batches;
      stages_[i](schedule_.passes[i], Range{first * rows, last * rows}, block);
    }
  }

  void Check() const {
    if (!schedule_.error.empty()) msopgen::detail::Raise(Invalid(schedule_.error));
  }

  Block block_;
  Schedule schedule_;
  std::vector<std::function<void(const Pass&, Range, Block)>> stages_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PROGRAM_H_
