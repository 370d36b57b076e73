#include <isobit/isobit.hpp>
#include <numeric>

#include "testing/catch.hpp"

using namespace isobit;

namespace {

using Values = std::vector<int32_t>;

Tensor counting(const Shape& shape) {
  Values values(element_count(shape));
  std::iota(values.begin(), values.end(), 0);
  return open("cpu").upload(std::span(values), shape);
}

template <class Action>
bool is_refused(Action action, const std::string& cause) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(error.what()).find(cause) != std::string::npos;
  }
  return false;
}

}  // namespace

TEST_CASE("views narrow, transpose and broadcast without a copy") {
  const Tensor x = counting({2, 3});
  CHECK(x.narrow(-1, -2, 2).to_vector<int32_t>() == Values{1, 2, 4, 5});
  CHECK(x.transpose().to_vector<int32_t>() == Values{0, 3, 1, 4, 2, 5});
  CHECK(counting({2, 1, 2}).transpose({-1, 0, 1}).to_vector<int32_t>() == Values{0, 2, 1, 3});
  CHECK(x.narrow(1, 2, 1).broadcast({2, 2}).to_vector<int32_t>() == Values{2, 2, 5, 5});
  CHECK(x.narrow(0, 2, 0).size() == 0);
  CHECK(x.transpose().raw().buffer.handle == x.raw().buffer.handle);
}

TEST_CASE("a reshape keeps the order of the elements wherever the strides allow one") {
  const Tensor x = counting({4, 6, 10}).narrow(2, 1, 4);
  for (const Shape& shape : {Shape{24, 4}, {2, 12, 2, 2}, {1, 3, -1, 1, 4}}) {
    CHECK(x.reshape(shape).to_vector<int32_t>() == x.to_vector<int32_t>());
  }
  CHECK(is_refused([&] { return x.reshape({96}); }, "copy it first"));
  CHECK(is_refused([&] { return x.transpose().reshape({24, 4}); }, "copy it first"));
}

TEST_CASE("a view that cannot be is refused with its cause") {
  const Tensor x = counting({2, 3});
  CHECK(is_refused([&] { return x.narrow(1, 2, 2); }, "do not lie in axis 1 of 2x3"));
  CHECK(is_refused([&] { return x.narrow(2, 0, 1); }, "axis 2 is out of range"));
  CHECK(is_refused([&] { return x.narrow(0, INT64_MIN, INT64_MAX); }, "do not lie"));
  CHECK(is_refused([&] { return x.transpose({1, -1}); }, "listed twice"));
  CHECK(is_refused([&] { return x.broadcast({3}); }, "does not broadcast"));
  CHECK(is_refused([&] { return x.reshape({4, -1}); }, "6 elements"));
  CHECK(is_refused([&] { return x.narrow(0, 0, 0).reshape({-1, 0}); }, "any size"));
  CHECK(is_refused([&] { return x.reshape({-1, -1}); }, "negative size"));
}

TEST_CASE("a view of f4e2m1 reads its own nibbles alone") {
  const Tensor x = cast(counting({2, 2}), ISOBIT_F4E2M1);
  CHECK(x.transpose().to_bytes() == std::vector{std::byte{0x40}, std::byte{0x52}});
  CHECK(x.reshape({4}).narrow(0, 2, 1).to_bytes() == std::vector{std::byte{0x04}});
  CHECK(is_refused([&] { return x.narrow(1, 1, 1); }, "middle of a byte"));
  CHECK(is_refused([&] { return Kernel(open("cpu"), "copy", {x}, {x.transpose()}); }, "C order"));
}
