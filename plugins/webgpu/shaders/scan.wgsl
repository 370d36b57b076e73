// cumsum. A thread walks one segment of one line, with a sum of its own. The segments' totals are
// the leaves of a tree in the workspace, which turns each into the sum of all that came before it.
// The plan defines `visit` as one of the four stages, and ARE_INTEGERS.

const GROUP = 64u;
const SUMS = GROUP;

// `ScanParameters` in plan_scan.cpp is the same struct. In a stage that works on the tree, the
// terms are the nodes of the level below.
struct Own {
  output: Format,
  is_signed: u32,
  is_exclusive: u32,
  segment: u32,
  segments: u32,
  has_totals: u32,
  totals: u32,  // The first node of the segments' level.
  children: u32,
  is_root: u32,
}

struct Segment {
  sum: u32,
  line: u32,
  first: u32,
  end: u32,
  total: u32,
}

fn node_of(level: u32, index: u32, line: u32) -> u32 {
  return (level + index * step.count + line) * SUM_WORDS;
}

fn add_element(sum: u32, x: u32) {
  if ARE_INTEGERS {
    add_integer(sum, x, step.own.is_signed != 0u);
  } else {
    add_value(sum, x);
  }
}

fn sum_elements(segment: Segment) {
  let start = place_of_output(segment.line).x;
  for (var term = segment.first; term < segment.end; term++) {
    add_element(segment.sum, a[start + term * step.term_axes[0].strides.x]);
  }
  hand_in(segment.sum);
  store_total(segment.sum, segment.total);
}

fn sum_children(segment: Segment) {
  for (var child = segment.first; child < segment.end; child++) {
    add_total(segment.sum, node_of(step.own.children, child, segment.line));
  }
  store_total(segment.sum, segment.total);
}

// The root then holds all so far, for the line's next piece.
fn prefix_children(segment: Segment) {
  add_total(segment.sum, segment.total);
  for (var child = segment.first; child < segment.end; child++) {
    let node = step.workspace_start + node_of(step.own.children, child, segment.line);
    var carry = 0u;
    for (var word = 0u; word < WORDS; word++) {
      let before = atomicLoad(&sums[segment.sum + word]);
      let addend = atomicExchange(&workspace[node + word], before) + carry;
      atomicStore(&sums[segment.sum + word], before + addend);
      carry = u32((addend < carry) | (before + addend < addend));
    }
    let noted = atomicLoad(&sums[segment.sum + WORDS]);
    atomicOr(&sums[segment.sum + WORDS], atomicExchange(&workspace[node + WORDS], noted));
  }
  if step.own.is_root != 0u {
    store_total(segment.sum, segment.total);
  }
}

fn prefix_elements(segment: Segment) {
  if step.own.has_totals != 0u {
    add_total(segment.sum, segment.total);
  }
  let start = place_of_output(segment.line);
  var previous = 0u;
  for (var term = segment.first; term < segment.end; term++) {
    let place = start + term * step.term_axes[0].strides;
    let x = a[place.x];
    add_element(segment.sum, select(x, previous, step.own.is_exclusive != 0u));
    previous = x;
    hand_in(segment.sum);
    var bits: Wide;
    if ARE_INTEGERS && step.own.output.kind != FLOAT {
      bits = wrapped_integer(segment.sum);
    } else {
      bits = encode_float(step.own.output, value_of(leading_words(segment.sum)), false).bits;
    }
    store(place.w, step.own.output.bytes, bits);
  }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let item = (step.first_group + group.x) * GROUP + thread;
  let line = item % step.count;
  let index = item / step.count;
  if index < step.own.segments {
    let first = index * step.own.segment;
    let end = min(first + step.own.segment, step.terms);
    clear_sum(thread * SUM_WORDS);
    visit(Segment(thread * SUM_WORDS, line, first, end, node_of(step.own.totals, index, line)));
  }
}
