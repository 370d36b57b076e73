// The Fourier transforms: a length for each path of the recipe, and for each way to schedule it.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

class FourierCases {
 public:
  explicit FourierCases(CaseList& list) : list_(list) {}

  // Of a transform of length n, with an input of just that length.
  Case& add(const std::string& label, Shape rows, int64_t n, Fill fill = Fill::bell) {
    const bool halved = list_.op() == "irfft";
    rows.push_back(halved ? n / 2 + 1 : n);
    return add_given(label, rows, fill, halved && n % 2 != 0 ? Attributes{{"n", n}} : Attributes{});
  }

  Case& add_given(const std::string& label, const Shape& shape, Fill fill, Attributes attributes) {
    const Dtype dtype = list_.dtype();
    Case& added = list_.add(label, {{dtype, shape, fill}}, std::move(attributes));
    if (list_.op() == "irfft") added.out_dtype = describe(dtype).part;
    if (list_.op() == "rfft") added.out_dtype = dtype == ISOBIT_F32 ? ISOBIT_C64 : ISOBIT_C128;
    return added;
  }

 private:
  CaseList& list_;
};

void add_lengths(CaseList& list, FourierCases& cases) {
  const auto add = [&](const Shape& rows, std::initializer_list<int64_t> lengths) {
    for (const int64_t n : lengths) cases.add("length-" + std::to_string(n), rows, n);
  };
  add({19}, {1, 2, 3, 4, 8, 30, 49, 61, 64, 67});
  add({2}, {122, 134, 360, 1001, 1024});
  add({}, {1031, 4096});
  if (list.op() == "fft" || list.is_thorough()) add({}, {243, 512, 2 * 53 * 59, 16384});
  if ((list.op() == "fft" && list.dtype() == ISOBIT_C64) || list.is_thorough()) add({}, {51187});
  if (!list.is_thorough()) return;
  add({}, {65536, 65537, 78125, 510510, 1 << 20});
  for (int64_t n = 1; n <= 300; ++n) cases.add("every-length-" + std::to_string(n), {3}, n);
}

}  // namespace

void add_fourier_cases(CaseList& list) {
  static constexpr std::array norms{"backward", "ortho", "forward"};
  FourierCases cases(list);
  add_lengths(list, cases);
  cases.add("empty", {0}, 8);
  cases.add("many-rows", {3, 100}, 12).suits_fast = true;
  for (const char* norm : norms)
    cases.add(std::string("norm-") + norm, {3}, 20).attributes.emplace_back("norm", norm);
  for (const int64_t n : {7, 10, 45, 96, 142})
    cases.add_given("21-to-" + std::to_string(n), {3, 21}, Fill::bell, {{"n", n}});
  cases.add_given("nothing-to-6", {2, 0}, Fill::bell, {{"n", 6}});
  constexpr std::pair<const char*, Fill> edges[] = {{"zeros", Fill::zeros},
                                                    {"integers", Fill::integers},
                                                    {"subnormal", Fill::subnormal},
                                                    {"overflow", Fill::huge},
                                                    {"specials", Fill::specials}};
  for (const auto& [name, fill] : edges) {
    for (const int64_t n : {15, 16, 134})
      cases.add(name + ("-" + std::to_string(n)), {n < 100 ? 20 : 1}, n, fill);
  }
  for (const int64_t n : {15, 160}) {
    list.add_placements("length-" + std::to_string(n), [&](const std::string& label) -> Case& {
      return cases.add(label, {2, 3}, n);
    });
  }
  list.add_random([&](const std::string& label, Random& random) -> Case& {
    const Shape shape = random_shape(random, 3, 1000);
    const int64_t n = random.between(1, 2 * shape.back());
    return cases.add_given(label, shape, Fill::bell,
                           {{"n", n}, {"norm", norms.at(random.between(0, 2))}});
  });
  if (!list.is_thorough() && describe(list.dtype()).part != ISOBIT_F32) return;
  // The sweeps over one row are split, and for `fft` a batch is too.
  const bool on_reals = list.op().ends_with("rfft");
  cases.add("threads", {}, on_reals ? 2 * 49920 : 49920).property = Property::threads;
  if (list.op() == "fft") cases.add("threads-rows", {7201}, 16).property = Property::threads;
  list.add_properties([&](const std::string& label, const Pattern& pattern) -> Case& {
    return cases.add(label, {21}, 24,
                     pattern.terms == Fill::subnormal ? pattern.terms : Fill::bell);
  });
}

}  // namespace isobit::conformance
