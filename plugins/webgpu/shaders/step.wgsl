// What every shader is told about its dispatch; `Parameters` in plan.hpp is the same struct. Each
// shader declares its own part, `Own`. All arithmetic on places wraps, so strides may be negative.

// The four lanes of a place or a stride belong to the bindings 1 to 4: three inputs and the output.
struct Axis {
  strides: vec4u,
  size: u32,
}

// pipelines.cpp binds it as `step`.
struct Parameters {
  starts: vec4u,
  workspace_start: u32,
  first_group: u32,
  rank: u32,
  count: u32,
  term_rank: u32,
  terms: u32,
  @align(16) axes: array<Axis, 9>,
  term_axes: array<Axis, 9>,
  own: Own,
}

// Where each operand's part of output `index` begins, in its own elements.
fn place_of_output(index: u32) -> vec4u {
  var place = step.starts;
  var rest = index;
  for (var axis = 0u; axis + 1u < step.rank; axis++) {
    let outer = rest / step.axes[axis].size;
    place += (rest - outer * step.axes[axis].size) * step.axes[axis].strides;
    rest = outer;
  }
  return place + rest * step.axes[step.rank - 1u].strides;
}

// How far from there term `index` lies.
fn offset_of_term(index: u32) -> vec4u {
  if step.term_rank == 1u {
    return index * step.term_axes[0].strides;
  }
  var offset = vec4u();
  var rest = index;
  for (var axis = 0u; axis < step.term_rank; axis++) {
    let outer = rest / step.term_axes[axis].size;
    offset += (rest - outer * step.term_axes[axis].size) * step.term_axes[axis].strides;
    rest = outer;
  }
  return offset;
}
