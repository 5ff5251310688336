// Matrix products, in blocks that fit the caches, around a tile of sums that fits the registers.
#ifndef MSOPGEN_FORMULA_PRODUCT_H_
#define MSOPGEN_FORMULA_PRODUCT_H_

#include "formula_program.h"

namespace msopgen {
namespace formula {

#if defined(__AVX512F__)
const int64_t kVectorBytes = 64;
#elif defined(__AVX__)
const int64_t kVectorBytes = 32;
#else
const int64_t kVectorBytes = 16;
#endif

template <typename T, bool = std::is_arithmetic<T>::value>
struct Lanes {
  using Item = T;
  using Vector = T;
};

template <typename T>
struct Lanes<T, true> {
  using Item = Wrapping<T>;
  typedef Item Vector __attribute__((vector_size(kVectorBytes), may_alias, aligned(sizeof(T))));
};

// Its accesses are to the left matrix, the right one and the result. Its own axes are those of the batches and the rows.
class Multiplying : public Stage {
 public:
  int64_t rows = 0, depth = 0, columns = 0;
  Strip left = {}, right = {};  // the strides of each

 protected:
  // Adds the product of the current matrices to the result.
  virtual void Multiply() = 0;

  void Run(Range elements, Range, int64_t) override {
    left.row_stride = accesses[0]->strides.back();
    for (int64_t next = elements.first; next < elements.last; next += rows) {
      // Rows go together while they have one matrix on the right.
      const int64_t together = accesses[1]->strides.back() == 0 ? dims.back() - next % dims.back() : 1;
      rows = Locate(next, std::min(together, elements.last - next)).count;
      Multiply();
    }
  }

  void Read(size_t access, const Strip& strides, Range down, Range across, void* to) const {
    const Storage& storage = *accesses[access]->storage;
    const int64_t offset = accesses[access]->at + down.first * strides.row_stride + across.first * strides.stride;
    const int64_t tall = down.last - down.first, wide = across.last - across.first;
    storage.codec.read(storage.data, Strip{offset, tall, strides.row_stride, wide, strides.stride}, to);
  }
};

template <typename T>
class Product : public Multiplying {
  using Vector = typename Lanes<T>::Vector;
  using Item = typename Lanes<T>::Item;
  // A tile has kTall rows of two vectors.
  enum : int64_t { kTall = 6, kWide = 2 * sizeof(Vector) / sizeof(T), kDeep = 256, kRows = 96, kColumns = 1024 };

  void Multiply() override {
    T* result = static_cast<T*>(accesses[2]->storage->data) + (accesses[2]->at - accesses[2]->storage->origin);
    for (int64_t i = 0; i < rows * columns; ++i) result[i] = T();
    const int64_t deepest = std::min<int64_t>(depth, kDeep);
    T* a = a_.Reserve<T>(deepest * (std::min<int64_t>(rows, kRows) + kTall));
    T* b = b_.Reserve<T>(deepest * (std::min<int64_t>(columns, kColumns) + kWide));
    for (int64_t column = 0; column < columns; column += kColumns) {
      const int64_t wide = std::min<int64_t>(columns - column, kColumns);
      for (int64_t k = 0; k < depth; k += kDeep) {
        const int64_t deep = std::min<int64_t>(depth - k, kDeep);
        for (int64_t j = 0; j < wide; j += kWide) {
          Pack(Range{k, k + deep}, Range{column + j, column + std::min<int64_t>(j + kWide, wide)}, b + j * deep);
        }
        for (int64_t row = 0; row < rows; row += kRows) {
          const int64_t tall = std::min<int64_t>(rows - row, kRows);
          Read(0, left, Range{row, row + tall}, Range{k, k + deep}, a);
          for (int64_t i = tall * deep; i < CeilDiv(tall, kTall) * kTall * deep; ++i) a[i] = T();
          for (int64_t j = 0; j < wide; j += kWide) {
            for (int64_t i = 0; i < tall; i += kTall) {
              AddTile(a + i * deep, b + j * deep, deep, result + (row + i) * columns + column + j, tall - i, wide - j);
            }
          }
        }
      }
    }
  }

  // Columns of the right matrix, filled up to kWide.
  void Pack(Range down, Range across, T* to) const {
    Read(1, right, down, across, to);
    const int64_t count = across.last - across.first;
    for (int64_t k = down.last - down.first; count < kWide && k-- > 0;) {
      for (int64_t j = kWide; j-- > 0;) to[k * kWide + j] = j < count ? to[k * count + j] : T();
    }
  }

  __attribute__((noinline)) void AddTile(const T* a, const T* b, int64_t deep, T* to, int64_t tall, int64_t wide) {
    const Vector* pairs = reinterpret_cast<const Vector*>(b);
    Vector sums[kTall][2] = {};
    for (int64_t k = 0; k < deep; ++k, pairs += 2) {
      for (int64_t i = 0; i < kTall; ++i) {
        sums[i][0] += pairs[0] * Item(a[i * deep + k]);
        sums[i][1] += pairs[1] * Item(a[i * deep + k]);
      }
    }
    if (tall >= kTall && wide >= kWide) {
      for (int64_t i = 0; i < kTall; ++i) {
        for (int64_t j = 0; j < 2; ++j) reinterpret_cast<Vector*>(to + i * columns)[j] += sums[i][j];
      }
      return;
    }
    T edge[kTall][kWide];
    for (int64_t i = 0; i < kTall; ++i) {
      for (int64_t j = 0; j < 2; ++j) reinterpret_cast<Vector*>(edge[i])[j] = sums[i][j];
    }
    for (int64_t i = 0; i < std::min<int64_t>(tall, kTall); ++i, to += columns) {
      for (int64_t j = 0; j < std::min<int64_t>(wide, kWide); ++j) to[j] = Add(to[j], edge[i][j]);
    }
  }

  Memory a_, b_;
};

// Takes the last two axes off a layout, and gives their sizes and strides.
MSOPGEN_ONCE inline Strip Matrix(Layout* layout) {
  const size_t rank = layout->dims.size() - 2;
  const Strip matrix = {0, layout->dims[rank], layout->strides[rank], layout->dims.back(), layout->strides.back()};
  layout->dims.resize(rank);
  layout->strides.resize(rank);
  return matrix;
}

// As in NumPy, a vector is a row on the left and a column on the right, and the result loses that axis.
MSOPGEN_ONCE inline const Place* Multiplied(Program& program, Multiplying* stage, const Codec& codec, const Place* left,
                                            const Place* right) {
  Layout a = left->layout, b = right->layout;
  const std::string problem = "shapes " + Text(a.dims) + " and " + Text(b.dims) + " have no matrix product";
  if (a.dims.empty() || b.dims.empty()) program.Fail(problem);
  const bool is_row = a.dims.size() == 1, is_column = b.dims.size() == 1;
  if (is_row) a = Views().NewAxis(a, 0);
  if (is_column) b = Views().NewAxis(b, 1);
  stage->left = Matrix(&a);
  stage->right = Matrix(&b);
  if (stage->left.count != stage->right.rows) program.Fail(problem);
  stage->depth = stage->left.count;
  stage->columns = stage->right.count;
  Dims dims = stage->dims = program.Broadcast(a.dims, b.dims);
  if (!is_row) dims.push_back(stage->left.rows);
  if (!is_column) dims.push_back(stage->columns);
  const Place* result = program.Temporary(codec, dims);
  stage->dims.push_back(stage->left.rows);
  a.dims.push_back(stage->left.rows);
  a.strides.push_back(stage->left.row_stride);
  b = Views().NewAxis(b, static_cast<int64_t>(b.dims.size()));
  Layout c = Dense(stage->dims);
  for (int64_t& stride : c.strides) stride *= stage->columns;
  stage->cost = stage->columns * (stage->depth + 1);
  stage->least = 1152;  // each turn packs the right matrix again
  program.Attach(stage, left->storage, a, false, false)->is_whole = true;
  program.Attach(stage, right->storage, b, false, false)->is_whole = true;
  program.Attach(stage, result->storage, c, true, false)->reach = stage->columns - 1;
  if (Count(dims) != 0) program.Add(stage);
  return result;
}

template <typename T>
Array<T> Multiply(Program& program, Array<T> left, Array<T> right) {
  return {Multiplied(program, program.Own(new Product<T>), Codec::Of<T>(), left.place, right.place)};
}

}  // namespace formula
}  // namespace msopgen

#endif  // MSOPGEN_FORMULA_PRODUCT_H_
