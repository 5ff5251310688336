// printf, assertions and DumpTensor.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

constexpr size_t kLongestLog = 1 << 20;

void Log(const std::string& text) {
  if (machine->result.log.size() > kLongestLog) return;
  machine->result.log += text;
  if (machine->result.log.size() > kLongestLog)
    machine->result.log += "\n[the rest of the kernel's output is left out]\n";
}

int64_t IntegerOf(const Operand& scalar) {
  int64_t value = scalar.value;
  if (scalar.type != Type::kOther)
    LoadIntegers(scalar.type, reinterpret_cast<const uint8_t*>(&scalar.value), 1, &value);
  return value;
}

// As on the device, the argument's type gives its width, whatever the format says.
std::string Expand(const char* format, const Operand* arguments, uint32_t count) {
  std::string text;
  for (const char* at = format; *at; ++at) {
    if (*at != '%' || *++at == '%') {
      text += *at;
      continue;
    }
    std::string flags = "%";
    for (; *at && std::strchr("-+ #.0123456789hlzjtL", *at); ++at) {
      if (!std::strchr("hlzjtL", *at)) flags += *at;
    }
    if (!*at) break;
    if (count == 0) {
      text += "(missing)";
      continue;
    }
    const Operand& argument = *arguments++;
    --count;
    if (*at == 's' && argument.type == Type::kOther && argument.bits == 64 && argument.value) {
      text += Format((flags + 's').c_str(), reinterpret_cast<const char*>(argument.value));
    } else if (const bool real = std::strchr("fFeEgG", *at); real || !IsInteger(argument.type)) {
      text += Format((flags + (real ? *at : 'g')).c_str(), ValueOf(argument));
    } else if (*at == 'c') {
      text += static_cast<char>(argument.value);
    } else {
      text += Format(*at == 'p' ? "0x%lx" : (flags + 'l' + (std::strchr("uxXo", *at) ? *at : 'd')).c_str(),
                     IntegerOf(argument));
    }
  }
  return text;
}

}  // namespace

__attribute__((cold)) void Print(const char* format, const Operand* arguments, uint32_t count) {
  Log(Expand(format, arguments, count));
}

__attribute__((cold)) void FailAssertion(Site site, bool stops, const char* condition, const char* format,
                                         const Operand* arguments, uint32_t count) {
  std::string detail = Expand(format, arguments, count);
  while (!detail.empty() && detail.back() == '\n') detail.pop_back();
  if (!*condition) Stop(Check::kAssertion, site, "%s", detail.empty() ? "the kernel calls Trap" : detail.c_str());
  if (stops)
    Stop(Check::kAssertion, site, "the assertion `%s` fails%s%s", condition, detail.empty() ? "" : ": ",
         detail.c_str());
  Report(Check::kAssertion, Severity::kError, site,
         "the assertion `%s` fails; the device's build would leave it out and go on", condition);
}

__attribute__((cold)) void FailOnHost(const char* condition) {
  std::fprintf(stderr, "Assertion `%s' failed.\n", condition);
  __builtin_abort();
}

void Dump(Op op, const Operand& tensor, const Global* global, uint32_t label, uint32_t count,
                                const ShapeInfo& shape) {
  RequireWithin(op, "dumpSize", count, 0, kArena);
  if (!Computes()) return;
  Drain(op, kPipes);
  const uint64_t bytes = (uint64_t{count} * tensor.bits + 7) / 8;
  Staging staging;
  const Bytes contents = staging.Resize(bytes);
  if (global) {
    PeekGlobal(op, *global, 0, bytes, contents);
  } else {
    const Issue issue(op, Step::kScalar, kScalarPipe, tensor.type);
    MoveBytes(contents, View(op, tensor, "tensor", 1, SpaceOf(tensor.local)).Read(0, bytes), bytes);
    issue->reads.clear();  // it has waited for itself
  }
  std::vector<double> values(count);
  std::vector<Taint> taints(count);
  LoadReals(tensor.type, contents.data, count, values.data());
  GatherTaints(contents.taints, tensor.bits, count, taints.data());
  std::string text = Format("DumpTensor: desc=%u, core=%d, data_type=%s, position=%s, dump_size=%u\n[", label,
                            core->index, NameOf(tensor.type), global ? "GM" : "UB", count);
  const uint32_t row = shape.shapeDim ? shape.shape[shape.shapeDim - 1] : 0;
  for (uint32_t i = 0; i < count; ++i) {
    text += i == 0 ? "" : row && i % row == 0 ? ",\n " : ", ";
    text += taints[i] ? "uninitialised" : Format(IsInteger(tensor.type) ? "%.0f" : "%f", values[i]);
  }
  Log(text + "]\n");
}

}  // namespace AscendC::emu
