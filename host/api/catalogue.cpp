#include "host/catalogue.hpp"

#include <isobit/catalogue.h>

#include "host/run.hpp"

using namespace isobit::host;

const isobit_op_info* isobit_op_at(uint32_t index) {
  const CatalogueEntry* entry = nullptr;
  guarded([&] { entry = op_at(index); });
  return entry == nullptr ? nullptr : &entry->info();
}

isobit_status isobit_find_op(const char* name, const isobit_op_info** op) {
  return guarded([&] { required(op, "op") = &find_op(required_text(name, "name")).info(); });
}

isobit_status isobit_find_attribute(const char* op, const char* name,
                                    const isobit_attribute_info** attribute) {
  return guarded([&] {
    const CatalogueEntry& entry = find_op(required_text(op, "op"));
    in_context(op, [&] {
      required(attribute, "attribute") = &entry.attribute(required_text(name, "name"));
    });
  });
}

isobit_status isobit_find_dtype(const char* name, isobit_dtype* dtype) {
  return guarded([&] { required(dtype, "dtype") = find_dtype(required_text(name, "name")); });
}

isobit_status isobit_supports(isobit_device device, const char* op, isobit_dtype dtype,
                              isobit_mode mode) {
  return guarded([&] {
    const CatalogueEntry& entry = find_op(required_text(op, "op"));
    const std::vector<isobit_attribute> attributes = views_of(entry.op().sample_attributes);
    const bool has_inputs = entry.info().input_count > 0;
    const isobit_call call{.size = sizeof call,
                           .mode = mode,
                           .op = op,
                           .attributes = attributes.data(),
                           .attribute_count = static_cast<uint32_t>(attributes.size()),
                           .out_dtype = has_inputs ? ISOBIT_NO_DTYPE : dtype};
    const size_t input_count = has_inputs ? std::max(entry.info().required_input_count, 1U) : 0;
    std::vector<isobit::Layout> layouts;
    std::vector<View> operands;
    for (const uint32_t role : std::span(entry.op().roles).first(input_count)) {
      const std::array by_role{dtype, ISOBIT_BOOL, ISOBIT_I64};
      const bool is_vector = entry.op().sample_vectors && !layouts.empty();
      const isobit::Shape shape(is_vector ? 1 : entry.op().sample_rank, entry.op().sample_size);
      layouts.push_back(isobit::contiguous_layout(by_role.at(role), shape));
      operands.push_back({.layout = layouts.back()});
    }
    std::shared_ptr<const Pattern> pattern;
    if (entry.op().sparse) {
      pattern = std::make_shared<Pattern>(std::vector<int64_t>{0, 1}, std::vector<int64_t>{0});
      operands[0].layout.shape[0] = layouts[0].shape[0] = 2;
    }
    for (const isobit::Layout& output :
         infer(call, layouts, entry.info().output_count, pattern.get())) {
      operands.push_back({.layout = output});
    }
    const Kernel prepared(find_handle<Device>(device.handle), read_call(&call), operands,
                          input_count, pattern);
  });
}

isobit_status isobit_declared_bound(isobit_device device, const char* op, isobit_dtype dtype,
                                    isobit_bound* bound) {
  return guarded([&] {
    const uint32_t size = required(bound, "bound").size;
    if (size < ISOBIT_SIZE_THROUGH(isobit_bound, accumulator)) {
      invalid("bound.size is {}; set it to sizeof(isobit_bound)", size);
    }
    if (!is_vendor_op(required_text(op, "op"))) find_op(op);
    isobit::describe(dtype);
    isobit_bound found = find_handle<Device>(device.handle)->declared_bound(op, dtype);
    found.size = std::min<uint32_t>(size, sizeof found);
    std::memcpy(bound, &found, found.size);
  });
}
