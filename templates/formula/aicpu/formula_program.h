// Runs a formula. Its header states the passes, each as a function of one element, and Run() loops over them.
#ifndef MSOPGEN_FORMULA_PROGRAM_H_
#define MSOPGEN_FORMULA_PROGRAM_H_

#include "formula_reductions.h"

namespace msopgen {
namespace formula {

class Stage {
 public:
  virtual ~Stage() {}
  virtual void Compute(const Tile& tile) const = 0;

  std::vector<Channel*> ports;
};

template <typename Body, typename... Items>
class Loop : public Stage {
 public:
  explicit Loop(const Body& body) : body_(body) {}

  void Compute(const Tile& tile) const override { Open<Items...>(tile, 0); }

 private:
  // Opens one port after another, gathering their elements as arguments.
  template <typename Next, typename... Rest, typename... Opened>
  void Open(const Tile& tile, size_t port, Opened*... items) const {
    Open<Rest...>(tile, port + 1, items..., static_cast<Next*>(ports[port]->Open(tile)));
  }

  template <int = 0>
  void Open(const Tile& tile, size_t, Items*... items) const { Each(body_, tile.count(), items...); }

  // An output may be the memory of an input, but no element reads what another writes.
  __attribute__((flatten, noinline)) static void Each(const Body body, int64_t count, Items*... items) {
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < count; ++i) body(items[i]...);
  }

  Body body_;
};

class Program {
 public:
  explicit Program(const Block& block) : block_(block) {}
  MSOPGEN_ONCE ~Program() {}

  // An absent input is a scalar.
  template <typename T>
  MSOPGEN_ONCE Source<T>* Input(const char* name, const Tensor& tensor, bool changes = false) {
    static const T nothing = T();
    const int64_t operand = schedule_.Input(name, tensor.view.shape(), changes);
    if (!tensor) return Own(new Source<T>(operand, &nothing, Converter<T>()));
    return Own(new Source<T>(operand, tensor.data, ConverterFor<T>(tensor.view.dtype())));
  }

  template <typename T>
  MSOPGEN_ONCE Sink<T>* Output(const char* name, const Tensor& tensor) { return Own(new Sink<T>(name, tensor)); }

  template <typename T>
  T Fit(const char* name, int64_t value) { return schedule_.Fit<T>(name, value); }

  void Fail(const std::string& problem) { schedule_.Fail(problem); }

  // `term` is given one element of each operand.
  template <typename Op, typename Term, typename... Operands, typename T = typename Op::Value>
  Source<T>* Reduce(const char* name, const Dims& axes, bool keep_dims, Term term, Source<Operands>*... operands) {
    const auto body = [term](T& out, Operands... items) { out = term(items...); };
    Stage* stage = Add(new Loop<decltype(body), T, const Operands...>(body), {operands...});
    const int64_t result = AddReduction(name, axes, keep_dims, Op::kMayBeEmpty);
    Totals<Op>* totals = Own(new Totals<Op>(schedule_.passes.back()));
    stage->ports.insert(stage->ports.begin(), totals);
    return Own(new Source<T>(result, totals->results(), Converter<T>()));
  }

  // `body` is given one element of each operand, and a reference to one of each output.
  template <typename Body, typename... Ports>
  void Map(Body body, Ports*... ports) {
    Add(new Loop<Body, typename Ports::Item...>(body), {ports...});
    schedule_.Map(operands_, outputs_);
  }

  MSOPGEN_ONCE Status Run() {
    Check();
    if (!schedule_.Reduces() && !schedule_.Overwrites()) {
      RunBatches(Range{0, 1}, 1, block_);
      return Ok();
    }
    // Blocks cannot wait for one another, so each takes whole batches: a few at a time, which then stay in the cache.
    const int64_t batches = schedule_.Batches();
    const int64_t length = schedule_.passes[0].results / batches * schedule_.passes[0].terms;
    const int64_t step = 1 + 8 * kTileLength / (length + 1);
    const Range own = block_.Share(batches);
    for (int64_t batch = own.first; batch < own.last; batch += step) {
      RunBatches(Range{batch, std::min(batch + step, own.last)}, batches, Block{0, 1});
    }
    return Ok();
  }

 private:
  template <typename Kind>
  Kind* Own(Kind* port) {
    Keep(port);
    return port;
  }

  MSOPGEN_ONCE void Keep(Channel* port) { ports_.push_back(std::unique_ptr<Channel>(port)); }

  MSOPGEN_ONCE Stage* Add(Stage* stage, std::initializer_list<Channel*> ports) {
    stages_.push_back(std::unique_ptr<Stage>(stage));
    stage->ports = ports;
    operands_.clear();
    outputs_.clear();
    for (const Channel* port : ports) port->List(&operands_, &outputs_);
    return stage;
  }

  MSOPGEN_ONCE int64_t AddReduction(const char* name, const Dims& axes, bool keep_dims, bool may_be_empty) {
    const int64_t result = schedule_.Reduce(name, operands_, axes, keep_dims, may_be_empty);
    Check();
    return result;
  }

  MSOPGEN_ONCE void Check() const {
    if (!schedule_.error.empty()) msopgen::detail::Raise(Invalid(schedule_.error));
  }

  MSOPGEN_ONCE void RunBatches(Range own, int64_t batches, Block block) const {
    for (size_t i = 0; i < stages_.size(); ++i) {
      const Pass& pass = schedule_.passes[i];
      const int64_t each = pass.axes[0].size / batches;
      const Range rows = {own.first * each, own.last * each};
      for (Channel* port : stages_[i]->ports) port->Start(pass, rows);
      RunTiles(*stages_[i], pass, rows, block);
      for (Channel* port : stages_[i]->ports) port->Finish(pass, rows);
    }
  }

  // This block's share of the tiles that cover `rows` of the first axis.
  static void RunTiles(const Stage& stage, const Pass& pass, Range rows, Block block) {
    Tile tile = {&pass, pass.CutFor(kTileLength), 0, Dims(pass.operands.size() + 1)};
    const auto range = [&](size_t axis) { return axis == 0 ? rows : Range{0, pass.axes[axis].size}; };
    const auto step = [&](size_t axis) { return axis == tile.cut.axis ? tile.cut.chunk : 1; };
    const auto steps = [&](size_t axis) { return CeilDiv(range(axis).last - range(axis).first, step(axis)); };
    int64_t tiles = 1;
    for (size_t axis = 0; axis <= tile.cut.axis; ++axis) tiles *= steps(axis);
    for (int64_t number : block.Share(tiles)) {
      for (int64_t& offset : tile.offsets) offset = 0;
      for (size_t axis = tile.cut.axis + 1; axis-- > 0; number /= steps(axis)) {
        const int64_t index = range(axis).first + number % steps(axis) * step(axis);
        if (axis == tile.cut.axis) tile.rows = std::min(tile.cut.chunk, range(axis).last - index);
        for (size_t i = 0; i < tile.offsets.size(); ++i) tile.offsets[i] += index * pass.axes[axis].strides[i];
      }
      stage.Compute(tile);
      for (Channel* port : stage.ports) port->Close(tile);
    }
  }

  Block block_;
  Schedule schedule_;
  std::vector<std::unique_ptr<Channel>> ports_;
  std::vector<std::unique_ptr<Stage>> stages_;
  Dims operands_;  // of the last stage
  std::vector<Operand> outputs_;
};

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PROGRAM_H_
