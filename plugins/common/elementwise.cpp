#include <isobit/arithmetic/hops.h>

#include "plugins/common/functions.hpp"
#include "plugins/common/pass_builder.hpp"
#include "plugins/common/random.hpp"

namespace isobit::plugin {
namespace {

std::vector<Operand> each(std::vector<Operand> operands, Operand (Operand::*change)() const) {
  for (Operand& operand : operands) operand = (operand.*change)();
  return operands;
}

Dtype dtype_of_inputs(const PassBuilder& passes) { return passes.inputs().back().dtype; }

void read_copy(PassBuilder& passes) {
  passes.add(MAP_COPY, each(passes.inputs(), &Operand::words), passes.output().words());
}

void read_where(PassBuilder& passes) {
  std::vector<Operand> inputs = each(passes.inputs(), &Operand::words);
  if (passes.output().dtype == ISOBIT_C128) inputs[0] = inputs[0].parts();
  passes.add(MAP_WHERE, inputs, passes.output().words());
}

void read_full(PassBuilder& passes) {
  if (!passes.inputs().empty()) return read_copy(passes);
  const std::span<const int64_t> bits = passes.request().integers("bits");
  const Operand& output = passes.output();
  for (int part = 0; part < std::ssize(bits); ++part) {
    const Operand filled = output.dtype == ISOBIT_C128 ? output.part(part) : output;
    passes.add(MAP_MASK, {}, filled.words()).flip = static_cast<uint64_t>(bits[part]);
  }
}

void read_concat(PassBuilder& passes) {
  const int64_t axis = passes.request().integers("axis")[0];
  Operand window = passes.output();
  for (const Operand& input : passes.inputs()) {
    window.shape[axis] = input.shape[axis];
    passes.add(MAP_COPY, {input.words()}, window.words());
    window.slot.offset += input.shape[axis] * window.strides[axis] * element_bytes(window.dtype);
  }
}

// The output's axes are those of x before the taken ones, then the indices', then the rest of x's.
void read_take(PassBuilder& passes) {
  const Operand x = passes.inputs()[0].words();
  const Operand& indices = passes.inputs()[1];
  const Operand output = passes.output().words();
  const std::span<const int64_t> axis = passes.request().integers("axis");
  const auto before = static_cast<uint32_t>(axis.empty() ? 0 : axis[0]);
  Axes taken = last_first(axis.empty() ? passes.inputs()[0].rank : 1);
  for (uint32_t& index : taken) index += before;

  Operand starts = x;
  Operand spread = indices;
  int64_t inner = 1;
  for (uint32_t at = 0; at < output.rank; ++at) {
    const bool is_after = at >= before + indices.rank;
    const bool is_index = at >= before && !is_after;
    starts.shape[at] = spread.shape[at] = output.shape[at];
    starts.strides[at] = is_index ? 0 : x.strides[is_after ? at + x.rank - output.rank : at];
    spread.strides[at] = is_index ? indices.strides[at - before] : 0;
    if (is_after) inner *= output.shape[at];
  }
  const int64_t limit = count_along(x, taken);
  Pass& pass =
      passes.add_failing(MAP_TAKE, {starts, spread}, output,
                         {.status = ISOBIT_INVALID_ARGUMENT,
                          .before = "the element of indices at index ",
                          .after = " is out of range; it must lie from " + std::to_string(-limit) +
                                   " to " + std::to_string(limit - 1),
                          .divisor = inner,
                          .modulus = element_count(passes.request().inputs()[1])});
  pass.taken = walk_along(x, taken);
  pass.limit = limit;
}

void read_cast(PassBuilder& passes) {
  Operand x = passes.inputs()[0];
  Operand output = passes.output();
  const bool both_parts = is_complex(x.dtype);
  if (both_parts) {
    x = x.parts();
    output = output.parts();
  } else if (is_complex(output.dtype)) {
    passes.add(MAP_MASK, {}, output.part(1).words());
    output = output.part(0);
  }
  if (passes.request().flag("checked")) {
    passes.add_failing(MAP_CHECK, {x}, output,
                       {.status = ISOBIT_NUMERICAL,
                        .before = "the element at index ",
                        .after = " does not fit in " + dtype_name(passes.output().dtype),
                        .divisor = both_parts ? 2 : 1,
                        .modulus = element_count(passes.request().output())});
  }
  passes.add(MAP_CAST, {x}, output).saturate = passes.request().flag("saturate");
}

template <Map map>
void read_arithmetic(PassBuilder& passes) {
  if (is_complex(dtype_of_inputs(passes))) {
    passes.add(map == MAP_MUL ? MAP_COMPLEX_MUL : map, each(passes.inputs(), &Operand::parts),
               passes.output().parts());
  } else {
    passes.add(map, passes.inputs(), passes.output());
  }
}

void read_equal(PassBuilder& passes) {
  if (!is_complex(dtype_of_inputs(passes))) return read_arithmetic<MAP_EQUAL>(passes);
  const Operand& output = passes.output();
  const Operand real = passes.scratch(ISOBIT_BOOL, shape_of(passes.request().output()));
  passes.add(MAP_EQUAL, {passes.inputs()[0].part(0), passes.inputs()[1].part(0)}, real);
  passes.add(MAP_EQUAL, {passes.inputs()[0].part(1), passes.inputs()[1].part(1)}, output);
  passes.add(MAP_MINIMUM, {real.words(), output.words()}, output.words());
}

// neg, abs, relu, floor and round, each of which is a move for some dtypes.
template <Map map>
void read_unary(PassBuilder& passes) {
  const Dtype dtype = describe(dtype_of_inputs(passes)).part;
  if (!isobit_is_float(dtype)) {
    const bool changes =
        map == MAP_NEG || (isobit_is_signed(dtype) && (map == MAP_ABS || map == MAP_RELU));
    return changes ? read_arithmetic<map>(passes) : read_copy(passes);
  }
  if (map != MAP_NEG && map != MAP_ABS) return read_arithmetic<map>(passes);
  const uint64_t sign = isobit_sign_bit(dtype);
  Pass& pass =
      passes.add(MAP_MASK, each(passes.inputs(), &Operand::words), passes.output().words());
  pass.keep = map == MAP_NEG ? UINT64_MAX : ~sign;
  pass.flip = map == MAP_ABS ? 0 : passes.output().dtype == ISOBIT_C64 ? sign << 32 | sign : sign;
}

struct Reader {
  std::string_view op;
  void (*read)(PassBuilder&);
  std::array<std::string_view, 2> attributes{};
};

constexpr Reader readers[] = {
    {"copy", read_copy},
    {"where", read_where},
    {"full", read_full, {"bits"}},
    {"concat", read_concat, {"axis"}},
    {"take", read_take, {"axis"}},
    {"cast", read_cast, {"saturate", "checked"}},
    {"random_bits", read_random<MAP_RANDOM_BITS>, {"seed", "offset"}},
    {"random_uniform", read_random<MAP_RANDOM_UNIFORM>, {"seed", "offset"}},
    {"random_normal", read_random<MAP_RANDOM_NORMAL>, {"seed", "offset"}},
    {"add", read_arithmetic<MAP_ADD>},
    {"sub", read_arithmetic<MAP_SUB>},
    {"mul", read_arithmetic<MAP_MUL>},
    {"div", read_arithmetic<MAP_DIV>},
    {"fma", read_arithmetic<MAP_FMA>},
    {"maximum", read_arithmetic<MAP_MAXIMUM>},
    {"minimum", read_arithmetic<MAP_MINIMUM>},
    {"less", read_arithmetic<MAP_LESS>},
    {"less_equal", read_arithmetic<MAP_LESS_EQUAL>},
    {"equal", read_equal},
    {"neg", read_unary<MAP_NEG>},
    {"abs", read_unary<MAP_ABS>},
    {"relu", read_unary<MAP_RELU>},
    {"floor", read_unary<MAP_FLOOR>},
    {"round", read_unary<MAP_ROUND>},
    {"sqrt", read_function<ISOBIT_FUNCTION_SQRT>},
    {"rsqrt", read_function<ISOBIT_FUNCTION_RSQRT>},
    {"exp", read_function<ISOBIT_FUNCTION_EXP>},
    {"exp2", read_function<ISOBIT_FUNCTION_EXP2>},
    {"log", read_function<ISOBIT_FUNCTION_LOG>},
    {"log2", read_function<ISOBIT_FUNCTION_LOG2>},
    {"sin", read_function<ISOBIT_FUNCTION_SIN>},
    {"cos", read_function<ISOBIT_FUNCTION_COS>},
    {"tanh", read_function<ISOBIT_FUNCTION_TANH>},
    {"erf", read_function<ISOBIT_FUNCTION_ERF>},
    {"sigmoid", read_function<ISOBIT_FUNCTION_SIGMOID>},
    {"gelu", read_function<ISOBIT_FUNCTION_GELU>}};

}  // namespace

void Fault::raise(std::span<const uint32_t> record) const {
  for (size_t word = 0; word < record.size(); ++word) {
    if (record[word] == UINT32_MAX) continue;
    const auto element = static_cast<int64_t>(word << FAULT_BITS | record[word]);
    throw Error(status, before + std::to_string(element / divisor % modulus) + after);
  }
}

std::optional<Elementwise> read_elementwise(const Request& request) {
  const Reader* reader = std::ranges::find(readers, request.op(), &Reader::op);
  if (reader == std::end(readers)) return std::nullopt;
  request.refuse_attributes_but({reader->attributes[0], reader->attributes[1]});
  PassBuilder passes(request);
  reader->read(passes);
  return passes.finish();
}

}  // namespace isobit::plugin
