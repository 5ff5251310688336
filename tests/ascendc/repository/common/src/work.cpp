#include "shared/blocks.h"
namespace shared {
int Blocks() { return 1; }
}
