// What the shaders of the elementwise passes share. A thread takes four elements.

const GROUP = 256u;

// `PassParameters` in plan_elementwise.cpp is the same struct.
struct Own {
  input: Format,  // For take, the indices'.
  output: Format,
  keep: Wide,
  flip: Wide,
  saturates: u32,
}

// Division truncates, x / 0 is 0, and the lowest value over -1 wraps.
fn divide_u32(x: u32, y: u32) -> u32 {
  return select(x / max(y, 1u), 0u, y == 0u);
}

fn magnitude_i32(x: u32) -> u32 {
  return select(x, 0u - x, i32(x) < 0);
}

fn divide_i32(x: u32, y: u32) -> u32 {
  let quotient = divide_u32(magnitude_i32(x), magnitude_i32(y));
  return select(quotient, 0u - quotient, i32(x ^ y) < 0);
}
