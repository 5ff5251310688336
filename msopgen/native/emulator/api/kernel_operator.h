// The Ascend C kernel API, for g++. Each call is a thin template that hands its operands to the emulator's core.
#ifndef MSOPGEN_KERNEL_OPERATOR_H_
#define MSOPGEN_KERNEL_OPERATOR_H_

#include "emulated/language.h"

#include "emulated/compare.h"
#include "emulated/copies.h"
#include "emulated/debugging.h"
#include "emulated/elementwise.h"
#include "emulated/intrinsics.h"
#include "emulated/library_layouts.h"
#include "emulated/library_math.h"
#include "emulated/library_norms.h"
#include "emulated/library_rows.h"
#include "emulated/matmul.h"
#include "emulated/not_emulated.h"
#include "emulated/queues.h"
#include "emulated/rearrange.h"
#include "emulated/reductions.h"
#include "emulated/scalars.h"
#include "emulated/sorting.h"
#include "emulated/system.h"

#endif
