#include "graph_driver.h"

int main() { return msopgen::driver::Serve(nullptr); }
