// sum, mean, matmul, amax and amin. A team of threads shares a segment of one output's terms. The
// plan defines TERMS as one of these:
const VALUES = 0;
const INTEGERS = 1;
const PRODUCTS = 2;
const EXTREMES = 3;

const GROUP = 64u;
const SUMS = GROUP;

// An extreme is the highest key, which a sum's first word holds. No key is below 0, and a NaN's is
// above all others.
fn key_of(x: u32) -> u32 {
  let kind = step.own.input.kind;
  let order = select(x ^ select(0u, SIGN, kind == SIGNED), order_of(x), kind == FLOAT);
  return select(order ^ step.own.order_flip, 0xFFFFFFFFu, (kind == FLOAT) & is_nan(x));
}

fn element_of_key(key: u32) -> u32 {
  let kind = step.own.input.kind;
  let order = key ^ step.own.order_flip;
  let integer = order ^ select(0u, SIGN, kind == SIGNED);
  return select(integer, order ^ (sign_fill(~order) | SIGN), kind == FLOAT);
}

fn add_terms(sum: u32, start: vec4u, first: u32, end: u32) {
  var key = 0u;
  for (var term = first; term < end; term += step.own.team) {
    let place = start + offset_of_term(term);
    let x = a[place.x];
    if TERMS == VALUES {
      add_value(sum, x);
    } else if TERMS == INTEGERS {
      add_integer(sum, x, step.own.input.kind == SIGNED);
    } else if TERMS == PRODUCTS {
      add_product(sum, x, b[place.y]);
    } else {
      key = max(key, key_of(x));
    }
  }
  if TERMS == EXTREMES {
    atomicMax(&sums[sum], key);
  }
}

// Its dtype is f32 or narrower.
fn add_bias(sum: u32, place: u32) {
  let bias = decode(step.own.bias, load_c(place, step.own.bias.bytes));
  let infinity = select(HAS_PLUS_INFINITY, HAS_MINUS_INFINITY, bias.negative);
  specials |= select(select(0u, infinity, bias.is_infinite), HAS_NAN, bias.is_nan);
  add_term(sum, u32(bias.exponent + i32(UNIT_BIT)), bias.significand, bias.negative);
}

fn result_of(sum: u32) -> Wide {
  var result: Number;
  if TERMS == EXTREMES {
    result = decode(step.own.input, Wide(element_of_key(atomicLoad(&sums[sum])), 0u));
  } else if TERMS == INTEGERS && step.own.output.kind != FLOAT {
    return wrapped_integer(sum);
  } else {
    let leading = leading_words(sum);
    result = value_of(leading);
    if TERMS != PRODUCTS && step.own.is_mean != 0u {
      result = quotient_of(sum, leading, step.own.divisor);
      result.is_nan |= is_zero(step.own.divisor);
    }
  }
  if step.own.has_relu != 0u && result.negative && !result.is_nan {
    return Wide();
  }
  return encode(step.own.output, result, false).bits;
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = step.first_group + group_id.x;
  let segment = group / step.own.groups_per_segment;
  let team = thread / step.own.team;
  let lane = thread % step.own.team;
  let index = (group % step.own.groups_per_segment) * (GROUP / step.own.team) + team;
  let exists = index < step.count;
  let finishes = exists & (lane == 0u) & (step.own.stage != PART);
  let sum = team * SUM_WORDS;
  let total = index * SUM_WORDS;
  let start = place_of_output(index);
  for (var word = lane; word < SUM_WORDS; word += step.own.team) {
    atomicStore(&sums[sum + word], 0u);
  }
  workgroupBarrier();
  if exists {
    let first = segment * step.own.segment;
    add_terms(sum, start, first + lane, min(first + step.own.segment, step.terms));
    if TERMS == PRODUCTS && finishes && step.own.bias.bytes != 0u {
      add_bias(sum, start.z);
    }
    hand_in(sum);
  }
  workgroupBarrier();
  if finishes {
    if step.own.stage == FINISH {
      add_total(sum, total);
    }
    store(start.w, step.own.output.bytes, result_of(sum));
  } else if exists && step.own.stage == PART {
    if TERMS == EXTREMES {
      atomicMax(&workspace[step.workspace_start + total], atomicLoad(&sums[sum]));
    } else {
      for (var word = lane; word < SUM_WORDS; word += step.own.team) {
        merge_word(sum, word, total);
      }
    }
  }
}
