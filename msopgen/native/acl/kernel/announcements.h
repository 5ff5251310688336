// Each kernel is registered before main. A priority gives that a section of its own, which is all that runs of the
// build for cube cores. g++ forgets priorities in a precompiled header, and those of templates' functions, so this
// stays apart.
namespace msopgen::acl {

template <typename Instance>
struct Announcement {
  Announcement() { Register(Instance::Described()); }
};
template <typename Instance>
__attribute__((init_priority(150))) inline Announcement<Instance> announcement;

template <typename Instance>
void Announce(Instance*) {
  static_cast<void>(&announcement<Instance>);
}

}  // namespace msopgen::acl
