// Exact sums of f32 values, of their products, and of integers.
//
// A sum is a two's complement integer of 640 bits in units of 2^-320, which holds 2^44 of any such
// terms, and a word that notes infinities. It lies in the group's memory or in the workspace, and
// threads add to it with atomics, each passing on the carries that it causes. Integer addition is
// associative, so their order does not matter.
//
// Most terms never reach it. A thread adds into a window of 96 bits in its registers, which takes
// terms from 32 neighbouring binades. Only a term outside those empties the window and moves it.
// The shader defines SUMS, the number of sums in a group.

const WORDS = 20u;
const SUM_WORDS = 21u;
const UNIT_BIT = 320u;
const HAS_PLUS_INFINITY = 1u;
const HAS_MINUS_INFINITY = 2u;
const HAS_NAN = 3u;

@group(0) @binding(5) var<storage, read_write> workspace: array<atomic<u32>>;
var<workgroup> sums: array<atomic<u32>, SUMS * SUM_WORDS>;

// It has room for 2^16 terms.
var<private> window: vec3u;
var<private> window_bit: u32;
var<private> specials: u32;

// A sum is named by the place of its first word. WGSL promises that a group's memory starts as 0,
// but lavapipe does not keep to that.
fn clear_sum(sum: u32) {
  for (var word = 0u; word < SUM_WORDS; word++) {
    atomicStore(&sums[sum + word], 0u);
  }
}

fn empty_window(sum: u32) {
  let fill = sign_fill(window.z);
  let shift = vec4u(window_bit & 31u);
  let pushed = (vec4u(0u, window) >> vec4u(1u)) >> (vec4u(31u) - shift);
  var rest = (vec4u(window, fill) << shift) | pushed;
  var carry = 0u;
  // Adding all zeros, or all ones and a carry, changes nothing.
  for (var word = window_bit / 32u; word < WORDS; word++) {
    if all(rest == vec4u(fill)) && carry == (fill & 1u) {
      break;
    }
    let addend = rest.x + carry;
    let before = atomicAdd(&sums[sum + word], addend);
    carry = u32((addend < carry) | (before + addend < addend));
    rest = vec4u(rest.yzw, fill);
  }
  window = vec3u();
}

// A thread calls this after its last term.
fn hand_in(sum: u32) {
  empty_window(sum);
  if specials != 0u {
    atomicOr(&sums[sum + WORDS], specials);
    specials = 0u;
  }
}

fn add_to_window(value: vec3u) {
  let low = add_wide(window.xy, value.xy);
  window = vec3u(low, window.z + value.z + u32(is_below(low, value.xy)));
}

// Adds magnitude * 2^(bit - UNIT_BIT), for a magnitude under 2^48.
fn add_term(sum: u32, bit: u32, magnitude: Wide, negative: bool) {
  if bit - window_bit >= 32u && !is_zero(magnitude) {
    empty_window(sum);
    window_bit = max(bit, 24u) - 24u;
  }
  let shift = (bit - window_bit) & 31u;
  let value = negate_if(magnitude, negative);
  let top = (sign_fill(value.y) << shift) | pushed_out(value.y, shift);
  add_to_window(vec3u(value.x << shift, (value.y << shift) | pushed_out(value.x, shift), top));
}

// Beside an infinity or a NaN the finite part of a sum does not matter, so their bits may join it.
fn note_special(x: u32) {
  let kind = select(HAS_PLUS_INFINITY + (x >> 31u), HAS_NAN, is_nan(x));
  specials |= select(0u, kind, (x & MAGNITUDE) >= INFINITY);
}

fn add_value(sum: u32, x: u32) {
  note_special(x);
  add_term(sum, exponent_of(x) + UNIT_BIT - 150u, Wide(significand_of(x), 0u), x >= SIGN);
}

fn add_product(sum: u32, x: u32, y: u32) {
  note_special(special_product(x, y));
  let product = multiply_significands(significand_of(x), significand_of(y));
  add_term(sum, exponent_of(x) + exponent_of(y) + UNIT_BIT - 300u, product, (x ^ y) >= SIGN);
}

fn add_integer(sum: u32, x: u32, is_signed: bool) {
  let negative = is_signed & (x >= SIGN);
  add_term(sum, UNIT_BIT, Wide(select(x, 0u - x, negative), 0u), negative);
}

// Adds one word of a sum to `total`, a sum in the workspace that other groups add to as well.
fn merge_word(sum: u32, word: u32, total: u32) {
  var addend = atomicLoad(&sums[sum + word]);
  if word == WORDS && addend != 0u {
    atomicOr(&workspace[step.workspace_start + total + WORDS], addend);
  }
  for (var at = word; at < WORDS && addend != 0u; at++) {
    let before = atomicAdd(&workspace[step.workspace_start + total + at], addend);
    addend = u32(before + addend < addend);
  }
}

// Adds a sum in the workspace to one that no other thread is using.
fn add_total(sum: u32, total: u32) {
  var carry = 0u;
  for (var word = 0u; word < WORDS; word++) {
    let addend = atomicLoad(&workspace[step.workspace_start + total + word]) + carry;
    let before = atomicAdd(&sums[sum + word], addend);
    carry = u32((addend < carry) | (before + addend < addend));
  }
  atomicOr(&sums[sum + WORDS], atomicLoad(&workspace[step.workspace_start + total + WORDS]));
}

fn store_total(sum: u32, total: u32) {
  for (var word = 0u; word < SUM_WORDS; word++) {
    atomicStore(&workspace[step.workspace_start + total + word], atomicLoad(&sums[sum + word]));
  }
}
