#include "plugins/common/sparse/pivots.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cstring>

namespace isobit::plugin {
namespace {

std::string text_of(Dtype dtype, uint64_t bits) {
  if (isobit_is_nan(dtype, bits)) return "not a number";
  std::array<char, 32> text{};
  const auto write = [&](auto value) { return std::to_chars(text.begin(), text.end(), value).ptr; };
  return {text.begin(), dtype == ISOBIT_F64
                            ? write(std::bit_cast<double>(bits))
                            : write(std::bit_cast<float>(static_cast<uint32_t>(bits)))};
}

}  // namespace

Error Pivots::error(uint32_t target, uint64_t bits) const {
  return {ISOBIT_NUMERICAL, explain(row_of(target), bits)};
}

void Pivots::raise(uint32_t target, const std::byte* values) const {
  if (target == no_failure) return;
  const size_t row = row_of(target);
  const auto bytes = static_cast<size_t>(element_bytes(static_cast<Dtype>(recipe.dtype)));
  uint64_t bits = 0;
  if (!absent[row]) std::memcpy(&bits, values + places[row] * bytes, bytes);
  throw error(target, bits);
}

size_t Pivots::row_of(uint32_t target) const {
  if (recipe.kind == RECURRENCE_SOLVE) return target;
  return static_cast<size_t>(std::ranges::lower_bound(places, target) - places.begin());
}

std::string Pivots::explain(size_t row, uint64_t bits) const {
  const auto dtype = static_cast<Dtype>(recipe.dtype);
  const bool solves = recipe.kind == RECURRENCE_SOLVE;
  const std::string where =
      "row " + std::to_string(row) + " (index " + std::to_string(row) + ", counting from 0)";
  if (absent[row] && recipe.shift == 0) {
    return where + " has no diagonal entry, so its pivot is absent; " +
           (solves ? "set unit_diagonal if the diagonal is 1, or set a shift"
                   : "set a diagonal shift, or reorder the rows to fill the diagonal");
  }
  const uint64_t pivot = solves ? isobit_soft_add(dtype, bits, recipe.shift) : bits;
  const std::string start = "the pivot in " + where + " is " + text_of(dtype, pivot);
  if (!isobit_is_finite(dtype, pivot)) {
    return start + (isobit_is_nan(dtype, pivot) ? "" : ", which is not finite") +
           "; look for such values in the matrix, " +
           (solves ? "on its diagonal" : "scale it, or set a diagonal shift");
  }
  const std::string remedy = std::string(recipe.shift == 0 ? "set a" : "set a larger") +
                             " diagonal shift" +
                             (recipe.threshold == 0 ? "" : ", or lower the threshold");
  if (recipe.kind == RECURRENCE_CHOLESKY && pivot > isobit_sign_bit(dtype)) {
    return start + ", which is negative, as it can be even for a positive definite matrix; " +
           remedy + ", or use ilu0";
  }
  if (isobit_magnitude(dtype, pivot) == 0) {
    return "the pivot in " + where + " is zero; " + remedy;
  }
  return start + ", which is within the threshold of " + text_of(dtype, recipe.threshold) + "; " +
         remedy;
}

}  // namespace isobit::plugin
