// Builds an op out of others, with the values between them in the workspace.
#pragma once

#include "plugins/common/problems.hpp"

namespace isobit::plugin {

struct Value {
  Slot slot;
  Layout layout;

  // The real (0) or the imaginary (1) parts of a complex value.
  [[nodiscard]] Value part(int index) const;
  // Axes of size 1 are repeated.
  [[nodiscard]] Value broadcast_like(const Value& other) const;
};

class SequenceBuilder {
 public:
  explicit SequenceBuilder(const Request& request) : request_(request) {}

  [[nodiscard]] Value input(int index) const { return {{index}, request_.inputs()[index]}; }
  [[nodiscard]] Value output() const { return {{}, request_.output()}; }
  // In C order.
  Value scratch(Dtype dtype, std::span<const int64_t> shape);

  void add(Problem problem, const std::vector<Value>& inputs, const Value& output);
  // Takes the op in the host's canonical form.
  void run(const char* op, const std::vector<Value>& inputs, const Value& output,
           const Attributes& attributes = {});
  // For an elementwise op, whose inputs it broadcasts.
  void map(const char* op, std::vector<Value> inputs, const Value& output);
  // The value itself if it has that dtype. A broadcast one is cast once.
  Value cast(const Value& value, Dtype dtype);
  void fill(const Value& value, uint64_t bits);
  Sequence finish();

 private:
  const Request& request_;
  Arena scratch_;
  Sequence sequence_;
};

// The same op, on its inputs cast to a float that holds them. Wider ones stay as they are.
Sequence on_inputs_as(const Request& request, Dtype dtype);
// For an output of f4e2m1, of which `bytewise` writes each element to a byte.
Sequence with_packed_output(const Request& request, Problem bytewise);

}  // namespace isobit::plugin
