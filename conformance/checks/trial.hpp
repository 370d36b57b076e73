// One case on one device: the steps from which the check of each property is made.
#pragma once

#include <isobit/cpp/call.hpp>

#include "conformance/checks/monitor.hpp"
#include "conformance/checks/placed_tensor.hpp"
#include "conformance/outcome.hpp"

namespace isobit::conformance {

// Thrown when the device breaks a rule.
struct Violation : std::runtime_error {
  explicit Violation(const std::string& message, std::optional<Mismatch> wrong = {})
      : std::runtime_error(message), mismatch(std::move(wrong)) {}
  std::optional<Mismatch> mismatch;
};

// Thrown when a case needs an extension that the plugin is free to lack.
struct Absent : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Inputs, with the oracle's answer.
struct Sample {
  Sample(Call given, Answer right);

  Call call;
  Answer answer;
  Arrays poison;  // Unlike the answer in every bit, so that an element left unwritten shows.
};

// A sample's tensors on the device. It must not outlive the sample.
class Operands {
 public:
  // The nth tensor is shifted by n times `shift` elements.
  Operands(const Device& device, const Sample& sample, Placement placement, int64_t shift = 0);

  [[nodiscard]] const std::vector<Tensor>& inputs() const { return tensors_; }
  [[nodiscard]] const std::vector<Tensor>& outputs() const { return output_tensors_; }

  // Puts another sample of the same shapes into the same buffers.
  void refill(const Sample& sample);
  // Poisons the outputs, launches, and returns them. Throws if anything else has changed.
  [[nodiscard]] Arrays run(const Kernel& kernel) const;
  [[nodiscard]] Arrays read_outputs() const;
  void expect_unchanged_inputs() const;

 private:
  const Sample* sample_;
  std::vector<PlacedTensor> outputs_;
  std::vector<Tensor> output_tensors_;
  std::vector<PlacedTensor> inputs_;
  std::vector<Tensor> tensors_;
};

struct Trial {
  [[nodiscard]] const Device& device() const { return monitor.device(); }
  [[nodiscard]] Settings settings() const;
  [[nodiscard]] Operands place(const Sample& given, int64_t shift = 0) const;
  [[nodiscard]] Kernel prepare(const Operands& tensors, const Settings& with) const;
  [[nodiscard]] Sample sample_of(Call call) const;
  // The case's inputs for another seed.
  [[nodiscard]] Sample other_sample(uint64_t number) const;

  // By the mode's rule, with the inputs of a wrong element filled in.
  [[nodiscard]] Outcome assess(const Arrays& outputs, const Sample& given) const;
  // Both throw a Violation that names the circumstance, such as "with 4 threads".
  void expect_right(const Arrays& outputs, const Sample& given, const std::string& when) const;
  void expect_same(const Arrays& outputs, const std::string& when) const;

  Monitor& monitor;
  const Case& test;
  uint64_t seed;
  std::optional<uint64_t> ulp_limit;
  std::optional<isobit_bound> declared;
  const Sample& sample;
  const Kernel& kernel;  // With the default settings.
  Operands& operands;
  Outcome& outcome;
  Arrays first{};  // The outputs of that kernel's first launch.
};

// Throws unless the case's property holds. The first launch has been judged right.
void check_property(Trial& trial);

// The lowest failing row must be named as one after another is mended.
void check_pivots(Trial& trial);

// Those of abi_rules.cpp.
void check_older_structs(Trial& trial);
void check_newer_structs(Trial& trial);
void check_unknown_attribute(Trial& trial);
void check_unknown_op(Trial& trial);
void check_unknown_option(Trial& trial);
void check_absent_extension(Trial& trial);
void check_out_of_memory(Trial& trial);
void check_transfers(Trial& trial);
void check_lifetimes(Trial& trial);

// Those of runtime.cpp and routines.cpp.
void check_queues(Trial& trial);
void check_graphs(Trial& trial);
void check_native(Trial& trial);
void check_native_context(Trial& trial);
void check_routines(Trial& trial);
void check_reset(Trial& trial);
// A launch that fails on these inputs must do so on a queue and in a graph too.
void check_late_failure(Trial& trial, const Sample& wrong, const Error& expected);

inline Detail detail_for(isobit_mode mode, bool is_declared) {
  return mode == ISOBIT_EXACT ? Detail::bits : is_declared ? Detail::terms : Detail::bound;
}

}  // namespace isobit::conformance
