// The parts of long, dense sums of f32, for the speed of memory. A group takes a segment of one
// sum, and loads it 16 bytes at a time. Four terms that all lie in the thread's window take one
// branch between them, and a few shifts and additions each.

const GROUP = 256u;
const SUMS = 1u;

@group(0) @binding(1) var<storage, read_write> a: array<vec4u>;

// Returns false, having added nothing, unless each term is 0, or has one of the 32 exponent fields
// from `lowest_field` on.
fn add_four_in_window(terms: vec4u, lowest_field: u32) -> bool {
  let shifts = ((terms >> vec4u(23u)) & vec4u(0xFFu)) - lowest_field;
  let are_zero = (terms << vec4u(1u)) == vec4u();
  let bits = select(shifts, vec4u(), are_zero);
  if (bits.x | bits.y | bits.z | bits.w) >= 32u {
    return false;
  }
  let sizes = vec4i(select((terms & vec4u(0x7FFFFFu)) | vec4u(0x800000u), vec4u(), are_zero));
  let values = select(sizes, -sizes, vec4i(terms) < vec4i());
  let low = vec4u(values) << bits;
  let high = vec4u((values >> vec4u(1u)) >> (vec4u(31u) - bits));
  let first_pair = add_wide(Wide(low.x, high.x), Wide(low.y, high.y));
  let total = add_wide(first_pair, add_wide(Wide(low.z, high.z), Wide(low.w, high.w)));
  add_to_window(vec3u(total, sign_fill(total.y)));
  return true;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) thread: u32) {
  const NO_FIELD = 0x1000u;
  let group = step.first_group + group_id.x;
  let index = group % step.count;
  let start = place_of_output(index).x;
  let first = start + (group / step.count) * step.own.segment;
  let end = min(first + step.own.segment, start + step.terms);
  if thread < SUM_WORDS {
    atomicStore(&sums[thread], 0u);
  }
  workgroupBarrier();
  var lowest_field = NO_FIELD;
  for (var at = first / 4u + thread; 4u * at < end; at += GROUP) {
    var terms = a[at];
    if 4u * at < first || 4u * at + 4u > end {
      terms = select(vec4u(), terms, 4u * at + vec4u(0u, 1u, 2u, 3u) - first < vec4u(end - first));
    }
    if !add_four_in_window(terms, lowest_field) {
      for (var lane = 0u; lane < 4u; lane++) {
        add_value(0u, terms.x);
        terms = terms.yzwx;
      }
      // The quick path must see neither the subnormals' field nor that of the infinities.
      let field = window_bit + 150u - UNIT_BIT;
      lowest_field = select(NO_FIELD, field, field - 1u < 255u - 32u);
    }
  }
  hand_in(0u);
  workgroupBarrier();
  if thread < SUM_WORDS {
    merge_word(0u, thread, index * SUM_WORDS);
  }
}
