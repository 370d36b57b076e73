// From an exact sum to its result.

// A sum's magnitude is about bits * 2^exponent. The highest word of `bits` is 0 only if all are.
struct Leading {
  negative: bool,
  is_exact: bool,
  specials: u32,
  exponent: i32,
  bits: vec4u,
}

fn leading_words(sum: u32) -> Leading {
  let fill = sign_fill(atomicLoad(&sums[sum + WORDS - 1u]));
  var found = Leading(fill != 0u, true, atomicLoad(&sums[sum + WORDS]), 0, vec4u());
  var recent = vec4u();
  var passed = 0u;
  var carry = fill & 1u;
  for (var word = 0u; word < WORDS; word++) {
    let magnitude = (atomicLoad(&sums[sum + word]) ^ fill) + carry;
    carry &= u32(magnitude == 0u);
    passed |= recent.x;
    recent = vec4u(recent.yzw, magnitude);
    let leads = magnitude != 0u;
    found.is_exact = select(found.is_exact, passed == 0u, leads);
    found.exponent = select(found.exponent, 32 * (i32(word) - 3) - i32(UNIT_BIT), leads);
    found.bits = select(found.bits, recent, leads);
  }
  return found;
}

fn number_of(sum: Leading, exponent: i32, significand: Wide) -> Number {
  let negative = select(sum.specials == HAS_MINUS_INFINITY, sum.negative, sum.specials == 0u);
  let is_nan = sum.specials == HAS_NAN;
  return Number(negative, (sum.specials != 0u) & !is_nan, is_nan, exponent, significand);
}

fn value_of(sum: Leading) -> Number {
  let zeros = countLeadingZeros(sum.bits.w | 1u);
  let top = shift_left(sum.bits.zw, zeros);
  let is_exact = sum.is_exact & (((sum.bits.y << zeros) | sum.bits.x) == 0u);
  let low = top.x | pushed_out(sum.bits.y, zeros) | u32(!is_exact);
  return number_of(sum, sum.exponent + 64 - i32(zeros), Wide(low, top.y));
}

// The sum over a count from 1 to 2^44, by long division. The 97 or more leading bits do not give
// 64 of the quotient, so the sum's further words are read too.
fn quotient_of(sum: u32, leading: Leading, count: Wide) -> Number {
  if leading.bits.w == 0u {
    return value_of(leading);
  }
  let fill = select(0u, 0xFFFFFFFFu, leading.negative);
  var lowest = 0;
  while atomicLoad(&sums[sum + u32(lowest)]) == 0u {
    lowest++;
  }
  let lowest_bit = 32 * lowest + i32(countTrailingZeros(atomicLoad(&sums[sum + u32(lowest)])));
  var bit = leading.exponent + i32(UNIT_BIT) + 128 - i32(countLeadingZeros(leading.bits.w));
  var quotient = Wide();
  var remainder = Wide();
  while quotient.y < SIGN {
    bit--;
    // Negating keeps the lowest set bit and flips those above it.
    let word = atomicLoad(&sums[sum + u32(max(bit, 0)) / 32u]) ^ fill;
    let next = select(u32(bit == lowest_bit), (word >> (u32(bit) & 31u)) & 1u, bit > lowest_bit);
    remainder = shift_left(remainder, 1u) | Wide(next, 0u);
    let goes = !is_below(remainder, count);
    remainder = subtract_wide(remainder, select(Wide(), count, goes));
    quotient = shift_left(quotient, 1u) | Wide(u32(goes), 0u);
  }
  quotient.x |= u32(!is_zero(remainder) | (lowest_bit < bit));
  return number_of(leading, bit - i32(UNIT_BIT), quotient);
}

fn single_of(x: Number) -> u32 {
  let magnitude = round_single(x.exponent + 190, x.significand.y | u32(x.significand.x != 0u));
  let bits = select(magnitude, INFINITY, x.is_infinite) | select(0u, SIGN, x.negative);
  return select(bits, NAN, x.is_nan);
}

// The low 64 bits of a sum of integers, which is what wrapping leaves.
fn wrapped_integer(sum: u32) -> Wide {
  let first = sum + UNIT_BIT / 32u;
  return Wide(atomicLoad(&sums[first]), atomicLoad(&sums[first + 1u]));
}
