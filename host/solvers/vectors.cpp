#include "host/solvers/vectors.hpp"

#include <bit>
#include <cmath>

#include "host/transfer.hpp"

namespace isobit::host {
namespace {

Kernel prepare(const Place& place, const char* op, const std::vector<View>& operands,
               size_t input_count, const Attributes& attributes) {
  const std::vector<isobit_attribute> views = views_of(attributes);
  const isobit_call call{.size = sizeof call,
                         .op = op,
                         .attributes = views.data(),
                         .attribute_count = static_cast<uint32_t>(views.size()),
                         .threads = place.threads};
  const std::shared_ptr<KnownPattern> known = pattern_of(call, operands);
  return {place.device, call, operands, input_count, known ? known->pattern() : nullptr};
}

double widen(const std::byte* element, Dtype dtype) {
  const auto load = [=](auto value) -> double {
    std::memcpy(&value, element, sizeof value);
    return value;
  };
  return dtype == ISOBIT_F64 ? load(double{}) : load(float{});
}

void write_scalar(const View& view, double value) {
  const auto store = [&](auto element) {
    view.buffer->memory.write(view.offset, &element, sizeof element);
  };
  view.layout.dtype == ISOBIT_F64 ? store(value) : store(static_cast<float>(value));
}

}  // namespace

View Place::run(const char* op, const std::vector<View>& inputs) const {
  const isobit_call call{.size = sizeof call, .op = op, .threads = threads};
  Operands operands(inputs.begin(), inputs.end());
  host::run(device, call, operands, 1);
  return operands.back();
}

View Place::allocate(Dtype dtype, const Shape& shape) const {
  return View::allocate(device, contiguous_layout(dtype, shape));
}

View Place::scalar(Dtype dtype, double value) const {
  View view = allocate(dtype, {});
  write_scalar(view, value);
  return view;
}

Step::Step(const Place& place, const char* op, const std::vector<View>& operands,
           size_t input_count, const Attributes& attributes)
    : kernel_(prepare(place, op, operands, input_count, attributes)), input_count_(input_count) {}

Vectors::Vectors(const Place& place, Dtype dtype, int64_t length)
    : place_(place),
      shape_{.layout = contiguous_layout(dtype, Shape{length})},
      coefficient_(place.allocate(dtype, {})),
      answer_(place.allocate(ISOBIT_F64, {})),
      clear_(place, "full", {shape_}, 0, {{"shape", length}, {"value", 0.0}}),
      copy_(place, "copy", {shape_, shape_}, 1),
      fma_(place, "fma", {coefficient_, shape_, shape_, shape_}, 3),
      divide_(place, "div", {shape_, coefficient_, shape_}, 2),
      dot_(place, "matmul", {shape_, shape_, answer_}, 2),
      maximum_(place, "amax", {shape_, answer_}, 1),
      minimum_(place, "amin", {shape_, answer_}, 1) {}

void Vectors::fma(double coefficient, const View& x, const View& y, const View& output) const {
  write_scalar(coefficient_, coefficient);
  fma_({coefficient_, x, y, output});
}

void Vectors::divide(const View& x, double coefficient, const View& output) const {
  write_scalar(coefficient_, coefficient);
  divide_({x, coefficient_, output});
}

double Vectors::dot(const View& x, const View& y) const {
  dot_({x, y, answer_});
  return read_scalar(answer_);
}

double Vectors::largest(const View& x) const {
  maximum_({x, answer_});
  const double maximum = read_scalar(answer_);
  minimum_({x, answer_});
  // Both are NaN, or neither.
  return std::max(std::abs(maximum), std::abs(read_scalar(answer_)));
}

double read_scalar(const View& view) {
  std::array<std::byte, sizeof(double)> bytes{};
  view.buffer->memory.read(view.offset, bytes.data(), element_bytes(view.layout.dtype));
  return widen(bytes.data(), view.layout.dtype);
}

double power_below(double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  const uint64_t exponent = bits >> 52 << 52;
  return std::bit_cast<double>(exponent != 0 ? exponent : std::bit_floor(bits));
}

Finding find_first(const View& vector, const std::function<bool(double)>& condition) {
  std::optional<Finding> found;
  int64_t index = 0;
  const Dtype dtype = vector.layout.dtype;
  stream_out(vector, [&](std::span<const std::byte> piece) {
    for (size_t at = 0; at < piece.size() && !found; at += element_bytes(dtype), ++index) {
      const double value = widen(&piece[at], dtype);
      if (condition(value)) found = {index, value};
    }
  });
  if (!found) fail(ISOBIT_INTERNAL, "a vector does not hold the value that its device reported");
  return *found;
}

}  // namespace isobit::host
