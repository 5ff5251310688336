// Elements of any dtype as numbers, and the rounding that stores them again.
#include "../machine/access.h"

namespace AscendC::emu {
namespace {

template <typename T>
void Put(uint8_t* data, uint64_t index, T value) {
  std::memcpy(data + index * sizeof(T), &value, sizeof(T));
}

int64_t FetchInteger(Type type, const uint8_t* data, uint64_t i) {
  switch (type) {
    case Type::kInt4: return static_cast<int8_t>(i % 2 ? data[i / 2] : data[i / 2] << 4) >> 4;
    case Type::kInt8: return ElementAt<int8_t>(data, i);
    case Type::kInt16: return ElementAt<int16_t>(data, i);
    case Type::kUint16: return ElementAt<uint16_t>(data, i);
    case Type::kInt32: return ElementAt<int32_t>(data, i);
    case Type::kUint32: return ElementAt<uint32_t>(data, i);
    case Type::kInt64:
    case Type::kUint64: return ElementAt<int64_t>(data, i);
    default: return data[i];
  }
}

bool IsUnsigned(Type type) {
  return type == Type::kUint8 || type == Type::kUint16 || type == Type::kUint32 || type == Type::kUint64 ||
         type >= Type::kBool;
}

// Rounded to odd, so that a second rounding, to a float, is still right.
double Widen(int64_t value) {
  constexpr int64_t kExact = int64_t{1} << 53, kDropped = 0x7FF;
  if (value > -kExact && value < kExact) return value;
  return (value & ~kDropped) | (value & kDropped ? kDropped + 1 : 0);
}

struct FloatFormat {
  int digits, least_exponent;
  double largest;
};

FloatFormat FormatOf(Type type) {
  if (type == Type::kHalf) return {11, -14, 65504};
  if (type == Type::kBfloat16) return {8, -126, 0x1.FEp127};
  return {24, -126, 0x1.FFFFFEp127};
}

double RoundToFormat(double value, FloatFormat format, RoundMode mode) {
  if (value == 0 || !__builtin_isfinite(value)) return value;
  const int unit = Most(__builtin_ilogb(value), format.least_exponent) - (format.digits - 1);
  const double rounded = __builtin_ldexp(RoundToInteger(__builtin_ldexp(value, -unit), mode), unit);
  const bool inward = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                      mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
  return inward && __builtin_fabs(rounded) > format.largest ? __builtin_copysign(format.largest, value) : rounded;
}

}  // namespace

uint32_t BitsOf(Type type) {
  constexpr uint8_t kBits[] = {4, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32, 64, 8, 8};
  return kBits[static_cast<int>(type)];
}

void LoadIntegers(Type type, const uint8_t* data, uint64_t count, int64_t* values) {
  for (uint64_t i = 0; i < count; ++i) values[i] = FetchInteger(type, data, i);
}

void LoadReals(Type type, const uint8_t* data, uint64_t count, double* values) {
  if (type == Type::kFloat) {
    for (uint64_t i = 0; i < count; ++i) values[i] = ElementAt<float>(data, i);
  } else if (type == Type::kHalf) {
    for (uint64_t i = 0; i < count; ++i) values[i] = HalfFormat::Widen(ElementAt<uint16_t>(data, i));
  } else if (type == Type::kBfloat16) {
    for (uint64_t i = 0; i < count; ++i) values[i] = BrainFormat::Widen(ElementAt<uint16_t>(data, i));
  } else if (type == Type::kDouble) {
    std::memcpy(values, data, count * sizeof(double));
  } else {
    for (uint64_t i = 0; i < count; ++i) values[i] = Widen(FetchInteger(type, data, i));
  }
}

void StoreIntegers(Type type, uint8_t* data, uint64_t count, const int64_t* values, bool saturates) {
  const uint32_t bits = BitsOf(type);
  const int64_t most = bits == 64 ? INT64_MAX : (int64_t{1} << (IsUnsigned(type) ? bits : bits - 1)) - 1;
  const int64_t least = IsUnsigned(type) ? 0 : -most - 1;
  for (uint64_t i = 0; i < count; ++i) {
    const int64_t value = saturates ? Least(Most(values[i], least), most) : values[i];
    switch (bits) {
      case 4: data[i / 2] = i % 2 ? (data[i / 2] & 0x0F) | (value & 0x0F) << 4 : value & 0x0F; break;
      case 8: data[i] = value; break;
      case 16: Put<uint16_t>(data, i, value); break;
      case 32: Put<uint32_t>(data, i, value); break;
      default: Put(data, i, value);
    }
  }
}

double RoundToInteger(double value, RoundMode mode) {
  switch (mode) {
    case RoundMode::CAST_FLOOR: return __builtin_floor(value);
    case RoundMode::CAST_CEIL: return __builtin_ceil(value);
    case RoundMode::CAST_ROUND: return __builtin_round(value);
    case RoundMode::CAST_TRUNC: return __builtin_trunc(value);
    case RoundMode::CAST_ODD: {
      const double below = __builtin_floor(value);
      return below == value || __builtin_fmod(below, 2) != 0 ? below : below + 1;
    }
    default: return __builtin_rint(value);
  }
}

void StoreReals(Type type, uint8_t* data, uint64_t count, const double* values, RoundMode mode, bool caps) {
  if (type == Type::kDouble) return void(std::memcpy(data, values, count * sizeof(double)));
  const bool nearest = mode <= RoundMode::CAST_RINT;
  const bool always_saturates = machine->series == Series::k310P;
  if (type == Type::kFloat && nearest && !always_saturates) {
    for (uint64_t i = 0; i < count; ++i) Put<float>(data, i, values[i]);
    return;
  }
  if (IsInteger(type)) {
    int64_t integers[kLongestRun];
    for (uint64_t done = 0, part; done < count; done += part) {
      part = Least(count - done, kLongestRun);
      for (uint64_t i = 0; i < part; ++i) {
        const double value = RoundToInteger(values[done + i], mode);
        integers[i] = value != value    ? 0
                      : value >= 0x1p63 ? INT64_MAX
                      : value < -0x1p63 ? INT64_MIN
                                        : static_cast<int64_t>(value);
      }
      StoreIntegers(type, data + done * BitsOf(type) / 8, part, integers, Saturates(SaturationMode::CAST));
    }
    return;
  }
  const FloatFormat format = FormatOf(type);
  const bool saturates = always_saturates || (type != Type::kFloat && Saturates(SaturationMode::FLOAT));
  caps = caps && type != Type::kFloat && machine->series == Series::k310B && !core->keeps_overflow;
  for (uint64_t i = 0; i < count; ++i) {
    double value = nearest ? values[i] : RoundToFormat(values[i], format, mode);
    if (__builtin_fabs(value) > format.largest && (saturates || (caps && __builtin_isfinite(value)))) {
      value = __builtin_copysign(format.largest, value);
    }
    if (saturates && value != value) value = 0;
    if (type == Type::kFloat) {
      Put<float>(data, i, value);
    } else {
      Put(data, i, type == Type::kHalf ? HalfFormat::Narrow(value) : BrainFormat::Narrow(value));
    }
  }
}

double RoundToType(double value, Type type, bool caps) {
  if (type == Type::kFloat && machine->series != Series::k310P) return static_cast<float>(value);
  uint8_t element[8];
  StoreReals(type, element, 1, &value, RoundMode::CAST_RINT, caps);
  LoadReals(type, element, 1, &value);
  return value;
}

double ValueOf(const Operand& scalar) {
  double value;
  LoadReals(scalar.type, reinterpret_cast<const uint8_t*>(&scalar.value), 1, &value);
  return value;
}

Taint TaintOf(const Operand& scalar) { return ScalarTaint(scalar.type, &scalar.value); }

void ConvertScalar(const Operand& value, Type to, RoundMode mode, void* result) {
  const double real = ValueOf(value);
  StoreReals(to, static_cast<uint8_t*>(result), 1, &real, mode, true);
}

bool GatherTaints(const Taint* bytes, uint32_t bits, uint64_t count, Taint* elements) {
  if (AllEqual(bytes, (count * bits + 7) / 8, 0)) return false;
  for (uint64_t i = 0; i < count; ++i) {
    for (uint64_t at = i * bits / 8; at * 8 < (i + 1) * bits; ++at) elements[i] = Most(elements[i], Whole(bytes[at]));
  }
  return true;
}

void SpreadTaints(Taint* bytes, uint32_t bits, uint64_t count, const Taint* elements) {
  FillWords(bytes, (count * bits + 7) / 8, 0);
  for (uint64_t i = 0; elements && i < count; ++i) {
    for (uint64_t at = i * bits / 8; at * 8 < (i + 1) * bits; ++at) bytes[at] = Most(bytes[at], elements[i]);
  }
}

Numbers View::Load(uint64_t first, uint64_t count) {
  if (operand.kind == Operand::kScalar) return Numbers(count, {ValueOf(operand), TaintOf(operand)});
  const Bytes bytes = Read(first * operand.bits / 8, count * operand.bits / 8);
  Numbers numbers(count);
  for (uint64_t done = 0, part; done < count; done += part) {
    part = Least(count - done, kLongestRun);
    double values[kLongestRun];
    Taint taints[kLongestRun];
    FillWords(taints, part, 0);
    LoadReals(operand.type, bytes.data + done * operand.bits / 8, part, values);
    GatherTaints(bytes.taints + done * operand.bits / 8, operand.bits, part, taints);
    for (uint64_t i = 0; i < part; ++i) numbers[done + i] = {values[i], taints[i]};
  }
  return numbers;
}

void View::Store(uint64_t first, const Number* numbers, uint64_t count) {
  const uint32_t size = operand.bits / 8;
  const Bytes bytes = Write(first * size, count * size);
  for (uint64_t i = 0; i < count; ++i) {
    StoreReals(operand.type, bytes.data + i * size, 1, &numbers[i].value);
    FillWords(bytes.taints + i * size, size, numbers[i].taint);
  }
}

void UseSaturation(SaturationMode mode, bool on) {
  core->saturates[static_cast<int>(mode)] = on;
  if (mode == SaturationMode::FLOAT) core->keeps_overflow = !on;
}

bool Saturates(SaturationMode mode) { return core->saturates[static_cast<int>(mode)]; }

}  // namespace AscendC::emu
