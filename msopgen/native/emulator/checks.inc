// Everything that the emulator reports: CHECK(name, code, what it means, remedy).
CHECK(BufferOverflow, "buffer-overflow", "The buffers need more than the Unified Buffer, or their pool, holds.",
      "make the tiles smaller; size them from that memory's GetCoreMemSize and count every buffer of every queue")
CHECK(TooManyBuffers, "too-many-buffers",
      "A kernel has over 64 buffers, or over 8 queue buffers in use at one position.",
      "cut several tensors from one buffer, or call FreeAllEvent on a queue that is finished")
CHECK(ReservedBuffer, "reserved-buffer",
      "A call needs free room in the Unified Buffer, and the kernel's buffers leave none.",
      "leave that room out of the tiling (the last 8 KiB for Select), or pass the call a scratch tensor")
CHECK(SmallScratch, "small-scratch", "A library call's scratch tensor is smaller than CANN's least for it.",
      "size it in tiling with the call's Get…MaxMinTmpSize, in bytes")
CHECK(LocalOverrun, "local-overrun", "An access lies outside the buffer of its LocalTensor.",
      "give InitBuffer the size in bytes, not elements, and check the offset, count and strides of this call")
CHECK(GlobalOverrun, "global-overrun", "An access lies outside an input or output.",
      "shorten the last tile of the last core, with DataCopyPad where the chip has it, and check each core's offset")
CHECK(WorkspaceOverrun, "workspace-overrun", "An access lies outside the workspace.",
      "in tiling, set GetWorkspaceSizes(1)[0] to the kernel's bytes plus GetLibApiWorkSpaceSize(), or plus 16 MiB on "
      "the 310B")
CHECK(InputWritten, "input-written", "The kernel writes to an input.",
      "write to an output or the workspace; a graph may still need the input")
CHECK(NoMemory, "no-memory", "A tensor, queue or buffer is used before it has memory.",
      "call InitBuffer, AllocTensor or SetGlobalBuffer first, and test an optional input for nullptr")
CHECK(WrongMemory, "wrong-memory", "An operand lies in a memory that the call, or this kind of core, cannot reach.",
      "give its buffer the TPosition that the call takes, and keep each kind of core's calls under ASCEND_IS_AIC or "
      "ASCEND_IS_AIV")
CHECK(Misaligned, "misaligned", "An operand does not start on the boundary that the call needs.",
      "keep offsets into a LocalTensor to multiples of 32 bytes, by padding each row")
CHECK(Overlap, "overlap", "A source and the destination overlap in a way that the call does not allow.",
      "write to another buffer, or make the two coincide exactly")
CHECK(OutOfRange, "out-of-range", "A count, mask, length or index is outside the range that the call takes.",
      "keep it within the range, splitting the work into several calls if need be")
CHECK(RoundedDown, "rounded-down", "A count does not fill whole blocks or repeats, so the call leaves out its tail.",
      "round the count up: to 32 bytes for DataCopy (or use DataCopyPad), to 256 bytes for Compare")
CHECK(QueueMisuse, "queue-misuse", "A queue's calls are not in the order AllocTensor, EnQue, DeQue, FreeTensor.",
      "pair each AllocTensor with one FreeTensor, and each EnQue with one DeQue, on the same queue")
CHECK(UseAfterFree, "use-after-free", "A tensor is used after FreeTensor, or an allocation after it was freed.",
      "move FreeTensor after the last use")
CHECK(Leak, "leak",
      "A tensor or an allocation is never freed, a flag is set and never waited for, or a mode is left on.",
      "end each AllocTensor with FreeTensor, and each SetFlag with WaitFlag")
CHECK(Hang, "hang", "A wait or barrier would never return.",
      "give each wait one SetFlag or CrossCoreSetFlag with the same event and ID, and make every core reach each "
      "barrier")
CHECK(ScheduleMode, "schedule-mode", "Cores wait for each other, and nothing makes them start together.",
      "call SetScheduleMode(1) in the tiling function")
CHECK(UnsupportedCall, "unsupported-call",
      "The chip lacks this call, compiles it to nothing, or the manual does not list it for the chip.",
      "use a call that the chip has, behind a test of __NPU_ARCH__ if the kernel serves several")
CHECK(UnsupportedType, "unsupported-dtype", "The chip lacks this dtype or rounding mode for the call.",
      "Cast to a dtype that the call takes, by way of half or float if there is no direct Cast")
CHECK(UnsetState, "unset-state", "A call depends on a register or flags that the kernel has not set.",
      "set them first: SetDeqScale before a Cast from int32 to half, zeros in the flags of a software barrier")
CHECK(Uninitialised, "uninitialised", "Uninitialised data reaches an output.",
      "fill the memory before it is read, or keep the padding out of the result with a count or mask")
CHECK(NeverWritten, "never-written", "Part of an output is never written.",
      "check that the cores' shares and their tails cover the output; DataCopy rounds its count down to 32 bytes")
CHECK(WriteRace, "write-race", "Two cores write the same bytes with no barrier between them.",
      "give each core its own range, in multiples of 32 bytes, or accumulate with SetAtomicAdd")
CHECK(ReadRace, "read-race", "A core reads what another writes, with no barrier between them.",
      "call SyncAll between the two, or set a cross-core flag on the first one's pipe and wait for it")
CHECK(CacheLineRace, "cache-line-race",
      "SetValue writes back a whole 64-byte cache line, which can undo another write to it.",
      "give each core a range that starts on 64 bytes, call DataCacheCleanAndInvalid between the two, or write "
      "through a LocalTensor with DataCopyPad")
CHECK(StaleCache, "stale-cache", "A read can miss a write because of the scalar pipe's data cache.",
      "call DataCacheCleanAndInvalid on that element's line after SetValue and before the barrier, and again before a"
      " GetValue of what others wrote")
CHECK(MissingSync, "missing-sync",
      "Two calls of one core use the same memory with no queue, event or barrier between them.",
      "pass the tensor through EnQue and DeQue, or put that barrier, or SetFlag and WaitFlag with that event, between"
      " the two calls")
CHECK(Unsynchronised, "unsynchronised",
      "The host, or another stream, uses memory that a launch or copy may still be using.",
      "call aclrtSynchronizeStream first: a launch returns before its kernel has run")
CHECK(HostPointer, "host-pointer", "Memory of the host's stands where the device's is needed.",
      "allocate it with aclrtMalloc, and fill it with aclrtMemcpy")
CHECK(DevicePointer, "device-pointer", "The host reads or writes the device's memory through a pointer.",
      "copy it with aclrtMemcpy")
CHECK(CopyOverrun, "copy-overrun", "A copy, a fill or a tensor of the host's lies outside its allocation.",
      "give sizes in bytes, and allocate as many as are copied")
CHECK(AclMisuse, "acl-misuse", "An ACL call gets an argument that it refuses, or comes in the wrong order.",
      "check what each earlier call returned")
CHECK(MatmulMisuse, "matmul-misuse", "A Matmul object's calls are out of order, or do not agree with its tiling.",
      "call REGIST_MATMUL_OBJ, then SetTensorA, SetTensorB and SetBias, then Iterate or IterateAll, then End")
CHECK(UnitFlag, "unit-flag", "Mmad and Fixpipe do not take turns by their unit flags, so one would wait for ever.",
      "give unitFlag 2 to each Mmad along K but the last, and 3 to that one and to a Fixpipe that reads all its sums")
CHECK(FlagOverflow, "flag-overflow", "A flag between cores can be set 16 times before it is waited for.",
      "make the core that sets it wait for an answer, with a second flag, at least every 15 times")
CHECK(Assertion, "assertion", "An assertion fails, or the kernel calls Trap.",
      "see why the condition fails for these inputs")
CHECK(Crash, "crash", "The kernel follows a wild pointer, divides by zero or overflows its stack.",
      "run the test with --sanitize or --debug")
CHECK(NotEmulated, "not-emulated", "The kernel uses a call that is not emulated.",
      "test this path on a device, with `msopgen test --device`")
CHECK(Unwritten, "kernel-unwritten", "The generated skeleton has not been filled in.",
      "replace MSOPGEN_NOT_IMPLEMENTED with the operator's arithmetic")
