// The product's driver of prototypes, with one more command, which runs a plugin.
#include "../../msopgen/native/cann/programs/graph_driver.h"
#include "register/register.h"

namespace {

bool Parse(ge::Operator& op, const msopgen::driver::Item& command) {
  const std::string& origin = command.name;
  const int64_t framework = command.ints[0];
  for (const domi::standin::Plugin& plugin : domi::standin::Plugins()) {
    for (const std::string& known : plugin.origins) {
      if (plugin.framework != framework || known != origin) continue;
      const ge::Operator source = op;
      op = ge::OperatorFactory::CreateOperator("node", plugin.type.c_str());
      return plugin.parse(source, op) == domi::SUCCESS;
    }
  }
  std::cerr << "no plugin for " << origin << "\n";
  return false;
}

}  // namespace

int main(int, char** paths) { return msopgen::driver::Serve(paths, Parse); }
