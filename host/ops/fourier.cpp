// The Fourier transforms, whose recipe is in docs/fft.md.
#include "host/errors.hpp"
#include "host/ops/op.hpp"

namespace isobit::host {
namespace {

// Twice this many elements can still be counted in 32 bits.
constexpr int64_t longest = int64_t{1} << 30;

enum class Transform : uint8_t { fft, ifft, rfft, irfft };

int64_t length_of(const Question& question, Transform transform) {
  const Layout& x = question.inputs[0];
  if (x.rank == 0) invalid("x has no axes, but the transform is along its last one");
  const int64_t given = x.shape[x.rank - 1];
  const auto n = question.integers("n");
  if (n && (n->size() != 1 || n->front() < 1))
    invalid("n is [{}], but must be one length of at least 1", fmt::join(*n, ", "));
  const bool doubles = transform == Transform::irfft;
  const int64_t length = n ? n->front() : doubles ? 2 * (given - 1) : given;
  if (length < 1) {
    invalid("x is {}, but its last axis needs at least {} unless n is set", text_of(x),
            doubles ? "2 elements" : "1 element");
  }
  if (length > longest)
    fail(ISOBIT_UNSUPPORTED, "the length is {}, but the limit is {}", length, longest);
  return length;
}

// How often the result is divided by the square root of n.
int64_t scaling_of(const Question& question, bool inverse) {
  const isobit_attribute* given = question.find("norm");
  const std::string_view norm =
      given == nullptr ? "backward"
                       : std::string_view(static_cast<const char*>(given->values), given->count);
  if (norm == "ortho") return 1;
  if (norm != "backward" && norm != "forward")
    invalid("norm is '{}', but must be backward, ortho or forward", norm);
  return inverse == (norm == "backward") ? 2 : 0;
}

template <Transform transform>
std::vector<Dtype> outputs_of(Dtype dtype) {
  if (transform == Transform::rfft) return {dtype == ISOBIT_F32 ? ISOBIT_C64 : ISOBIT_C128};
  return {transform == Transform::irfft ? describe(dtype).part : dtype};
}

template <Transform transform>
Resolution resolve_fourier(const Question& question) {
  const Layout& x = question.inputs[0];
  const int64_t n = length_of(question, transform);
  const bool inverse = transform == Transform::ifft || transform == Transform::irfft;
  Shape shape(x.shape, x.shape + x.rank);
  shape.back() = transform == Transform::rfft ? n / 2 + 1 : n;
  return {.inputs = {x},
          .attributes = {{"n", n}, {"scaling", scaling_of(question, inverse)}},
          .output = contiguous_layout(question.out_dtype, shape)};
}

template <Transform transform>
Op fourier_op(const char* name, const char* summary, const char* length_summary) {
  const std::vector<Dtype> real{ISOBIT_F64, ISOBIT_F32};
  const std::vector<Dtype> complex{ISOBIT_C64, ISOBIT_C128};
  return {.name = name,
          .summary = summary,
          .guarantee = "a fixed recipe, with correctly rounded twiddles",
          .inputs = {"x"},
          .dtypes = transform == Transform::rfft ? real : complex,
          .outputs_of = outputs_of<transform>,
          .attributes = {integers_attribute("n", length_summary),
                         text_attribute("norm", "backward (the default), ortho or forward")},
          .sample_attributes = {{"n", 1}},
          .resolve = resolve_fourier<transform>};
}

}  // namespace

std::vector<Op> fourier_ops() {
  const char* const cut = "the length that x is cut to, or padded to with zeros";
  return {
      fourier_op<Transform::fft>("fft", "the Fourier transform along the last axis", cut),
      fourier_op<Transform::ifft>("ifft", "the inverse of fft", cut),
      fourier_op<Transform::rfft>("rfft", "the first n/2 + 1 elements of the fft of reals", cut),
      fourier_op<Transform::irfft>("irfft", "the inverse of rfft",
                                   "the output's length; 2(m - 1) for m inputs by default")};
}

}  // namespace isobit::host
