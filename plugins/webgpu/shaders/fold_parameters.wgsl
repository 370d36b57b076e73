// `FoldParameters` in plan_fold.cpp is the same struct.
struct Own {
  input: Format,
  bias: Format,  // Of 0 bytes if there is none.
  output: Format,
  divisor: Wide,
  is_mean: u32,
  has_relu: u32,
  stage: u32,
  team: u32,
  segment: u32,  // Terms for each team.
  groups_per_segment: u32,
  order_flip: u32,
}

// An output is made by one team; or teams add their parts in the workspace, and a later dispatch
// finishes it.
const WHOLE = 0u;
const PART = 1u;
const FINISH = 2u;
