#pragma once
struct Plan {
  int count;
  float factor;
};
