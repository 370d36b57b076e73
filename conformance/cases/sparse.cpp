// The cases of the sparse ops.
#include "conformance/cases/families.hpp"

namespace isobit::conformance {
namespace {

// Neither is an f32. The first outweighs a whole row, so it can stand for an absent diagonal.
constexpr double large_shift = 4.1;
constexpr double small_shift = -0.3;

struct NamedPattern {
  const char* name;
  Sparsity sparsity;
  int64_t size;
  int64_t large_size = 0;  // At the full level as well.
};

constexpr NamedPattern square_patterns[] = {{"grid-3d", Sparsity::grid_3d, 7, 40},
                                            {"grid-2d", Sparsity::grid_2d, 19, 300},
                                            {"scattered", Sparsity::scattered, 301, 30011},
                                            {"banded", Sparsity::banded, 131, 10007},
                                            {"dense", Sparsity::dense, 37, 150},
                                            {"diagonal", Sparsity::diagonal, 259, 140003},
                                            {"arrow-first", Sparsity::arrow_first, 1103, 70001},
                                            {"arrow-last", Sparsity::arrow_last, 1103, 70001},
                                            {"skewed", Sparsity::skewed, 1201, 70001},
                                            {"chain", Sparsity::chain, 2503, 1000000},
                                            {"mixed-levels", Sparsity::mixed_levels, 1100, 40000},
                                            {"empty-rows", Sparsity::empty_rows, 400, 30011},
                                            {"no-entries", Sparsity::no_entries, 5},
                                            {"0x0", Sparsity::no_entries, 0},
                                            {"1x1", Sparsity::diagonal, 1}};

constexpr NamedPattern oblong_patterns[] = {{"flat", Sparsity::flat, 67, 10007},
                                            {"tall", Sparsity::tall, 211, 30011}};

// The rows of a level of the cases that threads must share.
constexpr int64_t wide_level = 20011;

struct Direction {
  const char* name;
  bool lower;
  bool transpose;

  [[nodiscard]] Attributes attributes() const {
    return {{"lower", lower}, {"transpose", transpose}};
  }
};

constexpr std::array directions{Direction{"lower", true, false}, Direction{"upper", false, false},
                                Direction{"lower-transpose", true, true},
                                Direction{"upper-transpose", false, true}};

Attributes with(Attributes attributes, Attribute more) {
  attributes.push_back(std::move(more));
  return attributes;
}

class SparseCases {
 public:
  explicit SparseCases(CaseList& list)
      : list_(list),
        is_f32_(list.dtype() == ISOBIT_F32),
        is_solve_(list.op() == "trsv"),
        has_pivots_(is_solve_ || list.op() == "ilu0" || list.op() == "ic0"),
        has_sums_(has_pivots_ || list.op() == "spmv") {}

  void add_all() {
    add_patterns();
    if (has_sums_) add_hard_sums();
    if (!has_sums_) add("specials", {Sparsity::scattered, 50});
    if (is_solve_) add_flags();
    if (has_pivots_) add_shifts();
    if (has_pivots_) add_failures();
    add_properties();
    if (!is_f32_ || list_.is_thorough()) add_random();
  }

 private:
  Case& add_one(const std::string& label, SparseSpec spec, Attributes attributes = {}) {
    spec.pattern_seed = list_.seed();
    Case& added = list_.add(label, {}, std::move(attributes));
    added.sparse = std::move(spec);
    added.batched_inputs = 0;
    return added;
  }

  // A number that the label fixes, and that differs by one between the two dtypes.
  [[nodiscard]] uint64_t turn_of(const std::string& label) const {
    return Random(0, label).next() % 1024 + (is_f32_ ? 1 : 0);
  }

  // With i32 indices in one dtype and i64 in the other, and at the full level with both.
  void add(const std::string& label, SparseSpec spec, const Attributes& attributes = {},
           Property property = Property::none) {
    for (const Dtype indices : {ISOBIT_I32, ISOBIT_I64}) {
      if (!list_.is_thorough() && (turn_of(label) % 2 == 0) != (indices == ISOBIT_I32)) continue;
      spec.indices = indices;
      add_one(label + "-" + dtype_name(indices), spec, attributes).property = property;
    }
  }

  [[nodiscard]] Attributes some_direction(const std::string& label) const {
    return is_solve_ ? directions.at(turn_of(label) % directions.size()).attributes()
                     : Attributes{};
  }

  void add_pattern(const std::string& label, Sparsity sparsity, int64_t size) {
    // In f64, trsv keeps its defaults, for which the arrows and the skewed rows are named.
    Attributes attributes = is_f32_ ? some_direction(label) : Attributes{};
    const bool lacks_pivots = sparsity == Sparsity::empty_rows || sparsity == Sparsity::no_entries;
    if (has_pivots_ && lacks_pivots) attributes.emplace_back("shift", large_shift);
    add(label, {sparsity, size}, attributes);
  }

  void add_patterns() {
    const auto add_each = [&](std::span<const NamedPattern> table) {
      for (const auto& [name, sparsity, size, large_size] : table) {
        const bool has_long_row = list_.op() == "spmv" && sparsity == Sparsity::skewed;
        add_pattern(name, sparsity, has_long_row ? 20011 : size);
        if (list_.is_thorough() && large_size > 0)
          add_pattern(name + std::string("-large"), sparsity, large_size);
      }
    };
    add_each(square_patterns);
    if (!has_pivots_) add_each(oblong_patterns);
    if (list_.is_thorough() || (has_pivots_ && !is_f32_))
      add_pattern("wide-levels", Sparsity::wide_levels, wide_level);
  }

  void add_hard_sums() {
    constexpr std::array names{"ties", "cancelling", "zeros", "subnormal", "overflow", "specials"};
    const int64_t longest = list_.op() == "spmv" ? 20011 : 1103;
    for (size_t index = 0; index < names.size(); ++index) {
      const auto kind = static_cast<HardSum>(index);
      // The squares of such entries make a pivot fail.
      if (list_.op() == "ic0" && kind >= HardSum::overflow) continue;
      const auto add_sums = [&](const char* suffix, Sparsity sparsity, int64_t size) {
        const std::string label = names.at(index) + std::string(suffix);
        add(label, {sparsity, size, kind}, some_direction(label));
      };
      add_sums("", Sparsity::short_sums, 150);
      // Each kind meets a backend's own path for long rows, and two kinds its very long ones.
      add_sums("-long", Sparsity::long_sums, kind <= HardSum::cancelling ? longest : 1103);
      if (has_pivots_ && kind == HardSum::ties) add_sums("-chained", Sparsity::chained_sums, 100);
      if (!list_.is_thorough()) continue;
      add_sums("-many", Sparsity::short_sums, 10007);
      add_sums("-longer", Sparsity::long_sums, 70001);
    }
    if (!is_solve_) return;
    add("ties-unit-3-sides", {.sparsity = Sparsity::short_sums, .size = 100, .sides = {3}},
        {{"unit_diagonal", true}});
    add("ties-long-3-sides", {.sparsity = Sparsity::long_sums, .size = 1103, .sides = {3}});
  }

  void add_flags() {
    for (const Direction& direction : directions) {
      for (const bool is_unit : {false, true}) {
        for (const int64_t sides : {1, 3, 300}) {
          const std::string label = direction.name + std::string(is_unit ? "-unit-" : "-") +
                                    std::to_string(sides) + (sides == 1 ? "-side" : "-sides");
          if (!list_.is_thorough() && turn_of(label + " dtype") % 2 == 0) continue;
          add(label,
              {.sparsity = Sparsity::scattered,
               .size = sides == 300 ? 23 : 101,
               .lacks_diagonals = is_unit,
               .sides = {sides}},
              with(direction.attributes(), {"unit_diagonal", is_unit}));
        }
      }
    }
    add("no-sides", {.sparsity = Sparsity::banded, .size = 9, .sides = {0}});
    add("no-entries-unit", {Sparsity::no_entries, 5}, {{"unit_diagonal", true}});
  }

  void add_shifts() {
    add("shift", {Sparsity::scattered, 101}, with(some_direction("shift"), {"shift", small_shift}));
    add("shift-absent", {.sparsity = Sparsity::banded, .size = 101, .lacks_diagonals = true},
        with(some_direction("shift-absent"), {"shift", large_shift}));
    // It decides the ties of the pivots only as a term of their sums.
    if (!is_solve_) add("shift-ties", {Sparsity::short_sums, 150}, {{"shift", 0x1p-100}});
  }

  void add_failures() {
    const auto fails = [&](const std::string& cause, Spoiling spoiling, Attributes attributes = {},
                           SparseSpec spec = {Sparsity::grid_2d, 9}) {
      const std::string label = "pivot-" + cause;
      spec.spoiling = spoiling;
      for (const Attribute& attribute : some_direction(label)) attributes.push_back(attribute);
      add(label, spec, attributes,
          spec.lacks_diagonals ? Property::absent_pivot : Property::pivots);
    };
    fails("zero", Spoiling::zero);
    fails("zero-shifted", Spoiling::zero, {{"shift", small_shift}});
    fails("infinite", Spoiling::infinite);
    // A sample for slow devices takes each op's cases of special values.
    fails("specials", Spoiling::nan, {}, {Sparsity::arrow_last, 300});
    fails("absent", Spoiling::zero, {},
          {.sparsity = Sparsity::grid_2d, .size = 9, .lacks_diagonals = true});
    // In f32 the nearest value to the first is above it, and passes.
    fails("beside-threshold", Spoiling::threshold, {{"threshold", 0.3}});
    if (is_f32_) fails("at-threshold", Spoiling::threshold, {{"threshold", 0.25}});
    if (list_.op() == "ic0") fails("negative", Spoiling::negative);
    if (!is_solve_) fails("eliminated", Spoiling::eliminated);
    if (is_f32_ || list_.is_thorough())
      fails("zero-wide", Spoiling::zero, {}, {Sparsity::wide_levels, 1100});
    if (list_.is_thorough())
      fails("zero-wider", Spoiling::zero, {}, {Sparsity::wide_levels, 2 * wide_level});
  }

  void add_properties() {
    const bool is_thorough = list_.is_thorough();
    const SparseSpec sample{.sparsity = Sparsity::scattered,
                            .size = 67,
                            .sides = is_solve_ ? Shape{2} : Shape{},
                            .indices = is_f32_ ? ISOBIT_I32 : ISOBIT_I64};
    list_.add_properties(
        [&](const std::string& label, const Pattern& pattern) -> Case& {
          const bool is_tiny = has_sums_ && pattern.terms == Fill::subnormal;
          return add_one(
              label, is_tiny ? SparseSpec{Sparsity::short_sums, 40, HardSum::subnormal} : sample);
        },
        [&](Property property, isobit_mode mode) {
          // These never reach an op.
          if (property >= Property::unknown_option && property <= Property::transfers) return false;
          if (is_thorough) return true;
          const bool needs_dtype =
              property == Property::repeats || property == Property::environment;
          return mode == ISOBIT_EXACT && (is_f32_ || (has_sums_ && needs_dtype));
        });
    if (!is_f32_ && !is_thorough) return;
    list_.add_placements("scattered",
                         [&](const std::string& label) -> Case& { return add_one(label, sample); });
    // A solve reads only half of the entries.
    const int64_t width = is_solve_ ? 2 * wide_level : wide_level;
    add_one("threads", {Sparsity::wide_levels, width}).property = Property::threads;
    if (!is_thorough) return;
    add("threads-skewed", {Sparsity::skewed, 70001}, {}, Property::threads);
    add("threads-mixed-levels", {Sparsity::mixed_levels, wide_level}, {}, Property::threads);
  }

  void add_random() {
    list_.add_random([&](const std::string& label, Random& random) -> Case& {
      constexpr std::array kinds{Sparsity::scattered,  Sparsity::scattered,   Sparsity::banded,
                                 Sparsity::arrow_last, Sparsity::arrow_first, Sparsity::skewed};
      SparseSpec spec{kinds.at(random.between(0, kinds.size() - 1)),
                      random_shape(random, 1, 300)[0]};
      spec.indices = random.one_in(2) ? ISOBIT_I32 : ISOBIT_I64;
      spec.lacks_diagonals = random.one_in(3);
      Attributes attributes;
      if (is_solve_) attributes = directions.at(random.between(0, 3)).attributes();
      if (is_solve_ && random.one_in(2)) spec.sides = {random.between(1, 9)};
      if (is_solve_ && random.one_in(3)) {
        attributes.emplace_back("unit_diagonal", true);
      } else if (has_pivots_ && spec.lacks_diagonals) {
        attributes.emplace_back("shift", large_shift);
      }
      return add_one(label, spec, attributes);
    });
  }

  CaseList& list_;
  bool is_f32_;
  bool is_solve_;
  bool has_pivots_;
  bool has_sums_;
};

}  // namespace

void add_sparse_cases(CaseList& list) { SparseCases(list).add_all(); }

}  // namespace isobit::conformance
