// Sets words of the workspace to 0.

struct Own {
  @align(16) words: u32,
}

@group(0) @binding(5) var<storage, read_write> workspace: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let index = step.first_group * 64u + thread.x;
  if index < step.own.words {
    workspace[step.workspace_start + index] = 0u;
  }
}
