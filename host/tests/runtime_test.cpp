#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <thread>

#include "testing/catch.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

using namespace isobit;
using namespace isobit::testing;

namespace {

Device open_toy(const std::string& name) {
  load_plugin(std::string(TOY_FOLDER) + "/isobit_" + name + ".so");
  return open(name);
}

// Runs `check` in a forked child, which has ten seconds.
template <class Check>
bool holds_in_child(Check check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    bool held = false;
    to_status([](isobit_status status, const char*) { return status; }, [&] { held = check(); });
    _exit(held ? 0 : 1);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

uint64_t tasks_on_workers() {
  uint64_t count = 0;
  isobit_count_tasks(nullptr, &count);
  return count;
}

// Used, and then released, after main has returned.
struct LateUser {
  Tensor tensor;
  ~LateUser() {
    float value = 0;
    if (tensor.raw().buffer.handle == 0) return;
    if (isobit_read_tensor(&tensor.raw(), &value, sizeof value) != ISOBIT_OK || value != 7)
      _exit(1);
  }
} late_user;

}  // namespace

TEST_CASE("a released or misused handle is an error, also after its slot is reused") {
  const Device cpu = open();
  isobit_buffer stale{};
  isobit_buffer fresh{};
  check(isobit_allocate(cpu.raw(), 4, &stale));
  check(isobit_release(stale));
  check(isobit_allocate(cpu.raw(), 4, &fresh));
  REQUIRE(isobit_write(stale, 0, "abc", 4) == ISOBIT_STALE_HANDLE);
  REQUIRE(isobit_release(stale) == ISOBIT_STALE_HANDLE);
  REQUIRE(isobit_close({fresh.handle}) == ISOBIT_STALE_HANDLE);
  REQUIRE(isobit_write(fresh, 1, "abc", 4) == ISOBIT_INVALID_ARGUMENT);
  REQUIRE(isobit_write(fresh, 0, nullptr, 4) == ISOBIT_INVALID_ARGUMENT);
  REQUIRE(isobit_release(fresh) == ISOBIT_OK);
}

TEST_CASE("a buffer keeps its device alive, also at exit") {
  const isobit_option scalar{"isa", "scalar"};
  isobit_device device{};
  isobit_tensor raw{};
  const float seven = 7;
  check(isobit_open("cpu", &scalar, 1, &device));
  check(isobit_create_tensor(device, ISOBIT_F32, nullptr, 0, &seven, &raw));
  check(isobit_close(device));
  late_user.tensor = Tensor({}, raw);
  REQUIRE(late_user.tensor.to_vector<float>() == std::vector<float>{7});
}

TEST_CASE("a call struct from an older or a newer program is read by its size") {
  const Layout input = contiguous_layout(ISOBIT_F32, Shape{3});
  Layout output{};
  isobit_call older{.size = ISOBIT_SIZE_THROUGH(isobit_call, op), .op = "sum", .out_dtype = 999};
  REQUIRE(isobit_infer(&older, &input, 1, &output, 1) == ISOBIT_OK);
  const std::pair<isobit_call, uint64_t> newer{{.size = sizeof(isobit_call) + 8, .op = "sum"}, 0};
  REQUIRE(isobit_infer(&newer.first, &input, 1, &output, 1) == ISOBIT_OK);
  older.size = 0;
  REQUIRE(isobit_infer(&older, &input, 1, &output, 1) == ISOBIT_INVALID_ARGUMENT);
}

TEST_CASE("the caller's floating-point environment changes no result, and is left as it was") {
  const Device cpu = open();
  std::vector<uint32_t> a(100'000, 0x3F800000);
  std::vector<uint32_t> b(a.size(), 0x30800000);
  a[1] = b[1] = 1;
  std::vector<uint32_t> expected = a;
  expected[1] = 2;
  const Tensor x = upload(cpu, ISOBIT_F32, a, {100'000});
  const Tensor y = upload(cpu, ISOBIT_F32, b, {100'000});

  std::fesetenv(FE_DFL_ENV);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  constexpr uint32_t flush_to_zero = 0x8040;
  _mm_setcsr(_mm_getcsr() | flush_to_zero);
  const uint32_t before = _mm_getcsr();
#endif
  const Tensor total = add(x, y, {.threads = 4, .chunk = 256});
#ifdef __x86_64__
  CHECK(_mm_getcsr() == before);
#endif
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetenv(FE_DFL_ENV);
  REQUIRE(read_as<uint32_t>(total) == expected);
}

TEST_CASE("loading a library that changes the rounding mode leaves it as it was") {
  open_toy("rounding");
  const volatile float tiny = 0x1p-30F;
  REQUIRE(std::fegetround() == FE_TONEAREST);
  REQUIRE(1.0F + tiny == 1.0F);
}

TEST_CASE("a forked child computes on the CPU with its own workers, and other devices refuse") {
  const Tensor x = strided(floats(open(), {1}), {600, 600}, {0, 0});
  const Tensor on_toy = floats(open_toy("toy"), {1});
  const auto computes = [&] {
    const uint64_t before = tasks_on_workers();
    bool right = true;
    while (right && tasks_on_workers() == before) {
      right = matmul(x, x, {.mode = ISOBIT_FAST, .threads = 4}).to_vector<float>() ==
              std::vector<float>(360'000, 600);
    }
    return right;
  };
  REQUIRE(computes());
  REQUIRE(holds_in_child(computes));
  REQUIRE(holds_in_child([&] {
    float value = 0;
    return isobit_read_tensor(&on_toy.raw(), &value, sizeof value) == ISOBIT_DEVICE_LOST;
  }));
}

TEST_CASE("several application threads launch one kernel at once") {
  const Device cpu = open();
  const Tensor shape_only = cpu.empty(ISOBIT_F32, {100'000});
  const Kernel kernel(cpu, "sum", {shape_only}, {cpu.empty(ISOBIT_F32, {})},
                      {.threads = 3, .chunk = 1024});
  std::atomic<int> right = 0;
  {
    std::vector<std::jthread> threads;
    for (const float term : {1.0F, 2.0F, 3.0F, 4.0F}) {
      threads.emplace_back([&, term] {
        const Tensor x = floats(cpu, std::vector<float>(100'000, term));
        const Tensor total = cpu.empty(ISOBIT_F32, {});
        for (int round = 0; round < 200; ++round) {
          kernel.launch({x}, {total});
          if (total.to_vector<float>()[0] == term * 100'000) ++right;
        }
      });
    }
  }
  REQUIRE(right == 800);
}

TEST_CASE("a vendor op reaches its plugin, with its tensors packed") {
  const Device toy = open_toy("toy");
  const Tensor x = strided(floats(toy, {1, 2, 3}), {3}, {-1}, 2);
  const Tensor buffer = floats(toy, {0, 0, 0, 0, 0});
  const Tensor y = strided(buffer, {3}, {2});
  Kernel(toy, "toy.negate", {x}, {y}).launch({x}, {y});
  REQUIRE(buffer.to_vector<float>() == std::vector<float>{-3, 0, -2, 0, -1});
  require_error(ISOBIT_UNSUPPORTED, "toy.negate is not implemented",
                [&] { return Kernel(open(), "toy.negate", {x}, {y}); });
  require_error(ISOBIT_UNSUPPORTED, "a toy cannot do that", [&] { mul(x, x); });
}

TEST_CASE("an attribute of an unknown type reaches no plugin") {
  const int64_t value = 1;
  const isobit_attribute attribute{"speed", 99, 1, &value};
  const isobit_call call{
      .size = sizeof call, .op = "toy.negate", .attributes = &attribute, .attribute_count = 1};
  const Device toy = open_toy("toy");
  const Tensor x = floats(toy, {1});
  isobit_kernel kernel{};
  require_error(ISOBIT_INVALID_ARGUMENT, "speed has the unknown type 99",
                [&] { check(isobit_prepare(toy.raw(), &call, &x.raw(), 1, nullptr, 0, &kernel)); });
}

TEST_CASE("a pending file appears at its commit, and never after a failed write") {
  const std::string path = std::string(TOY_FOLDER) + "/pending-" + std::to_string(getpid());
  const PendingFile spoilt(path);
  require_error(ISOBIT_INVALID_ARGUMENT, ".npy", [&] { spoilt.write(floats(open(), {1})); });
  require_error(ISOBIT_INVALID_ARGUMENT, "a write to it failed", [&] { spoilt.commit(); });
  const PendingFile file(path);
  file.write("text");
  REQUIRE(access(path.c_str(), F_OK) != 0);
  file.commit();
  require_error(ISOBIT_INVALID_ARGUMENT, "was committed", [&] { file.write("more"); });
  REQUIRE(unlink(path.c_str()) == 0);
}

TEST_CASE("with the search off, only plugins loaded by their path are found") {
  REQUIRE(holds_in_child([] {
    setenv("ISOBIT_PLUGIN_PATH", TOY_FOLDER, 1);
    isobit_device device{};
    isobit_set_search(0);
    const isobit_status hidden = isobit_open("flushing", nullptr, 0, &device);
    isobit_set_search(1);
    return hidden == ISOBIT_INVALID_ARGUMENT &&
           isobit_open("flushing", nullptr, 0, &device) == ISOBIT_OK;
  }));
}
