// `operate` on dense words that start at multiples of 16 bytes, with one load for each input and
// one store. An input may also be one repeated element. The count is a multiple of 4.

@group(0) @binding(1) var<storage, read_write> a: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> b: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> c: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> output: array<vec4u>;

fn spread_if_repeated(words: vec4u, operand: u32) -> vec4u {
  if step.axes[0].strides[operand] == 0u {
    return vec4u(words[step.starts[operand] & 3u]);
  }
  return words;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = (step.first_group + group.x) * GROUP + thread;
  if 4u * index >= step.count {
    return;
  }
  let place = (step.starts >> vec4u(2u)) + index * step.axes[0].strides;
  var x = a[place.x];
  var y = vec4u();
  var z = vec4u();
  if INPUTS > 1 {
    y = b[place.y];
  }
  if INPUTS > 2 {
    z = c[place.z];
  }
  x = spread_if_repeated(x, 0u);
  y = spread_if_repeated(y, 1u);
  z = spread_if_repeated(z, 2u);
  output[place.w] = vec4u(
    operate(x.x, y.x, z.x),
    operate(x.y, y.y, z.y),
    operate(x.z, y.z, z.z),
    operate(x.w, y.w, z.w),
  );
}
