// The ABI's own rules. Each check ends in a launch, since the device must stay usable.
#include <fmt/format.h>

#include "conformance/checks/trial.hpp"

namespace isobit::conformance {
namespace {

constexpr const char* unknown_name = "isobit.no_such_thing";

void run_tampered(Trial& trial, const Monitor::Tampering& tampering, const std::string& when) {
  trial.monitor.tampering = tampering;
  try {
    trial.expect_same(trial.operands.run(trial.prepare(trial.operands, trial.settings())), when);
  } catch (const Error& error) {
    // Even "unsupported" is wrong, as the same request was served before.
    throw Violation(when + ": " + error.what());
  }
}

template <class Action>
void expect_status(Trial& trial, isobit_status expected, const std::string& what, Action action) {
  isobit_status status = ISOBIT_OK;
  try {
    action();
  } catch (const Error& error) {
    status = error.status();
  }
  if (status != expected)
    throw Violation(fmt::format("{} gave status {}, not {}", what, status, expected));
  run_tampered(trial, {}, "after " + what);
}

}  // namespace

void check_older_structs(Trial& trial) {
  run_tampered(trial, {.age = Age::older}, "with an older host's shorter structs");
}

void check_newer_structs(Trial& trial) {
  run_tampered(trial, {.age = Age::newer}, "with a newer host's longer structs");
}

void check_unknown_attribute(Trial& trial) {
  run_tampered(trial, {.unknown_attribute = "no_such_attribute"}, "after an unknown attribute");
}

void check_unknown_op(Trial& trial) {
  // It starts like a known one, to catch a match on a prefix.
  const std::string op = trial.test.op + "_no_such_op";
  run_tampered(trial, {.unknown_op = op.c_str()}, "after an unknown op");
}

void check_unknown_option(Trial& trial) {
  Options options = trial.monitor.options();
  options[unknown_name] = "1";
  expect_status(trial, ISOBIT_INVALID_ARGUMENT, "an unknown option",
                [&] { open(trial.device().id(), options); });
}

void check_absent_extension(Trial& trial) {
  const auto find = trial.monitor.table().extension;
  for (const auto& [name, version] :
       {std::pair{unknown_name, 1U}, {ISOBIT_BOUNDS_EXTENSION, 0x7FFFFFFFU}}) {
    if (find != nullptr && find(name, version) != nullptr)
      throw Violation(fmt::format("it offers the unknown extension {}, version {}", name, version));
  }
  run_tampered(trial, {}, "after an unknown extension");
}

void check_out_of_memory(Trial& trial) {
  expect_status(trial, ISOBIT_OUT_OF_MEMORY, "allocating 2^50 bytes",
                [&] { return trial.device().empty(ISOBIT_U8, {int64_t{1} << 50}); });
}

void check_transfers(Trial& trial) {
  Random random(trial.seed, "transfers");
  Array held = make_input({ISOBIT_U8, {4099}, Fill::bits}, random);
  const Tensor tensor = trial.device().upload(ISOBIT_U8, held.bytes, held.shape);
  for (const auto& [offset, size] : {std::pair{1, 1}, {3, 7}, {254, 5}, {1000, 2049}, {4098, 1}}) {
    const Array piece = make_input({ISOBIT_U8, {size}, Fill::bits}, random);
    check(isobit_write(tensor.raw().buffer, offset, piece.bytes.data(), size));
    std::ranges::copy(piece.bytes, held.bytes.begin() + offset);
    std::vector<std::byte> back(size + guard_bytes, guard_byte);
    check(isobit_read(tensor.raw().buffer, offset, back.data(), size));
    std::vector<std::byte> expected = piece.bytes;
    expected.resize(back.size(), guard_byte);
    if (back != expected || tensor.to_bytes() != held.bytes)
      throw Violation(fmt::format("moving {} byte(s) at offset {} went wrong", size, offset));
  }
  run_tampered(trial, {}, "after partial transfers");
}

void check_lifetimes(Trial& trial) {
  std::optional<Operands> gone = trial.place(trial.sample);
  std::optional<Kernel> earlier = trial.prepare(*gone, trial.settings());
  const Kernel later = trial.prepare(*gone, trial.settings());
  trial.expect_same(gone->run(later), "with a second kernel");
  const Sample other = trial.other_sample(0);
  gone->refill(other);
  earlier.reset();
  gone.reset();
  trial.expect_same(trial.operands.run(later), "once a kernel's twin and first buffers are gone");
  {
    const Monitor second(trial.device().id(), trial.monitor.options());
    const Operands on_second(second.device(), other, Placement::dense);
  }
  trial.expect_same(trial.operands.run(later), "once the device was opened again, and that closed");
}

}  // namespace isobit::conformance
