// From any real dtype to any other, by way of an exact number. The dtypes are read at run time, so
// that one build of a shader serves them all.

// As in <isobit/dtype_info.h>.
const FLOAT = 1u;
const SIGNED = 2u;
const UNSIGNED = 3u;
const BOOL = 4u;

// `Format` in plan.hpp is the same struct.
struct Format {
  @align(16) bytes: u32,
  kind: u32,
  fraction_bits: u32,
  bias: i32,
  highest: Wide,
  infinity: Wide,  // 0 where there is none.
  @size(16) nan: Wide,
}

// A finite one is significand * 2^exponent. If that is not exact, the significand has 64 bits, of
// which the lowest is set.
struct Number {
  negative: bool,
  is_infinite: bool,
  is_nan: bool,
  exponent: i32,
  significand: Wide,
}

struct Encoded {
  bits: Wide,
  fits: bool,  // Whether a checked cast takes it.
}

fn sign_bit_of(format: Format) -> Wide {
  return shift_left(Wide(1u, 0u), 8u * format.bytes - 1u);
}

fn decode(format: Format, bits: Wide) -> Number {
  let sign = sign_bit_of(format);
  let negative = (format.kind <= SIGNED) & !is_zero(bits & sign);
  if format.kind != FLOAT {
    let size = select(bits, subtract_wide(shift_left(sign, 1u), bits), negative);
    let truth = Wide(u32(!is_zero(bits)), 0u);
    return Number(negative, false, false, 0, select(size, truth, format.kind == BOOL));
  }
  let magnitude = bits & ~sign;
  let is_special = is_below(format.highest, magnitude);
  let is_infinite = is_special & all(magnitude == format.infinity);
  let field = max(shift_right(magnitude, format.fraction_bits).x, 1u);
  let above = shift_left(Wide(field - 1u, 0u), format.fraction_bits);
  let significand = subtract_wide(magnitude, above);
  let exponent = i32(field) - format.bias - i32(format.fraction_bits);
  return Number(negative, is_infinite, is_special & !is_infinite, exponent, significand);
}

fn encode_float(format: Format, x: Number, saturates: bool) -> Encoded {
  let zeros = leading_zeros(x.significand);
  let field = x.exponent + 63 - i32(zeros) + format.bias;
  let dropped = 61u - format.fraction_bits + u32(max(1 - field, 0));
  let kept = shift_right_sticky(shift_left(x.significand, zeros), dropped);
  let rounded = shift_right(add_wide(kept, Wide(1u + ((kept.x >> 2u) & 1u), 0u)), 2u);
  let above = Wide(u32(clamp(field - 1, 0, 2 * format.bias + 2)), 0u);
  let finite = add_wide(shift_left(above, format.fraction_bits), rounded);
  var magnitude = select(finite, Wide(), is_zero(x.significand));
  let overflows = x.is_infinite | is_below(format.highest, magnitude);
  magnitude = select(magnitude, select(format.infinity, format.highest, saturates), overflows);
  let gives_nan = x.is_nan | (overflows & is_zero(magnitude));
  let bits = magnitude | select(Wide(), sign_bit_of(format), x.negative);
  let fits = x.is_nan | !overflows | (x.is_infinite & !is_zero(format.infinity));
  return Encoded(select(bits, format.nan, gives_nan), fits);
}

// Bits past the format's size are left as they come.
fn encode_integer(format: Format, x: Number, saturates: bool) -> Encoded {
  let raised = shift_left(x.significand, u32(max(x.exponent, 0)));
  let whole = shift_right(raised, u32(max(-x.exponent, 0)));
  let is_huge = !is_zero(x.significand) & (x.exponent > i32(leading_zeros(x.significand)));
  let lowest = select(Wide(), sign_bit_of(format), format.kind == SIGNED);
  let limit = select(format.highest, lowest, x.negative);
  let overflows = x.is_infinite | is_huge | is_below(limit, whole);
  let bits = negate_if(select(whole, limit, overflows & saturates), x.negative);
  return Encoded(select(bits, Wide(), x.is_nan), !(overflows | x.is_nan));
}

fn encode(format: Format, x: Number, saturates: bool) -> Encoded {
  if format.kind == FLOAT {
    return encode_float(format, x, saturates);
  }
  if format.kind == BOOL {
    return Encoded(Wide(u32(!is_zero(x.significand)), 0u), !(x.is_infinite | x.is_nan));
  }
  return encode_integer(format, x, saturates);
}
