// The cases on structured inputs. A backend may choose its tier for each tile of outputs, so the
// products span several tiles of 64 by 64, and end inside one.
#include "conformance/cases/families.hpp"
#include "conformance/cases/structures.hpp"

namespace isobit::conformance {
namespace {

void add(CaseList& list, const Structure& structure, const std::string& suffix,
         std::vector<InputSpec> inputs, Attributes attributes = {}) {
  list.add("structured-" + (structure.name + suffix), std::move(inputs), std::move(attributes))
      .structure = &structure;
}

InputSpec lines_along(const CaseList& list, int64_t axis, Shape shape) {
  return {list.dtype(), std::move(shape), Fill::bell, axis};
}

void add_products(CaseList& list) {
  const auto product = [&](const Structure& structure, const char* suffix, int64_t rows,
                           int64_t terms, int64_t columns) {
    add(list, structure, suffix,
        {lines_along(list, 1, {rows, terms}), lines_along(list, 0, {terms, columns})});
  };
  const bool is_f32 = list.dtype() == ISOBIT_F32;
  for (const Structure& structure : structures()) {
    product(structure, "", is_f32 ? 130 : 70, is_f32 ? 150 : 75, is_f32 ? 70 : 67);
    if (list.is_thorough()) product(structure, "-large", 150, 300, 135);
  }
  // Sums of products of bytes overflow 32 bits from 2^17 terms, and soonest if all are alike.
  if (is_f32 || list.is_thorough()) product(find_structure("level"), "-deep", 5, 300007, 5);
}

void add_convolutions(CaseList& list) {
  if (!list.is_main_dtype()) return;
  for (const char* name :
       {"sparse-90", "post-relu", "outliers-both", "nan-row", "cancelling", "worst"}) {
    add(list, find_structure(name), "",
        {lines_along(list, 1, {1, 7, 9, 8}), lines_along(list, 1, {67, 7, 3, 3})},
        {{"padding", 1}});
  }
}

void add_sums(CaseList& list) {
  for (const Structure& structure : structures()) {
    if (!structure.suits_sums) continue;
    add(list, structure, "", {lines_along(list, 1, {2, 20011})}, {{"axis", 1}});
    if (list.is_main_dtype())
      add(list, structure, "-columns", {lines_along(list, 0, {300, 70})}, {{"axis", 0}});
  }
}

}  // namespace

void add_structured_cases(CaseList& list) {
  if (!find_format(list.dtype())) return;
  if (list.op() == "matmul") add_products(list);
  if (list.op() == "conv2d") add_convolutions(list);
  if (list.op() == "sum") add_sums(list);
}

}  // namespace isobit::conformance
