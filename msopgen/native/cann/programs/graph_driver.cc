#include "graph_driver.h"

int main(int, char** paths) { return msopgen::driver::Serve(paths, nullptr); }
