/* A pass over accumulators, for the CPU and the GPUs alike. Every field has 64 bits. */
#ifndef ISOBIT_PLUGINS_COMMON_ACCUMULATION_PARAMETERS_H
#define ISOBIT_PLUGINS_COMMON_ACCUMULATION_PARAMETERS_H

#include "plugins/common/walk.h"

/* With what an item of each is. */
typedef enum AccumulationJob {
  JOB_CLEAR_RECORD, /* A word of the record of faults. */
  JOB_CHECK,        /* An accumulator of a. */
  JOB_ADD_TERMS,    /* A segment of an output's terms, as in the next two. */
  JOB_ADD_PRODUCTS,
  JOB_MERGE,
  JOB_ROUND /* An output, or two of f4e2m1. */
} AccumulationJob;

/* Where the elements or the accumulators of each output lie. */
typedef struct Addends {
  int64_t dtype; /* ISOBIT_NO_DTYPE for an operand that is absent. */
  int64_t word_stride;
  Walk starts;
  Walk terms;
} Addends;

typedef struct AccumulationParameters {
  int64_t job;
  int64_t items;
  int64_t words;
  int64_t outputs;
  int64_t terms;
  int64_t segments; /* Each output has an accumulator for each. */
  int64_t segment_terms;
  int64_t mean;
  int64_t relu;
  int64_t needs_integers; /* A check then refuses fractions and infinities too. */
  int64_t first_index;    /* What a fault calls the first word that a check reads. */
  Addends a;
  Addends b;
  Addends c; /* One more term for each output. */
  Addends output;
} AccumulationParameters;

#endif
