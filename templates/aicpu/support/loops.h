// What to loop over: the elements of broadcast tensors, or one block's share of the work.
#ifndef MSOPGEN_LOOPS_H_
#define MSOPGEN_LOOPS_H_

#include "broadcast.h"

namespace msopgen {

// The numbers from `first` up to, but not including, `last`.
struct Range {
  struct Iterator {
    int64_t operator*() const { return index; }
    bool operator!=(const Iterator& other) const { return index < other.index; }
    void operator++() { ++index; }

    int64_t index;
  };

  Iterator begin() const { return Iterator{first}; }
  Iterator end() const { return Iterator{last}; }

  int64_t first;
  int64_t last;
};

// With `parallel: true` the kernel runs `count` times at once, and each run must write only its own share.
struct Block {
  // This block's part of `total` items, which may be none:  for (int64_t row : args.block.Share(rows))
  Range Share(int64_t total) const { return Range{Start(id, total), Start(id + 1, total)}; }

  int64_t id;
  int64_t count;

 private:
  int64_t Start(int64_t block, int64_t total) const {
    return total / count * block + (block < total % count ? block : total % count);
  }
};

}  // namespace msopgen

#endif  // MSOPGEN_LOOPS_H_
