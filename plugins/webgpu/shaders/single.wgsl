// IEEE 754 arithmetic on the bits of f32, in integers. WGSL's own f32 may flush subnormals, round
// either way and reassociate, so no shader has a value of that type.

const SIGN = 0x80000000u;
const MAGNITUDE = 0x7FFFFFFFu;
const INFINITY = 0x7F800000u;
const NAN = 0x7FC00000u;
const ONE = 0x3F800000u;
const HALF = 0x3F000000u;

fn is_nan(x: u32) -> bool {
  return (x & MAGNITUDE) > INFINITY;
}

// A finite x has the magnitude significand_of(x) * 2^(exponent_of(x) - 150).
fn exponent_of(x: u32) -> u32 {
  return max((x >> 23u) & 0xFFu, 1u);
}

fn significand_of(x: u32) -> u32 {
  return (x & 0x7FFFFFu) | select(0x800000u, 0u, (x & INFINITY) == 0u);
}

fn shift_word_sticky(word: u32, shift: u32) -> u32 {
  let bits = min(shift, 31u);
  let kept = word >> bits;
  return kept | u32((kept << bits) != word);
}

// The magnitude nearest to significand * 2^(exponent - 158). A significand whose lowest bit stands
// for lost ones must have at least 26 bits.
fn round_single(exponent: i32, significand: u32) -> u32 {
  let zeros = countLeadingZeros(significand | 1u);
  let field = exponent - i32(zeros);
  let kept = shift_word_sticky(significand << zeros, u32(max(7 - field, 6)));
  let rounded = (kept + 1u + ((kept >> 2u) & 1u)) >> 2u;
  // The leading bit adds the last 1 to the field, and so does a carry out of the rounding.
  let bits = (u32(clamp(field - 1, 0, 254)) << 23u) + rounded;
  return select(min(bits, INFINITY), 0u, significand == 0u);
}

fn round_wide_single(exponent: i32, significand: Wide) -> u32 {
  let zeros = leading_zeros(significand);
  let top = shift_left(significand, zeros);
  return round_single(exponent + 32 - i32(zeros), top.y | u32(top.x != 0u));
}

fn add_f32(x: u32, y: u32) -> u32 {
  let larger = max(x & MAGNITUDE, y & MAGNITUDE);
  let smaller = min(x & MAGNITUDE, y & MAGNITUDE);
  let subtracts = (x ^ y) >= SIGN;
  let exponent = exponent_of(larger);
  let major = significand_of(larger) << 6u;
  let minor = shift_word_sticky(significand_of(smaller) << 6u, exponent - exponent_of(smaller));
  let total = select(major + minor, major - minor, subtracts);
  let sign = select(select(y, x, (x & MAGNITUDE) == larger), x & y, total == 0u) & SIGN;
  let is_invalid = (larger > INFINITY) | (subtracts & (smaller == INFINITY));
  let magnitude = select(round_single(i32(exponent) + 2, total), INFINITY, larger == INFINITY);
  return select(sign | magnitude, NAN, is_invalid);
}

// The product if a factor is not finite, and otherwise 0.
fn special_product(x: u32, y: u32) -> u32 {
  let larger = max(x & MAGNITUDE, y & MAGNITUDE);
  let is_invalid = (larger > INFINITY) | (min(x & MAGNITUDE, y & MAGNITUDE) == 0u);
  return select(select(((x ^ y) & SIGN) | INFINITY, NAN, is_invalid), 0u, larger < INFINITY);
}

fn multiply_f32(x: u32, y: u32) -> u32 {
  let product = multiply_significands(significand_of(x), significand_of(y));
  let magnitude = round_wide_single(i32(exponent_of(x) + exponent_of(y)) - 142, product);
  let special = special_product(x, y);
  return select(special, ((x ^ y) & SIGN) | magnitude, special == 0u);
}

// A term of a fused multiply-add, with its leading bit at 62, and an exponent as round_single's.
struct Aligned {
  exponent: i32,
  significand: Wide,
}

fn align_term(exponent: i32, significand: Wide) -> Aligned {
  let shift = leading_zeros(significand) - 1u;
  let lowered = select(exponent - i32(shift), -1000, is_zero(significand));
  return Aligned(lowered, shift_left(significand, shift));
}

fn fma_f32(x: u32, y: u32, z: u32) -> u32 {
  let special = special_product(x, y);
  if special != 0u || (z & MAGNITUDE) >= INFINITY {
    let is_invalid = is_nan(z) | (special == NAN) | ((special ^ z) == SIGN);
    return select(select(special, z, special == 0u), NAN, is_invalid);
  }
  let exact = multiply_significands(significand_of(x), significand_of(y));
  let product = align_term(i32(exponent_of(x) + exponent_of(y)) - 142, exact);
  let addend = align_term(i32(exponent_of(z)) + 8, Wide(significand_of(z), 0u));
  let gap = product.exponent - addend.exponent;
  let addend_leads = (gap < 0) | ((gap == 0) & is_below(product.significand, addend.significand));
  let major = select(product.significand, addend.significand, addend_leads);
  let minor = select(addend.significand, product.significand, addend_leads);
  let subtracts = (x ^ y ^ z) >= SIGN;
  let total = add_wide(major, negate_if(shift_right_sticky(minor, u32(abs(gap))), subtracts));
  let sign = select(select(x ^ y, z, addend_leads), (x ^ y) & z, is_zero(total)) & SIGN;
  return sign | round_wide_single(max(product.exponent, addend.exponent), total);
}

// A subnormal's significand is shifted to have 24 bits too.
struct Normal {
  exponent: i32,
  significand: u32,
}

fn normal_of(x: u32) -> Normal {
  let shift = countLeadingZeros(significand_of(x) | 1u) - 8u;
  return Normal(i32(exponent_of(x)) - i32(shift), significand_of(x) << shift);
}

// Seven more bits of a quotient, which is in x, with its remainder in y.
fn divide_further(state: vec2u, divisor: u32) -> vec2u {
  let digit = (state.y << 7u) / divisor;
  return vec2u((state.x << 7u) + digit, (state.y << 7u) - digit * divisor);
}

fn divide_f32(x: u32, y: u32) -> u32 {
  let above = normal_of(x);
  let below = normal_of(y);
  let divisor = below.significand | 0x800000u;
  let half_way = divide_further(divide_further(vec2u(0u, above.significand), divisor), divisor);
  let state = divide_further(divide_further(half_way, divisor), divisor);
  var magnitude = round_single(above.exponent - below.exponent + 130, state.x | u32(state.y != 0u));
  let sizes = vec2u(x, y) & vec2u(MAGNITUDE);
  magnitude = select(magnitude, 0u, sizes.y == INFINITY);
  magnitude = select(magnitude, INFINITY, (sizes.x == INFINITY) | (sizes.y == 0u));
  let is_invalid = is_nan(x) | is_nan(y) | ((sizes.x == sizes.y) & (magnitude == INFINITY));
  return select(((x ^ y) & SIGN) | magnitude, NAN, is_invalid);
}

// Digit by digit, from a radicand of 52 bits whose exponent is even.
fn sqrt_f32(x: u32) -> u32 {
  let normal = normal_of(x);
  let is_odd = u32(normal.exponent) & 1u;
  var radicand = normal.significand << (8u - is_odd);
  var root = 0u;
  var remainder = 0u;
  for (var digit = 0u; digit < 26u; digit++) {
    remainder = (remainder << 2u) | (radicand >> 30u);
    radicand <<= 2u;
    let trial = (root << 2u) | 1u;
    root = (root << 1u) | u32(remainder >= trial);
    remainder -= select(0u, trial, remainder >= trial);
  }
  let exponent = ((normal.exponent + i32(is_odd)) >> 1u) + 68;
  let rounded = round_single(exponent, (root << 1u) | u32(remainder != 0u));
  let is_itself = ((x & MAGNITUDE) == 0u) | (x == INFINITY);
  return select(select(rounded, NAN, x > INFINITY), x, is_itself);
}

// Rises with the value, and has -0 just below +0.
fn order_of(x: u32) -> u32 {
  return x ^ (sign_fill(x) | SIGN);
}

fn maximum_f32(x: u32, y: u32) -> u32 {
  return select(select(x, y, order_of(x) < order_of(y)), NAN, is_nan(x) | is_nan(y));
}

fn minimum_f32(x: u32, y: u32) -> u32 {
  return select(select(y, x, order_of(x) < order_of(y)), NAN, is_nan(x) | is_nan(y));
}

fn equal_f32(x: u32, y: u32) -> bool {
  return ((x == y) & !is_nan(x)) | (((x | y) & MAGNITUDE) == 0u);
}

fn less_f32(x: u32, y: u32) -> bool {
  return (order_of(x) < order_of(y)) & !(is_nan(x) | is_nan(y) | equal_f32(x, y));
}

// The bits below the binary point, for a magnitude from 1 on.
fn fraction_mask(x: u32) -> u32 {
  return 0x7FFFFFu >> (clamp(exponent_of(x), 127u, 150u) - 127u);
}

fn floor_f32(x: u32) -> u32 {
  let mask = fraction_mask(x);
  let small = select(x & SIGN, SIGN | ONE, x > SIGN);
  let whole = select((x + (mask & sign_fill(x))) & ~mask, small, (x & MAGNITUDE) < ONE);
  return select(whole, NAN, is_nan(x));
}

fn round_f32(x: u32) -> u32 {
  let mask = fraction_mask(x);
  let is_odd = (mask != 0u) & ((significand_of(x) & (mask + 1u)) != 0u);
  let small = (x & SIGN) | select(0u, ONE, (x & MAGNITUDE) > HALF);
  let whole = select((x + (mask >> 1u) + u32(is_odd)) & ~mask, small, (x & MAGNITUDE) < ONE);
  return select(whole, NAN, is_nan(x));
}
