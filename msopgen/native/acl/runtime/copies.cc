// Copies and fills. As in CANN, the addresses decide the direction, whatever `kind` says.
#include <sys/mman.h>
#include <unistd.h>

#include "state.h"

namespace msopgen::acl {
namespace {

Span SpanOf(const void* address, size_t bytes, bool writes) {
  return {static_cast<const uint8_t*>(address), static_cast<const uint8_t*>(address) + bytes, writes};
}

bool IsPageable(const void* address) { return !BlockAt(address); }

aclError RequireRoom(void* to, size_t room, size_t bytes) {
  if (bytes <= room) return RequireBytes("destination", to, bytes);
  return Fail(
      ACL_ERROR_RT_PARAM_INVALID, Check::kCopyOverrun,
      Format("%s is to write %zu bytes, and is told that there is room for %zu", CurrentCaller().name, bytes, room));
}

aclError RequireCopy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
  if (aclError status = RequireRoom(to, room, bytes)) return status;
  if (aclError status = RequireBytes("source", from, bytes)) return status;
  const bool names_device = kind >= ACL_MEMCPY_HOST_TO_DEVICE && kind <= ACL_MEMCPY_DEVICE_TO_DEVICE;
  if (names_device && !IsOnDevice(to) && !IsOnDevice(from) && !Attached().shares_memory) {
    const Caller caller = CurrentCaller();
    Report(Check::kHostPointer, Grade::kWarning, caller,
           Format("%s is told to copy to or from the device, but both addresses are the host's", caller.name));
  }
  return ACL_SUCCESS;
}

void Move(void* to, const void* from, size_t bytes, const Caller& caller) {
  const Reachable target(to), source(from);
  if (IsOnDevice(from) && !IsOnDevice(to)) InspectResult(from, bytes, caller);
  emulator::CopyMemory(to, from, bytes);
}

void Fill(void* to, int32_t value, size_t bytes) {
  const Reachable target(to);
  std::memset(to, value, bytes);
  emulator::MarkWritten(to, bytes);
}

// The pages of pinned memory that hold nothing but these bytes.
void Protect(void* address, size_t bytes, int access) {
  const Block& block = *BlockAt(address);
  const uintptr_t page = getpagesize(), begin = reinterpret_cast<uintptr_t>(address), end = begin + bytes;
  const bool is_last = end == reinterpret_cast<uintptr_t>(block.base) + block.bytes;
  const uintptr_t first = AscendC::emu::RoundUp(begin, page), last = is_last ? end : end / page * page;
  if (first < last) mprotect(reinterpret_cast<void*>(first), last - first, access);
}

// The host gets its bytes only once it has waited, and must leave those that it sends alone until then.
void CopyLater(Stream& stream, void* to, const void* from, size_t bytes, const Caller& caller) {
  if (RequireBytes("destination", to, bytes) || RequireBytes("source", from, bytes)) return;
  const std::vector<Span> spans = {SpanOf(to, bytes, true), SpanOf(from, bytes, false)};
  for (const Span& span : spans) {
    if (!IsOnDevice(span.begin)) Land(span);
  }
  if (IsPageable(to) || IsPageable(from)) {
    Move(to, from, bytes, caller);
    Fly(stream, "the copy", caller, spans);
    stream.fault = WaitFor(stream);
    return;
  }
  const bool both = IsOnDevice(to) && IsOnDevice(from);
  const auto data = std::make_shared<std::string>(both ? 0 : bytes, '\0');
  if (!both) Move(data->data(), from, bytes, caller);
  if (!IsOnDevice(to)) {
    Protect(to, bytes, PROT_NONE);
    return Fly(stream, "the copy", caller, spans, [=] {
      Protect(to, bytes, PROT_READ | PROT_WRITE);
      std::memcpy(to, data->data(), bytes);
    });
  }
  Move(to, from, bytes, caller);
  Fly(stream, "the copy", caller, spans, [=] {
    if (std::memcmp(data->data(), from, data->size()) == 0) return;
    Report(Check::kUnsynchronised, Grade::kError, caller,
           "the host changes the source of this copy before it has waited for it");
  });
}

}  // namespace

// A program's own comparison may well let a NaN pass, so whatever it copies back counts as a result.
void InspectResult(const void* address, uint64_t bytes, const Caller& caller, bool is_copied) {
  if (HasKernelStopped()) return;
  std::vector<Finding> findings = emulator::Inspect(address, bytes, true);
  for (Finding& finding : findings) {
    // What the CPU debugger's host reads is not seen, so a part that nobody wrote may be a spare workspace.
    // PyTorch copies whole tensors, such as a cache that is half full. A kernel's own outputs were checked at its call.
    if ((!is_copied || IsTorchNpu(caller.site())) && finding.code == "never-written") finding.grade = Grade::kWarning;
    if (!is_copied || (finding.code != "uninitialised" && finding.code != "never-written")) continue;
    finding.remedy += "; if those bytes are no result, copy only the others to the host";
  }
  Tell("", findings, caller);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind) {
  MSOPGEN_ENTER;
  if (bytes == 0) return ACL_SUCCESS;
  if (aclError status = RequireCopy(to, room, from, bytes, kind)) return status;
  const Caller caller = CurrentCaller();
  RequireWaited(caller, "reads", SpanOf(from, bytes, false));
  RequireWaited(caller, "writes", SpanOf(to, bytes, true));
  return Move(to, from, bytes, caller), ACL_SUCCESS;
}

aclError aclrtMemcpy2d(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
  MSOPGEN_ENTER;
  aclError status = ACL_SUCCESS;
  for (size_t row = 0; row < height && !status; ++row) {
    status = aclrtMemcpy(static_cast<char*>(to) + row * to_pitch, std::min(to_pitch, from_pitch),
                         static_cast<const char*>(from) + row * from_pitch, width, kind);
  }
  return status;
}

aclError aclrtMemcpyAsync(void* to, size_t room, const void* from, size_t bytes, aclrtMemcpyKind kind, aclrtStream on) {
  if (IsTorchNpu(__builtin_return_address(0))) Lag(getpid());
  MSOPGEN_ENTER;
  if (bytes == 0) return ACL_SUCCESS;
  if (aclError status = RequireCopy(to, room, from, bytes, kind)) return status;
  return Submit(on, [=, caller = CurrentCaller()](Stream& stream) { CopyLater(stream, to, from, bytes, caller); });
}

aclError aclrtMemset(void* to, size_t room, int32_t value, size_t bytes) {
  MSOPGEN_ENTER;
  if (bytes == 0) return ACL_SUCCESS;
  if (aclError status = RequireRoom(to, room, bytes)) return status;
  RequireWaited(CurrentCaller(), "writes", SpanOf(to, bytes, true));
  return Fill(to, value, bytes), ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* to, size_t room, int32_t value, size_t bytes, aclrtStream on) {
  MSOPGEN_ENTER;
  if (bytes == 0) return ACL_SUCCESS;
  if (aclError status = RequireRoom(to, room, bytes)) return status;
  return Submit(on, [=, caller = CurrentCaller()](Stream& stream) {
    if (RequireBytes("destination", to, bytes)) return;
    Land(SpanOf(to, bytes, true));
    Fill(to, value, bytes);
    Fly(stream, "the fill", caller, {SpanOf(to, bytes, true)});
  });
}
