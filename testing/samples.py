"""Runs part of the conformance suite, for legs on which all of it would take minutes."""

import shlex
from pathlib import Path

from harness import digests, isobit_json

# Every op and dtype, with the tiers of the exact sums, special values, tails and strides; and
# the threads and the floating-point environment, which the host handles apart on each architecture.
SAMPLE = [
    "*edges",
    "*/short",
    "*/exact/*limits",
    "*/random-[01]",
    "*/exact/*ties*",
    "*/exact/*specials*",
    "*/exact/subnormal*",
    "*/exact/bits-rows",
    "*/exact/bits-3x3",
    "*/exact/bits-short",
    "*/exact/bits-thin",
    "partial_sum/f[48]*/exact/bits",
    "*/f32/exact/cancelling*",
    "*/f32/exact/*-transposed",
    "[as][du]?/f32/exact/threads*",
    "[as][du]?/f32/exact/rounding-modes",
    "[as][du]?/*/exact/flush-to-zero",
]


def script_for(*command, path="launch"):
    """Makes one program of several words, as the harness takes."""
    script = Path(path).resolve()
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    script.chmod(0o755)
    return script


def ops_and_dtypes(names):
    return {tuple(name.split("/")[:2]) for name in names}


def agreeing_cases(cpu, program, globs, *flags):
    """Requires that the CPU device of `program` passes, with the digests in the report `cpu`."""
    found = {}
    for glob in globs:
        words = ["conform", "--device=cpu", "--require=*", f"--filter={glob}", *flags]
        found |= digests(isobit_json(*words, program=program))
    expected = digests(cpu)
    assert found
    assert [name for name, digest in found.items() if digest != expected[name]] == []
    return found.keys()


def assert_sample_agrees(cpu, program, *flags):
    names = agreeing_cases(cpu, program, SAMPLE, *flags)
    assert ops_and_dtypes(names) == ops_and_dtypes(digests(cpu))
