// Elements of 1, 2, 4 or 8 bytes, in bindings that hold words.
//
// Every binding is writable, because wgpu refuses a buffer that one dispatch binds both ways, and
// an input may lie in the same buffer as the output.

@group(0) @binding(1) var<storage, read_write> a: array<u32>;
@group(0) @binding(2) var<storage, read_write> b: array<u32>;
@group(0) @binding(3) var<storage, read_write> c: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<atomic<u32>>;

fn mask_of_element(bytes: u32) -> u32 {
  return 0xFFFFFFFFu >> (32u - 8u * min(bytes, 4u));
}

fn shift_of_element(place: u32, bytes: u32) -> u32 {
  return 8u * ((place * bytes) & 3u);
}

// The first and the last word that hold the element.
fn words_of_element(place: u32, bytes: u32) -> vec2u {
  return vec2u(place * bytes, place * bytes + bytes - 1u) >> vec2u(2u);
}

fn element_in(words: Wide, place: u32, bytes: u32) -> Wide {
  let low = (words.x >> shift_of_element(place, bytes)) & mask_of_element(bytes);
  return Wide(low, select(0u, words.y, bytes == 8u));
}

fn load_a(place: u32, bytes: u32) -> Wide {
  let at = words_of_element(place, bytes);
  return element_in(Wide(a[at.x], a[at.y]), place, bytes);
}

fn load_b(place: u32, bytes: u32) -> Wide {
  let at = words_of_element(place, bytes);
  return element_in(Wide(b[at.x], b[at.y]), place, bytes);
}

fn load_c(place: u32, bytes: u32) -> Wide {
  let at = words_of_element(place, bytes);
  return element_in(Wide(c[at.x], c[at.y]), place, bytes);
}

fn store(place: u32, bytes: u32, bits: Wide) {
  let at = words_of_element(place, bytes);
  if bytes >= 4u {
    atomicStore(&output[at.x], bits.x);
    if bytes == 8u {
      atomicStore(&output[at.y], bits.y);
    }
    return;
  }
  // The word's other bytes are other threads', or not the tensor's at all. Only this thread changes
  // these, so it can flip those that differ.
  let shift = shift_of_element(place, bytes);
  let differing = ((atomicLoad(&output[at.x]) >> shift) ^ bits.x) & mask_of_element(bytes);
  atomicXor(&output[at.x], differing << shift);
}
