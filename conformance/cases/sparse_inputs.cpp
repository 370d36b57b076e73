#include "conformance/cases/matrices.hpp"

namespace isobit::conformance {
namespace {

bool reads_lower(const Call& call) { return call.integers("lower", {1})[0] != 0; }

// Each diagonal is from 1.5 to 2 in magnitude, and the rest of its row, like the rest of its
// column, adds up to less than 1. Elimination keeps that margin, so every pivot is above 1/2.
void make_dominant(Matrix& matrix, bool is_positive, Draw& draw) {
  std::vector<uint64_t> counts(std::max(matrix.rows, matrix.columns));
  for (const auto& [row, column, value] : matrix.entries) {
    if (row == column) continue;
    ++counts[row];
    ++counts[column];
  }
  const uint64_t half = draw.format.least_normal() / 2;
  for (auto& [row, column, value] : matrix.entries) {
    if (row == column) {
      value = draw.format.decode(draw.format.encode(draw.in_binades(0, 0)) | half);
      if (is_positive) value = std::fabs(value);
      continue;
    }
    const auto scale = static_cast<int>(std::bit_width(std::max(counts[row], counts[column]) - 1));
    value = draw.random.one_in(30) ? draw.either_sign(0) : draw.in_binades(-scale - 2, -scale - 1);
  }
}

// Stores a lower triangular system so that trsv's flags lead back to it.
void orient(Matrix& matrix, const Call& call) {
  const bool transposes = call.flag("transpose");
  const bool is_backward = reads_lower(call) == transposes;
  for (Triplet& entry : matrix.entries) {
    if (is_backward)
      entry = {matrix.rows - 1 - entry.row, matrix.rows - 1 - entry.column, entry.value};
    if (transposes) std::swap(entry.row, entry.column);
  }
  if (is_backward) std::ranges::reverse(matrix.vector);
  matrix.sort();
}

class Spoiler {
 public:
  Spoiler(Matrix& matrix, const Call& call)
      : matrix_(matrix), call_(call), format_(format_of(call.out_dtype)) {}

  void spoil(Spoiling spoiling, bool is_spoilt) {
    if (spoiling == Spoiling::none || (!is_spoilt && spoiling != Spoiling::threshold)) return;
    // In a 2-D grid the second of these ends a line, so its level is far later than the third's.
    const int64_t rows = matrix_.rows;
    const auto side = static_cast<int64_t>(std::sqrt(rows));
    double sign = 1;
    for (const int64_t row : {int64_t{0}, side - 1, side, rows / 2 + 1, rows - 1}) {
      spoil_row(row, spoiling, is_spoilt, sign);
      sign = -sign;
    }
  }

 private:
  void spoil_row(int64_t row, Spoiling spoiling, bool is_spoilt, double sign) {
    Triplet* const diagonal = find(row, row);
    if (diagonal == nullptr) return;
    switch (spoiling) {
      case Spoiling::zero: {
        const double shift = format_.decode(format_.nearest(call_.real("shift", 0)));
        clear_left(row);
        diagonal->value = shift == 0 ? sign * 0 : -shift;
        break;
      }
      case Spoiling::negative: diagonal->value = -diagonal->value; break;
      case Spoiling::eliminated: eliminate(*diagonal); break;
      case Spoiling::infinite: diagonal->value = sign * HUGE_VAL; break;
      case Spoiling::nan: diagonal->value = std::nan(""); break;
      default:
        // So small a pivot is sound only on its own.
        for (Triplet& entry : matrix_.entries) {
          if (entry.row == row || entry.column == row) entry.value = 0;
        }
        diagonal->value =
            format_.decode(format_.encode(call_.real("threshold", 0)) + (is_spoilt ? 0 : 1));
        if (call_.op != "ic0") diagonal->value *= sign;
    }
  }

  // Makes the row a multiple of an earlier one, as far as its pivot can tell.
  void eliminate(Triplet& diagonal) {
    const int64_t row = diagonal.row;
    if (row == 0) return;
    const int64_t earlier = (&diagonal - 1)->column;
    Triplet* const pivot = find(earlier, earlier);
    Triplet* const above = find(earlier, diagonal.column);
    if ((&diagonal - 1)->row != row || pivot == nullptr || above == nullptr) return;
    clear_left(earlier);
    clear_left(row);
    pivot->value = 4;
    above->value = (&diagonal - 1)->value = 0.125;
    diagonal.value = 0.125 * 0.125 / 4;
  }

  std::vector<Triplet>::iterator first_from(int64_t row, int64_t column) {
    return std::ranges::lower_bound(matrix_.entries, std::pair{row, column}, {},
                                    [](const Triplet& entry) {
                                      return std::pair{entry.row, entry.column};
                                    });
  }

  Triplet* find(int64_t row, int64_t column) {
    const auto found = first_from(row, column);
    return found == first_from(row, column + 1) ? nullptr : &*found;
  }

  void clear_left(int64_t row) {
    std::for_each(first_from(row, 0), first_from(row, row),
                  [](Triplet& entry) { entry.value = 0; });
  }

  Matrix& matrix_;
  const Call& call_;
  FloatFormat format_;
};

void poison_unread(Matrix& matrix, const Call& call) {
  if (call.op == "spmv") {
    std::vector<double> x(matrix.columns, std::nan(""));
    for (const Triplet& entry : matrix.entries) x[entry.column] = matrix.vector[entry.column];
    matrix.vector = std::move(x);
  }
  if (call.op != "trsv" && call.op != "ic0") return;
  const bool lower = reads_lower(call);
  const bool is_unit = call.flag("unit_diagonal");
  for (auto& [row, column, value] : matrix.entries) {
    if (row == column ? is_unit : (column < row) != lower) value = std::nan("");
  }
}

// For the ops that only move them: NaNs with any payload, subnormals and zeros too.
void make_odd_values(Matrix& matrix, Draw& draw) {
  const FloatFormat format = draw.format;
  for (Triplet& entry : matrix.entries) {
    const uint64_t bits = draw.random.next() >> (64 - format.bits);
    const std::array choices{bits, bits | format.infinity(), bits & ~format.infinity(),
                             bits & format.sign()};
    entry.value = format.decode(choices.at(draw.between(0, choices.size() - 1)));
  }
}

// A NaN gets a sign and a payload, and may be a signalling one.
uint64_t bits_of(double value, Draw& draw) {
  if (!std::isnan(value)) return draw.format.encode(value);
  return draw.random.next() >> (64 - draw.format.bits) | draw.format.infinity() | 1;
}

Arrays tensors_of(const Matrix& matrix, Dtype indices, Dtype dtype, Draw& draw) {
  const int64_t count = std::ssize(matrix.entries);
  Arrays tensors{{indices, {matrix.rows + 1}}, {indices, {count}}, {dtype, {count}}};
  int64_t end = 0;
  tensors[0].write_each(0, matrix.rows + 1, [&](int64_t row) {
    while (end < count && matrix.entries[end].row < row) ++end;
    return end;
  });
  tensors[1].write_each(0, count, [&](int64_t at) { return matrix.entries[at].column; });
  tensors[2].write_each(0, count,
                        [&](int64_t at) { return bits_of(matrix.entries[at].value, draw); });
  return tensors;
}

}  // namespace

Arrays make_sparse_inputs(const Call& call, const SparseSpec& spec, const std::string& name,
                          uint64_t seed, bool is_spoilt) {
  Random placing(spec.pattern_seed, name + " pattern");
  Random random(seed, name);
  Draw draw{format_of(call.out_dtype), random};
  const bool has_vector = call.op == "spmv" || call.op == "trsv";
  const bool has_sums = spec.sparsity >= Sparsity::short_sums;
  Matrix matrix = has_sums ? make_hard_sums(call.op, spec, placing, draw)
                           : make_pattern(spec.sparsity, spec.size, placing);
  if (spec.lacks_diagonals) {
    const int64_t first = matrix.rows / 3;
    std::erase_if(matrix.entries, [&](const Triplet& entry) {
      return entry.row == entry.column && entry.row >= first && (entry.row - first) % 3 == 0;
    });
  }
  if (has_sums) {
    if (call.op == "trsv") orient(matrix, call);
  } else if (call.op == "spmv") {
    for (Triplet& entry : matrix.entries) entry.value = draw.ordinary();
    matrix.vector.resize(matrix.columns);
    for (double& x : matrix.vector) x = draw.ordinary();
  } else if (call.op == "extract_lower" || call.op == "split_lu") {
    make_odd_values(matrix, draw);
  } else {
    make_dominant(matrix, call.op == "ic0", draw);
  }
  Spoiler(matrix, call).spoil(spec.spoiling, is_spoilt);
  poison_unread(matrix, call);

  Arrays inputs = tensors_of(matrix, spec.indices, call.out_dtype, draw);
  if (!has_vector) return inputs;
  Shape shape = spec.sides;
  const int64_t sides = element_count(shape);
  shape.insert(shape.begin(), matrix.columns);
  Array& vector = inputs.emplace_back(call.out_dtype, shape);
  vector.write_each(0, vector.size(), [&](int64_t at) {
    if (matrix.vector.empty()) return bits_of(draw.ordinary(), draw);
    // A sum stays as hard with the other sign.
    const double value = matrix.vector[at / sides];
    return bits_of(at % sides % 2 == 0 ? value : -value, draw);
  });
  return inputs;
}

}  // namespace isobit::conformance
