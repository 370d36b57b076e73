// What defines an op, and the helpers that the definitions share.
#pragma once

#include <isobit/catalogue.h>

#include <isobit/cpp/attribute.hpp>
#include <isobit/cpp/layout.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/sparse/pattern.hpp"

namespace isobit::host {

// A call whose layouts, dtypes and attribute types the catalogue has checked.
struct Question {
  std::span<const Layout> inputs;
  std::span<const isobit_attribute> attributes;
  Dtype out_dtype;
  const Pattern* pattern = nullptr;  // Of a sparse op, unless only its layouts are known.

  [[nodiscard]] const isobit_attribute* find(std::string_view name) const;
  [[nodiscard]] std::optional<std::span<const int64_t>> integers(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  // For an attribute that takes one number.
  [[nodiscard]] double real(std::string_view name, double fallback) const;
};

// The call as a plugin sees it, and the output as the application does.
struct Resolution {
  std::vector<Layout> inputs;
  Attributes attributes;
  Layout output;
  // The axes of size 1, by their bits, that the plugin's output has and the application's lacks.
  uint32_t hidden_axes = 0;
  std::vector<Layout> later_outputs;
  std::vector<Portion> portions;  // Of a sparse op: the pattern of each three outputs.

  [[nodiscard]] std::vector<Layout> outputs() const;
};

struct Op {
  const char* name;
  const char* summary;
  const char* guarantee;
  std::vector<const char*> inputs;
  std::vector<uint32_t> roles;  // Of the first inputs; the rest hold values.
  uint32_t optional_inputs = 0;
  bool variadic = false;
  bool sparse = false;
  std::vector<const char*> outputs{"output"};
  std::vector<Dtype> dtypes;
  std::vector<Dtype> out_dtypes;
  // If set, it gives the outputs of one input dtype, the default first, and so fills `out_dtypes`.
  std::vector<Dtype> (*outputs_of)(Dtype) = nullptr;
  std::vector<isobit_attribute_info> attributes;
  bool elementwise = false;     // So the output may be an input.
  uint32_t sample_rank = 1;     // Inputs of this many axes of size 1 make a valid call.
  bool sample_vectors = false;  // But those after the first have one axis.
  int64_t sample_size = 1;      // Or of this size.
  Attributes sample_attributes;
  Resolution (*resolve)(const Question&);
};

std::vector<Op> elementwise_ops();
std::vector<Op> fourier_ops();
std::vector<Op> function_ops();
std::vector<Op> move_ops();
std::vector<Op> random_ops();
std::vector<Op> reduction_ops();
std::vector<Op> matmul_ops();
std::vector<Op> conv2d_ops();
std::vector<Op> pool_ops();
std::vector<Op> normalization_ops();
std::vector<Op> sparse_ops();
std::vector<Op> accumulator_ops();

inline constexpr const char* rounds_once = "the exact result, rounded once";

// All, but for those of some classes.
std::vector<Dtype> dtypes_but(std::initializer_list<uint32_t> classes);
std::vector<Dtype> float_dtypes();
std::vector<Dtype> product_dtypes();

// For Op::outputs_of. A float gives floats and a complex number its like; an integer or bool gives
// floats, and but for a mean, integers.
std::vector<Dtype> sum_outputs(Dtype dtype);
std::vector<Dtype> mean_outputs(Dtype dtype);
std::vector<Dtype> extreme_outputs(Dtype dtype);
std::vector<Dtype> product_outputs(Dtype dtype);

inline isobit_attribute_info flag_attribute(const char* name, const char* summary) {
  return {sizeof(isobit_attribute_info), ISOBIT_ATTRIBUTE_FLAG, name, summary};
}

inline isobit_attribute_info integers_attribute(const char* name, const char* summary) {
  return {sizeof(isobit_attribute_info), ISOBIT_ATTRIBUTE_INTEGERS, name, summary};
}

inline isobit_attribute_info unsigned_attribute(const char* name, const char* summary) {
  return {sizeof(isobit_attribute_info), ISOBIT_ATTRIBUTE_UNSIGNED, name, summary};
}

inline isobit_attribute_info reals_attribute(const char* name, const char* summary) {
  return {sizeof(isobit_attribute_info), ISOBIT_ATTRIBUTE_REALS, name, summary};
}

inline isobit_attribute_info text_attribute(const char* name, const char* summary) {
  return {sizeof(isobit_attribute_info), ISOBIT_ATTRIBUTE_TEXT, name, summary};
}

inline std::string text_of(const Layout& layout) { return shape_text(shape_of(layout)); }

// By NumPy's rules; nothing if they do not fit.
std::optional<Shape> broadcast_shapes(std::span<const int64_t> a, std::span<const int64_t> b);
// `layout` must broadcast to `shape`.
Layout broadcast_to(const Layout& layout, std::span<const int64_t> shape);
Layout checked_broadcast(const Layout& layout, std::span<const int64_t> shape);
// For an elementwise op with no attributes.
Resolution resolve_broadcast(const Question& question);
// A negative axis counts from the last.
uint32_t axis_index(int64_t axis, const Layout& layout);
// The attribute `axis`, where it names one.
uint32_t single_axis(const Question& question, const Layout& layout, int64_t fallback);
// Adds axes of size 1, whose places in the result are the set bits.
Layout insert_axes(const Layout& layout, uint32_t axes);

// An attribute as `length` values from `least` on, repeating a shorter list whose length divides
// that. `fallback` serves if it is absent, or else `least`.
std::vector<int64_t> expanded(const Question& question, const char* name, size_t length,
                              int64_t least, std::span<const int64_t> fallback = {});

// Throws if the product of these sizes is more terms than the error bounds are proved for.
void check_terms(std::span<const int64_t> sizes);
void check_bias_dtype(const Question& question);

}  // namespace isobit::host
