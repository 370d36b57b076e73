// `operate` on words with any strides. The plan defines that, with INPUTS and OUTPUT_BYTES.

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let first = (step.first_group + group.x) * 4u * GROUP;
  for (var index = first + thread; index < min(first + 4u * GROUP, step.count); index += GROUP) {
    let place = place_of_output(index);
    var operands = vec3u(a[place.x], 0u, 0u);
    if INPUTS > 1 {
      operands.y = b[place.y];
    }
    if INPUTS > 2 {
      operands.z = c[place.z];
    }
    store(place.w, OUTPUT_BYTES, Wide(operate(operands.x, operands.y, operands.z), 0u));
  }
}
