// Allocations, and what happens when the host touches memory that it must not.
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deque>

#include "state.h"
#include "tikicpulib.h"

namespace msopgen::acl {
namespace {

constexpr size_t kFreedKept = 1024;

struct Blocks {
  std::map<const uint8_t*, Block> by_base;
  std::deque<const uint8_t*> freed;  // their addresses stay taken, so that a stale pointer is known
  struct sigaction earlier;
};
Blocks& blocks = Lasting<Blocks>();

constexpr const char* kMakers[] = {"aclrtMalloc", "aclrtMallocHost", "GmAlloc"};
constexpr const char* kFreers[] = {"aclrtFree", "aclrtFreeHost", "GmFree"};

bool IsHidden(const Block& block) { return block.kind == Block::kDevice && !block.freed && !Attached().shares_memory; }

void OnFault(int number, siginfo_t* info, void*) {
  const Block* block = BlockAt(info->si_addr);
  if (!block) return void(sigaction(number, &blocks.earlier, nullptr));
  // The third frame is the instruction itself, and not a return address.
  void* frames[24];
  const int count = backtrace(frames, 24);
  Caller caller = {"the host", std::vector<Site>(frames + 2, frames + count)};
  caller.sites[0] = static_cast<const char*>(caller.sites[0]) + 1;
  if (block->freed) {
    Report(Check::kUseAfterFree, Grade::kError, caller,
           Format("the host uses memory that was freed at " MSOPGEN_AT, block->freed), "free it after its last use");
  } else if (block->kind == Block::kPinned) {
    const Entered entered(caller.name, nullptr);
    const Span touched = {block->base, block->base + block->bytes, true};
    return RequireWaited(caller, "uses", touched), void(mprotect(block->base, block->bytes, PROT_READ | PROT_WRITE));
  } else {
    Report(Check::kDevicePointer, Grade::kError, caller,
           Format("the host follows a pointer into the device memory from " MSOPGEN_AT, block->maker.site()));
  }
  sigaction(number, &blocks.earlier, nullptr);
}

aclError NewBlock(Block::Kind kind, void** address, size_t bytes) {
  if (!address) return Misuse(Format("%s has nowhere to put the address", kMakers[kind]));
  if (bytes == 0) {
    Report(Check::kAclMisuse, Grade::kWarning, CurrentCaller(),
           Format("%s is asked for 0 bytes, and fails", kMakers[kind]), "allocate only if the size is above 0");
    return Remember(ACL_ERROR_INVALID_PARAM, "the size must be above 0");
  }
  Attached();
  const Caller maker = CurrentCaller();
  void* base =
      kind == Block::kPinned
          ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
          : emulator::Allocate({Format("the memory from " MSOPGEN_AT, maker.site()), emulator::Role::kOutput, bytes});
  if (!base || base == MAP_FAILED) {
    return Fail(ACL_ERROR_RT_MEMORY_ALLOCATION, Check::kAclMisuse, Format("there is no room for %zu bytes", bytes),
                "look for a negative size");
  }
  if (blocks.by_base.empty()) {
    struct sigaction action = {};
    action.sa_sigaction = OnFault, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &blocks.earlier);
  }
  const Block& block = blocks.by_base[static_cast<uint8_t*>(base)] = {kind, static_cast<uint8_t*>(base), bytes, maker};
  if (IsHidden(block)) mprotect(base, bytes, PROT_NONE);
  return *address = base, ACL_SUCCESS;
}

aclError FreeBlock(Block::Kind kind, void* address) {
  if (!address) return Remember(ACL_ERROR_INVALID_PARAM, "the address is null");
  Block* block = BlockAt(address);
  if (block && block->freed) {
    return Fail(ACL_ERROR_INVALID_PARAM, Check::kUseAfterFree,
                Format("%s frees memory that was already freed at " MSOPGEN_AT, kFreers[kind], block->freed),
                "free it once");
  }
  if (!block || block->base != address) {
    return Misuse(Format("%s is given an address that %s did not return", kFreers[kind], kMakers[kind]));
  }
  if (block->kind != kind) {
    return Misuse(Format("%s is given memory from %s", kFreers[kind], kMakers[block->kind]),
                  Format("free it with %s", kFreers[block->kind]).c_str());
  }
  const Caller caller = CurrentCaller();
  RequireWaited(caller, "frees", {block->base, block->base + block->bytes, true});
  if (kind != Block::kPinned) emulator::Free(address);
  mmap(address, block->bytes, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  block->freed = caller.site();
  blocks.freed.push_back(block->base);
  if (blocks.freed.size() > kFreedKept) {
    const Block oldest = blocks.by_base.extract(blocks.freed.front()).mapped();
    munmap(oldest.base, oldest.bytes);
    blocks.freed.pop_front();
  }
  return ACL_SUCCESS;
}

}  // namespace

// A live block of the device's also owns the addresses around it.
Block* BlockAt(const void* address) {
  const uint8_t* at = static_cast<const uint8_t*>(address);
  auto found = blocks.by_base.upper_bound(at);
  if (found != blocks.by_base.begin() && at < (--found)->first + found->second.bytes) return &found->second;
  const emulator::Allocation* near = emulator::Find(address);
  found = blocks.by_base.find(near ? near->base : nullptr);
  return found == blocks.by_base.end() ? nullptr : &found->second;
}

bool IsOnDevice(const void* address) {
  const Block* block = BlockAt(address);
  return block && block->kind != Block::kPinned;
}

aclError RequireBytes(const char* what, const void* address, uint64_t bytes) {
  const Block* block = BlockAt(address);
  const int64_t begin = block ? static_cast<const uint8_t*>(address) - block->base : 0;
  if (address && (!block || (!block->freed && begin >= 0 && bytes <= block->bytes && begin + bytes <= block->bytes))) {
    return ACL_SUCCESS;
  }
  const char* name = CurrentCaller().name;
  if (!address) return Misuse(Format("%s's %s is null", name, what));
  if (block->freed) {
    return Fail(ACL_ERROR_RT_PARAM_INVALID, Check::kUseAfterFree,
                Format("%s's %s was freed at " MSOPGEN_AT, name, what, block->freed), "free it after its last use");
  }
  return Fail(ACL_ERROR_RT_PARAM_INVALID, Check::kCopyOverrun,
              Format("%s's %s is bytes %ld to %lu of the memory from " MSOPGEN_AT ", which has %lu", name, what, begin,
                     begin + bytes, block->maker.site(), block->bytes));
}

// The host fills these through pointers. What is still a whole word of poison was not written.
void MarkHostWrites() {
  constexpr uint64_t kUnwritten = AscendC::emu::kPoison * 0x0001000100010001u;
  for (const auto& [base, block] : blocks.by_base) {
    if (block.freed || block.kind == Block::kPinned || IsHidden(block)) continue;
    const uint64_t* words = reinterpret_cast<const uint64_t*>(base);
    for (uint64_t at = 0, end; at < block.bytes; at = end + 8) {
      for (end = at; end < block.bytes && words[end / 8] != kUnwritten;) end += 8;
      if (end > at) emulator::MarkWritten(block.base + at, std::min(end, block.bytes) - at);
    }
  }
}

void ReportKeptBlocks() {
  for (const auto& [base, block] : blocks.by_base) {
    if (block.freed || IsTorchNpu(block.maker.site())) continue;  // its allocator keeps them
    Report(Check::kLeak, Grade::kWarning, block.maker,
           Format("the %lu bytes that %s gives here are never freed", block.bytes, kMakers[block.kind]),
           Format("call %s", kFreers[block.kind]).c_str());
  }
}

Reachable::Reachable() {
  for (auto& [base, block] : blocks.by_base) {
    if (IsHidden(block)) blocks_.push_back(&block), mprotect(block.base, block.bytes, PROT_READ | PROT_WRITE);
  }
}

Reachable::Reachable(const void* address) {
  Block* block = BlockAt(address);
  if (block && IsHidden(*block)) blocks_.push_back(block), mprotect(block->base, block->bytes, PROT_READ | PROT_WRITE);
}

Reachable::~Reachable() {
  for (Block* block : blocks_) mprotect(block->base, block->bytes, PROT_NONE);
}

}  // namespace msopgen::acl

using namespace msopgen::acl;

aclError aclrtMalloc(void** address, size_t bytes, aclrtMemMallocPolicy) {
  MSOPGEN_ENTER;
  const aclError status = RequireDevice();
  return status ? status : NewBlock(Block::kDevice, address, bytes);
}

aclError aclrtMallocAlign32(void** address, size_t bytes, aclrtMemMallocPolicy policy) {
  MSOPGEN_ENTER;
  return aclrtMalloc(address, AscendC::emu::RoundUp(bytes, 32), policy);
}

aclError aclrtMallocHost(void** address, size_t bytes) {
  MSOPGEN_ENTER;
  return NewBlock(Block::kPinned, address, bytes);
}

aclError aclrtFree(void* address) {
  MSOPGEN_ENTER;
  return FreeBlock(Block::kDevice, address);
}

aclError aclrtFreeHost(void* address) {
  MSOPGEN_ENTER;
  return FreeBlock(Block::kPinned, address);
}

void* AscendC::GmAlloc(size_t bytes) {
  MSOPGEN_ENTER;
  void* address = nullptr;
  return NewBlock(Block::kShared, &address, bytes ? bytes : 1), address;
}

void AscendC::GmFree(void* address) {
  MSOPGEN_ENTER;
  FreeBlock(Block::kShared, address);
}
