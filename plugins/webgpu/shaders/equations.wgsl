// spmv, trsv, ilu0 and ic0, as the equations of plugins/common/sparse/equation.h. A group takes one
// round of equations of a level, or alone a run of rounds, one after another. A team of threads
// shares each equation. The plan defines RECIPE as one of these:
const PRODUCT = 0;
const SOLVE = 1;
const FACTOR = 2;

const GROUP = 64u;
const SUMS = GROUP;

const PIVOT_NONE = 0xFFFFFFFFu;
const PIVOT_ITSELF = 0xFFFFFFFEu;
const PIVOT_ABSENT = 0xFFFFFFFDu;
const PIVOT_OF_PART = 0xFFFFFFFCu;
const NO_TOTAL = 0xFFFFFFFFu;

// `EquationParameters` in plan_equations.cpp is the same struct.
struct Own {
  @align(16) first_round: u32,
  rounds_per_group: u32,
  rounds: u32,  // Where these four lie in the table.
  jobs: u32,
  keys: u32,
  places: u32,
  direct_keys: u32,
  sides: u32,
  sides_per_group: u32,
  shift: u32,
  threshold: u32,
  is_cholesky: u32,
}

// An equation, or a part of a long one. `Job` in schedule.hpp is the same struct.
struct Job {
  unknown: u32,
  pivot: u32,
  walked: vec2u,
  searched: vec2u,
  total: u32,
}

@group(0) @binding(1) var<storage, read_write> values: array<u32>;
@group(0) @binding(2) var<storage, read_write> given: array<u32>;
@group(0) @binding(4) var<storage, read_write> output: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> table: array<u32>;

fn job_at(index: u32) -> Job {
  let at = step.own.jobs + 7u * index;
  var job = Job(table[at], table[at + 1u], vec2u(table[at + 2u], table[at + 3u]), vec2u(), 0u);
  if RECIPE == FACTOR {
    job.searched = vec2u(table[at + 4u], table[at + 5u]);
  }
  job.total = table[at + 6u];
  return job;
}

fn load_output(place: u32) -> u32 {
  return atomicLoad(&output[step.starts.w + place]);
}

fn load_value(place: u32) -> u32 {
  if RECIPE == FACTOR {
    return load_output(place);
  }
  return values[step.starts.x + place];
}

fn value_of_key(at: u32) -> u32 {
  if RECIPE == PRODUCT || at < step.own.direct_keys {
    return load_value(at);
  }
  return load_value(table[step.own.places + at - step.own.direct_keys]);
}

// The first place in the range whose key is not below this one.
fn search(range: vec2u, key: u32) -> u32 {
  var left = range;
  while left.x < left.y {
    let middle = left.x + (left.y - left.x) / 2u;
    let is_before = table[step.own.keys + middle] < key;
    left = select(vec2u(left.x, middle), vec2u(middle + 1u, left.y), is_before);
  }
  return left.x;
}

fn add_terms(sum: u32, job: Job, side: u32, lane: u32, team: u32) {
  var searched = job.searched;
  for (var at = job.walked.x + lane; at < job.walked.y; at += team) {
    let key = table[step.own.keys + at];
    var factor: u32;
    if RECIPE == PRODUCT {
      factor = given[step.starts.y + key];
    } else if RECIPE == SOLVE {
      factor = load_output(key * step.own.sides + side) ^ SIGN;
    } else {
      searched.x = search(searched, key);
      if searched.x == searched.y || table[step.own.keys + searched.x] != key {
        continue;
      }
      factor = value_of_key(searched.x) ^ SIGN;
    }
    add_product(sum, value_of_key(at), factor);
  }
}

fn add_given(sum: u32, job: Job, place: u32) {
  if RECIPE == SOLVE {
    add_value(sum, given[step.starts.y + place]);
  } else if RECIPE == FACTOR {
    add_value(sum, load_output(place));
    let is_diagonal = (job.pivot == PIVOT_ITSELF) | (job.pivot == PIVOT_ABSENT);
    add_value(sum, select(0u, step.own.shift, is_diagonal));
  }
}

// A pivot that fails is left as it is. The workspace starts with the lowest such unknown, inverted.
fn apply_pivot(job: Job, rest: u32) -> u32 {
  if RECIPE == PRODUCT || job.pivot == PIVOT_NONE {
    return rest;
  }
  let is_stored = job.pivot < PIVOT_ABSENT;
  var pivot = select(0u, rest, job.pivot == PIVOT_ITSELF);
  if is_stored {
    pivot = load_value(job.pivot);
  }
  if RECIPE == SOLVE {
    pivot = add_f32(pivot, step.own.shift);
  }
  let size = select(pivot & MAGNITUDE, pivot, step.own.is_cholesky != 0u);
  let divides = (RECIPE == SOLVE) | is_stored;
  if (RECIPE == SOLVE || !is_stored) && (size <= step.own.threshold || size >= INFINITY) {
    atomicMax(&workspace[step.workspace_start], ~job.unknown);
    return rest;
  }
  if divides {
    return divide_f32(rest, pivot);
  }
  if RECIPE == FACTOR && step.own.is_cholesky != 0u {
    return sqrt_f32(rest);
  }
  return rest;
}

// Leaves the sum empty.
fn finish(sum: u32, job: Job, side: u32) {
  let total = 1u + (job.total * step.own.sides + side) * SUM_WORDS;
  if job.pivot == PIVOT_OF_PART {
    for (var word = 0u; word < SUM_WORDS; word++) {
      merge_word(sum, word, total);
    }
  } else {
    if job.total != NO_TOTAL {
      add_total(sum, total);
    }
    let result = apply_pivot(job, single_of(value_of(leading_words(sum))));
    atomicStore(&output[step.starts.w + job.unknown * step.own.sides + side], result);
  }
  clear_sum(sum);
}

@compute @workgroup_size(GROUP)
fn main(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = step.first_group + group_id.x;
  let width = step.own.sides_per_group;
  let side_groups = (step.own.sides + width - 1u) / width;
  let side = (group % side_groups) * width + thread % width;
  let first = step.own.first_round + (group / side_groups) * step.own.rounds_per_group;
  clear_sum(thread * SUM_WORDS);
  for (var round = first; round < first + step.own.rounds_per_group; round++) {
    let entry = step.own.rounds + 3u * round;
    let team = table[entry + 2u];
    let member = thread / width / team;
    let lane = thread / width - member * team;
    let exists = (member < table[entry + 1u]) & (side < step.own.sides);
    let sum = (thread - lane * width) * SUM_WORDS;
    var job: Job;
    storageBarrier();
    workgroupBarrier();
    if exists {
      job = job_at(table[entry] + member);
      add_terms(sum, job, side, lane, team);
      if lane == 0u && job.pivot != PIVOT_OF_PART {
        add_given(sum, job, job.unknown * step.own.sides + side);
      }
      hand_in(sum);
    }
    workgroupBarrier();
    if exists && lane == 0u {
      finish(sum, job, side);
    }
  }
}
