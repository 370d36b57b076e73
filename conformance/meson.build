multiprecision = [dependency('mpfr', include_type: 'system'), dependency('gmp', include_type: 'system')]
conformance_needs = [internal, isobit, fmt, json, multiprecision, threads, xxhash]

page_parts = custom_target(
  input: ['reports/embed_page.py', 'reports/page.css', '../docs/conformance.md'],
  output: 'page_parts.hpp',
  command: [python, '@INPUT@', '@OUTPUT@'],
)

# What handles elements.
conformance_core = static_library(
  'conformance_core',
  'array.cpp',
  'cases/any_dtype.cpp',
  'cases/fill.cpp',
  'numbers.cpp',
  'oracle/arithmetic.cpp',
  'oracle/cast.cpp',
  'oracle/moves.cpp',
  'checks/judge.cpp',
  'checks/placed_tensor.cpp',
  'checks/trial.cpp',
  'oracle/bounds.cpp',
  'oracle/conv2d.cpp',
  'oracle/elementwise.cpp',
  'oracle/exact.cpp',
  'oracle/fourier.cpp',
  'oracle/functions.cpp',
  'oracle/matmul.cpp',
  'oracle/normalization.cpp',
  'oracle/oracle.cpp',
  'oracle/random.cpp',
  'oracle/reduction.cpp',
  'oracle/sums.cpp',
  dependencies: conformance_needs,
)

conformance = declare_dependency(
  link_with: static_library(
    'conformance',
    'cases/arithmetic.cpp',
    'cases/cases.cpp',
    'cases/conv2d.cpp',
    'cases/elementwise.cpp',
    'cases/fourier.cpp',
    'cases/functions.cpp',
    'cases/matmul.cpp',
    'cases/moves.cpp',
    'cases/normalization.cpp',
    'cases/outputs.cpp',
    'cases/properties.cpp',
    'cases/random.cpp',
    'cases/reduction.cpp',
    'cases/scans.cpp',
    'checks/abi_rules.cpp',
    'checks/check.cpp',
    'checks/monitor.cpp',
    'checks/properties.cpp',
    'outcome_json.cpp',
    'reports/compare.cpp',
    'reports/html.cpp',
    'reports/json.cpp',
    'reports/junit.cpp',
    'reports/machine.cpp',
    'reports/report.cpp',
    'reports/text.cpp',
    'runner.cpp',
    'running/child_worker.cpp',
    'running/journal.cpp',
    'running/ledger.cpp',
    'running/local_worker.cpp',
    'running/process.cpp',
    'running/selection.cpp',
    'running/subjects.cpp',
    page_parts,
    link_with: conformance_core,
    dependencies: conformance_needs,
    # Optimising this further would cost build time, and gain nothing.
    override_options: ['optimization=1'],
  ),
  dependencies: [internal, isobit, fmt, threads],
)

subdir('broken')
