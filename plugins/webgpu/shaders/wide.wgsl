// Integers of 64 bits, as two words with the low one first.

alias Wide = vec2u;

fn is_zero(x: Wide) -> bool {
  return (x.x | x.y) == 0u;
}

fn is_below(x: Wide, y: Wide) -> bool {
  return (x.y < y.y) | ((x.y == y.y) & (x.x < y.x));
}

fn add_wide(x: Wide, y: Wide) -> Wide {
  let low = x.x + y.x;
  return Wide(low, x.y + y.y + u32(low < x.x));
}

fn subtract_wide(x: Wide, y: Wide) -> Wide {
  return Wide(x.x - y.x, x.y - y.y - u32(x.x < y.x));
}

fn negate_if(x: Wide, negates: bool) -> Wide {
  return select(x, subtract_wide(Wide(), x), negates);
}

// All ones for a negative word, and otherwise none.
fn sign_fill(word: u32) -> u32 {
  return u32(i32(word) >> 31u);
}

// The bits that a left shift of under 32 pushes out of a word.
fn pushed_out(word: u32, shift: u32) -> u32 {
  return (word >> 1u) >> (31u - shift);
}

fn leading_zeros(x: Wide) -> u32 {
  return select(countLeadingZeros(x.y), 32u + countLeadingZeros(x.x), x.y == 0u);
}

// These three take any shift.
fn shift_left(x: Wide, shift: u32) -> Wide {
  let bits = shift & 31u;
  let near = Wide(x.x << bits, (x.y << bits) | pushed_out(x.x, bits));
  return select(select(near, Wide(0u, near.x), shift >= 32u), Wide(), shift >= 64u);
}

fn shift_right(x: Wide, shift: u32) -> Wide {
  let bits = shift & 31u;
  let near = Wide((x.x >> bits) | ((x.y << 1u) << (31u - bits)), x.y >> bits);
  return select(select(near, Wide(near.y, 0u), shift >= 32u), Wide(), shift >= 64u);
}

// Sets the lowest bit if any that is lost was set, which a later rounding needs to know.
fn shift_right_sticky(x: Wide, shift: u32) -> Wide {
  let kept = shift_right(x, shift);
  return Wide(kept.x | u32(any(shift_left(kept, shift) != x)), kept.y);
}

// Of two factors under 2^24.
fn multiply_significands(x: u32, y: u32) -> Wide {
  let high = vec2u(x, y) >> vec2u(12u);
  let low = vec2u(x, y) & vec2u(0xFFFu);
  let middle = high.x * low.y + low.x * high.y + ((low.x * low.y) >> 12u);
  return Wide(x * y, (high.x * high.y + (middle >> 12u)) >> 8u);
}
