// The entry point of the custom-op library: one OrtCustomOp for each combination of dtypes of each operator.
#include <climits>
#include <cstdio>
#include <deque>
#include <map>

#include "kernel.h"

namespace msopgen {
namespace ort {

const OrtApi* api = nullptr;
StringsGetter get_strings = nullptr;

namespace {

std::vector<const Operator*>& Operators() {
  static std::vector<const Operator*> operators;
  return operators;
}

// One side of an operator, in the terms of OrtCustomOp.
struct SideView {
  const Side& side;
  const ElementType* types;

  bool has_rest() const { return side.typed < side.ports.size(); }
  size_t count() const { return side.typed + has_rest(); }

  ONNXTensorElementDataType Type(size_t i) const {
    return static_cast<ONNXTensorElementDataType>(i < side.typed ? types[i] : kAny);
  }

  OrtCustomOpInputOutputCharacteristic Characteristic(size_t i) const {
    if (i >= side.typed || side.ports[i].presence == kDynamic) return INPUT_OUTPUT_VARIADIC;
    return side.ports[i].presence == kOptional ? INPUT_OUTPUT_OPTIONAL : INPUT_OUTPUT_REQUIRED;
  }
};

struct CustomOp : OrtCustomOp {
  using Self = const OrtCustomOp*;

  static const CustomOp& Of(Self self) { return *static_cast<const CustomOp*>(self); }

  CustomOp(const Operator& described, const std::vector<ElementType>& types, bool infers_shapes)
      : OrtCustomOp(),
        op(described),
        inputs{op.inputs, types.data()},
        outputs{op.outputs, types.data() + op.inputs.typed} {
    version = kApiVersion;
    GetName = [](Self self) { return Of(self).op.name; };
    GetExecutionProviderType = [](Self) -> const char* { return nullptr; };
    GetStartVersion = [](Self self) { return Of(self).op.first_opset; };
    GetEndVersion = [](Self self) { return Of(self).op.last_opset; };

    GetInputTypeCount = [](Self self) { return Of(self).inputs.count(); };
    GetInputType = [](Self self, size_t i) { return Of(self).inputs.Type(i); };
    GetInputCharacteristic = [](Self self, size_t i) { return Of(self).inputs.Characteristic(i); };
    GetInputMemoryType = [](Self, size_t) { return OrtMemTypeDefault; };
    GetVariadicInputMinArity = [](Self) { return 0; };
    GetVariadicInputHomogeneity = [](Self self) -> int { return !Of(self).inputs.has_rest(); };

    GetOutputTypeCount = [](Self self) { return Of(self).outputs.count(); };
    GetOutputType = [](Self self, size_t i) { return Of(self).outputs.Type(i); };
    GetOutputCharacteristic = [](Self self, size_t i) { return Of(self).outputs.Characteristic(i); };
    GetVariadicOutputMinArity = [](Self) { return 0; };
    GetVariadicOutputHomogeneity = [](Self self) -> int { return !Of(self).outputs.has_rest(); };

    CreateKernelV2 = [](Self self, const OrtApi*, const OrtKernelInfo* info, void** kernel) {
      return Guard([&] { *kernel = new Kernel(Of(self).op, info); });
    };
    KernelComputeV2 = [](void* kernel, OrtKernelContext* context) {
      return Guard([&] { static_cast<const Kernel*>(kernel)->Compute(context); });
    };
    KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
    if (!infers_shapes) return;
    // A fault is left to the kernel's creation or its run, since releases differ in what they do with it here.
    InferOutputShapeFn = [](Self self, OrtShapeInferContext* context) -> OrtStatus* {
      Succeeds(Guard([&] { InferShapes(Of(self).op, context); }));
      return nullptr;
    };
  }

  const Operator& op;
  const SideView inputs, outputs;
};

// As in 20 for release 1.20.1.
int MinorRelease(const OrtApiBase& base) {
  int major = 0, minor = 0;
  std::sscanf(base.GetVersionString(), "%d.%d", &major, &minor);
  return major > 1 ? INT_MAX : minor;
}

// Release 1.20 crashes when it prepares shape inference for a node that leaves an input's name empty; 1.24 does not.
bool InfersShapes(const Operator& op, int release) {
  const auto is_optional = [](const Port& port) { return port.presence == kOptional; };
  return release >= 24 || std::none_of(op.inputs.ports.begin(), op.inputs.ports.end(), is_optional);
}

bool Connect(const OrtApiBase& base) {
  api = base.GetApi(kApiVersion);
  if (const OrtApi* newer = MinorRelease(base) >= 25 ? base.GetApi(25) : nullptr) {
    get_strings = reinterpret_cast<const StringsGetter*>(newer)[kStringsGetterPosition];
  }
  return api != nullptr;
}

// Sessions point into this, so it is made once and never freed.
class Domains {
 public:
  explicit Domains(int release) {
    std::map<std::pair<std::string, std::string>, const Operator*> names;
    for (const Operator* op : Operators()) {
      const Operator* first = names.emplace(std::make_pair(op->domain, op->name), op).first->second;
      if (first != op) {
        // Opsets do not select kernels: every model would run the first.
        Refuse(*op, std::string("ONNX Runtime cannot tell it from ") + first->op_type + ", which is also " +
                        op->domain + "::" + op->name + ": give one another name or domain in `origin.onnx`");
      }
      OrtCustomOpDomain*& domain = domains_[op->domain];
      if (domain == nullptr) Check(api->CreateCustomOpDomain(op->domain, &domain));
      for (const std::vector<ElementType>& types : op->kernels) {
        custom_ops_.emplace_back(*op, types, InfersShapes(*op, release));
        Check(api->CustomOpDomain_Add(domain, &custom_ops_.back()));
      }
    }
  }

  void AddTo(OrtSessionOptions* options) const {
    for (const auto& domain : domains_) Check(api->AddCustomOpDomain(options, domain.second));
  }

 private:
  std::map<std::string, OrtCustomOpDomain*> domains_;
  std::deque<CustomOp> custom_ops_;
};

}  // namespace

bool Register(const Operator* op) {
  Operators().push_back(op);
  return true;
}

}  // namespace ort
}  // namespace msopgen

extern "C" MSOPGEN_API OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  using namespace msopgen::ort;
  static const bool supported = Connect(*base);
  if (!supported) return base->GetApi(1)->CreateStatus(ORT_FAIL, "this library needs ONNX Runtime 1.17 or later");
  return Guard([&] {
    static const Domains* const domains = new Domains(MinorRelease(*base));
    domains->AddTo(options);
  });
}
