// The ops, and the checking of a call against them.
#pragma once

#include <isobit/call.h>
#include <isobit/catalogue.h>

#include <span>
#include <string_view>
#include <vector>

#include "host/ops/op.hpp"

namespace isobit::host {

// An op together with its description in the C API's form.
class CatalogueEntry {
 public:
  explicit CatalogueEntry(Op definition);
  CatalogueEntry(const CatalogueEntry&) = delete;
  CatalogueEntry& operator=(const CatalogueEntry&) = delete;

  [[nodiscard]] const Op& op() const { return op_; }
  [[nodiscard]] const isobit_op_info& info() const { return info_; }
  [[nodiscard]] const isobit_attribute_info& attribute(std::string_view name) const;
  [[nodiscard]] std::string input_name(size_t index) const;

  // Checks the call, and puts it into canonical form. `out_dtype` may be ISOBIT_NO_DTYPE, and
  // `pattern` NULL.
  [[nodiscard]] Resolution resolve(std::span<const Layout> inputs,
                                   std::span<const isobit_attribute> attributes, Dtype out_dtype,
                                   const Pattern* pattern) const;
  void check_output_count(size_t count) const;

 private:
  // Returns that of the values.
  [[nodiscard]] Dtype check_input_dtypes(std::span<const Layout> inputs) const;

  Op op_;
  std::vector<const isobit_attribute_info*> attributes_;
  isobit_op_info info_{};
};

// NULL past the last.
const CatalogueEntry* op_at(size_t index);
const CatalogueEntry& find_op(std::string_view name);
Dtype find_dtype(std::string_view name);

// Copies the application's call, and checks what needs no catalogue.
isobit_call read_call(const isobit_call* given);

inline bool is_vendor_op(std::string_view name) { return name.find('.') != std::string_view::npos; }
inline bool is_sparse_op(std::string_view name) {
  return !is_vendor_op(name) && find_op(name).op().sparse;
}

}  // namespace isobit::host
