#include "plugins/common/fourier/problem.hpp"

#include <bit>
#include <cmath>

#include "plugins/common/axes.hpp"

namespace isobit::plugin {
namespace {

// They fall short of the length if it has a larger prime factor.
std::vector<FourierStage> stages_of(int64_t length) {
  std::vector<FourierStage> stages;
  int64_t span = 1;
  int64_t roots = 0;
  const auto take = [&](int64_t radix) {
    for (; length / span % radix == 0; span *= radix) stages.push_back({radix, span, roots});
    if (radix % 2 != 0 && length % radix == 0) roots += radix;
  };
  take(4);
  take(2);
  for (int64_t radix = 3; radix <= largest_radix && span < length; radix += 2) {
    if (length / span % radix == 0) take(radix);
  }
  return stages;
}

int64_t padded_length(int64_t length) {
  int64_t covered = 1;
  for (const FourierStage& stage : stages_of(length)) covered *= stage.radix;
  if (covered == length) return length;
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
}

// Of a tensor's first `most` elements. With `paired`, two reals make one element.
FourierLine line_of(Layout layout, int64_t most, bool paired) {
  const uint32_t last = layout.rank - 1;
  const int64_t count = std::min(layout.shape[last], most);
  const bool complex = is_complex(layout.dtype);
  for (int64_t& stride : layout.strides) stride *= complex ? 2 : 1;
  const Walk rows = walk_along(layout, last_first(last));
  const int64_t step = layout.strides[last];
  if (complex) return {rows, step, 1, count, count};
  if (paired) return {rows, 2 * step, step, (count + 1) / 2, count / 2};
  return {rows, step, 0, count, 0};
}

double scale_of(Dtype real, int64_t n, int64_t scaling) {
  const auto length = static_cast<double>(n);
  const double scale = 1 / (scaling == 0 ? 1 : scaling == 1 ? std::sqrt(length) : length);
  return real == ISOBIT_F32 ? static_cast<float>(scale) : scale;
}

}  // namespace

std::vector<FourierStage> FourierShape::stages() const { return stages_of(padded); }

std::optional<Fourier> read_fourier(const Request& request) {
  const std::string_view op = request.op();
  const bool on_reals = op == "rfft" || op == "irfft";
  if (!on_reals && op != "fft" && op != "ifft") return std::nullopt;
  request.refuse_attributes_but({"n", "scaling"});
  const Layout& output = request.output();
  const Dtype real = describe(output.dtype).part;
  const int64_t n = request.integers("n")[0];
  const bool inverse = op.starts_with('i');
  const bool folds = on_reals && n % 2 == 0;
  const int64_t length = folds ? n / 2 : n;
  using enum FourierShape::Fold;
  const FourierShape::Fold fold = !folds ? none : inverse ? before : after;
  Fourier problem{.shape = {real, fold, length, padded_length(length)},
                  .inverse = inverse,
                  .scale = scale_of(real, n, request.integers("scaling")[0]),
                  .rows = count_along(output, last_first(output.rank - 1)),
                  .input = line_of(request.inputs()[0], op == "irfft" ? n / 2 + 1 : n, folds),
                  .output = line_of(output, n, folds)};
  if (on_reals && !folds) (inverse ? problem.input : problem.output).period = n;
  return problem;
}

}  // namespace isobit::plugin
