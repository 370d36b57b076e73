// A matrix made of one run of each row of another. A thread writes one entry and one offset.

// `ExtractParameters` in plan_extract.cpp is the same struct.
struct Own {
  @align(16) rows: u32,
  entries: u32,
  index_words: u32,
  starts_factor: u32,
  runs: u32,  // Where they lie in the table.
}

@group(0) @binding(1) var<storage, read_write> columns: array<u32>;
@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(3) var<storage, read_write> new_columns: array<u32>;
@group(0) @binding(4) var<storage, read_write> new_values: array<u32>;
@group(0) @binding(5) var<storage, read_write> new_offsets: array<u32>;
// For each row and one more: its new offset, where its run begins, and the entry before which a
// diagonal is added, or all ones.
@group(0) @binding(6) var<storage, read_write> table: array<u32>;

fn row_of(entry: u32) -> u32 {
  var left = vec2u(0u, step.own.rows);
  while left.y - left.x > 1u {
    let middle = (left.x + left.y) / 2u;
    let is_before = table[step.own.runs + 3u * middle] <= entry;
    left = select(vec2u(left.x, middle), vec2u(middle, left.y), is_before);
  }
  return left.x;
}

fn write_entry(entry: u32) {
  let words = step.own.index_words;
  let row = row_of(entry);
  let run = step.own.runs + 3u * row;
  let gap = table[run + 2u];
  let place = table[run + 1u] + entry - table[run];
  var column = Wide(row, 0u);
  var value = 0u;
  if place != gap {
    let source = place - u32(place > gap);
    let first = step.starts.x + source * words;
    column = Wide(columns[first], columns[first + words - 1u]);
    value = values[step.starts.y + source];
  }
  if step.own.starts_factor != 0u {
    value = add_f32(value, 0u);
  }
  new_values[step.starts.w + entry] = value;
  new_columns[step.starts.z + entry * words] = column.x;
  if words == 2u {
    new_columns[step.starts.z + 2u * entry + 1u] = column.y;
  }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) thread: vec3u) {
  let index = step.first_group * 64u + thread.x;
  if index < step.own.entries {
    write_entry(index);
  }
  if index <= step.own.rows {
    let offset = table[step.own.runs + 3u * index];
    new_offsets[step.workspace_start + index * step.own.index_words] = offset;
    if step.own.index_words == 2u {
      new_offsets[step.workspace_start + 2u * index + 1u] = 0u;
    }
  }
}
