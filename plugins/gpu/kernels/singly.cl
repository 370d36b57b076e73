/* Arithmetic on a few elements of f32 or f64, one for each thread. A pass that is too short to hide
 * its ragged last group would spend several times a launch's cost in it. */
#include "plugins/gpu/kernels/floats.h"

#define SINGLE_CASE(label, expression) \
  case label: result = (Word)(expression); break;

KERNEL(singly, SinglyParameters, 4) {
  PARAMETER SinglyParameters* p = THE_PARAMETERS;
  const Launch launch = THE_LAUNCH;
  const int64_t at = launch.group * GROUP + thread_index();
  if (at >= p->count) return;
  const int bytes = WORD_BITS / 8;
  const Word x = (Word)load_element(bytes, launch.a, at * p->strides[0]);
  const Word y = p->input_count > 1 ? (Word)load_element(bytes, launch.b, at * p->strides[1]) : 0;
  const Word z = p->input_count > 2 ? (Word)load_element(bytes, launch.c, at * p->strides[2]) : 0;
  Word result = 0;
  switch ((int)p->map) { FLOAT_MAPS(SINGLE_CASE) }
  store_element((int)p->output_bytes, launch.output, at * p->output_stride,
                is_nan(result) ? isobit_nan(TYPE) : result);
}
