// The passes on elements of any size. The plan defines `visit` as one of these functions.

@group(0) @binding(5) var<storage, read_write> workspace: array<atomic<u32>>;

// In a pass that can fail, the third lane of a place counts the elements in C order.
fn fail_at(place: vec4u) {
  atomicMin(&workspace[step.workspace_start], place.z);
}

fn fill(place: vec4u) {
  store(place.w, step.own.output.bytes, step.own.flip);
}

fn mask(place: vec4u) {
  let bytes = step.own.output.bytes;
  store(place.w, bytes, (load_a(place.x, bytes) & step.own.keep) ^ step.own.flip);
}

fn choose(place: vec4u) {
  let bytes = step.own.output.bytes;
  let holds = !is_zero(load_a(place.x, 1u));
  store(place.w, bytes, select(load_c(place.z, bytes), load_b(place.y, bytes), holds));
}

// The terms are the elements that an index can name.
fn take(place: vec4u) {
  let given = decode(step.own.input, load_b(place.y, step.own.input.bytes));
  let from_end = subtract_wide(Wide(step.terms, 0u), given.significand);
  let index = select(given.significand, from_end, given.negative);
  if !is_below(index, Wide(step.terms, 0u)) {
    fail_at(place);
    return;
  }
  let bytes = step.own.output.bytes;
  store(place.w, bytes, load_a(place.x + offset_of_term(index.x).x, bytes));
}

fn converted(place: vec4u) -> Encoded {
  let number = decode(step.own.input, load_a(place.x, step.own.input.bytes));
  return encode(step.own.output, number, step.own.saturates != 0u);
}

fn convert(place: vec4u) {
  store(place.w, step.own.output.bytes, converted(place).bits);
}

fn check(place: vec4u) {
  if !converted(place).fits {
    fail_at(place);
  }
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let first = (step.first_group + group.x) * 4u * GROUP;
  for (var index = first + thread; index < min(first + 4u * GROUP, step.count); index += GROUP) {
    visit(place_of_output(index));
  }
}
