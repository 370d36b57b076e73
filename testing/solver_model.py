"""The recipes of docs/solvers.md in rational arithmetic, for systems on which nothing overflows."""

import math
from dataclasses import dataclass
from fractions import Fraction

# A matrix is a list of rows, each a dict from column to value. Every number is a Python float.


def to_f32(exact):
    unit = Fraction(2) ** max(math.frexp(exact)[1] - 24, -149)
    return math.copysign(round(Fraction(exact) / unit) * unit, exact)


def exact_sum(pairs):
    return sum(Fraction(a) * Fraction(b) for a, b in pairs)


def scalar_fma(a, b, c):
    return float(exact_sum([(a, b), (c, 1)]))


def dot(x, y):
    return float(exact_sum(zip(x, y, strict=True)))


def norm(x):
    return math.sqrt(dot(x, x))


def power_below(values):
    return math.ldexp(0.5, math.frexp(max(map(abs, values)))[1])


class CycleEnd(Exception):
    """Its argument is "regular", "astray", "breakdown" or "indefinite"."""


@dataclass
class Run:
    outcome: str
    iterations: int
    residual: float
    x: list
    endings: list


class Model:
    def __init__(self, rows, dtype, preconditioner, shift=0):
        self.round = {"f64": float, "f32": to_f32}[dtype]
        self.epsilon = {"f64": 2.0**-52, "f32": 2.0**-23}[dtype]
        self.eta = {"f64": 2.0**-1074, "f32": 2.0**-149}[dtype]
        self.tolerance = {"f64": 1e-8, "f32": 1e-5}[dtype]
        self.rows = [{j: self.round(a) for j, a in row.items()} for row in rows]
        self.n = len(rows)
        self.shift = self.round(shift)
        self.precondition = getattr(self, preconditioner)()

    def fma(self, c, x, y):
        c = self.round(c)
        return [self.round(exact_sum([(c, a), (b, 1)])) for a, b in zip(x, y, strict=True)]

    def quotient(self, a, b):
        return self.round(Fraction(a) / Fraction(b))

    def divide(self, x, c):
        return [self.quotient(a, self.round(c)) for a in x]

    def multiply(self, x):
        return [self.round(exact_sum((a, x[j]) for j, a in row.items())) for row in self.rows]

    def remainder(self, i, j, pairs):
        """The shifted a_ij less a sum of products."""
        shift = self.shift if i == j else 0
        return self.round(exact_sum([(self.rows[i].get(j, 0), 1), (shift, 1)]) - exact_sum(pairs))

    def substitute(self, triangle, b, order):
        x = {}
        for i in order:
            known = exact_sum((a, x[j]) for j, a in triangle[i].items() if j != i)
            x[i] = self.quotient(self.round(Fraction(b[i]) - known), triangle[i][i])
        return [x[i] for i in range(self.n)]

    def two_solves(self, lower, upper):
        order = range(self.n)
        return lambda r: self.substitute(upper, self.substitute(lower, r, order), order[::-1])

    def none(self):
        power = power_below(a for row in self.rows for a in row.values())
        return lambda r: r if 2.0**-64 <= power < 2.0**64 else self.divide(r, power)

    def jacobi(self):
        pivots = [self.remainder(i, i, []) for i in range(self.n)]
        return lambda r: list(map(self.quotient, r, pivots))

    def ic0(self):
        lower = [{} for _ in self.rows]
        upper = [{} for _ in self.rows]
        for i, row in enumerate(lower):
            for j in sorted({j for j in self.rows[i] if j < i} | {i}):
                t = self.remainder(
                    i, j, [(a, lower[j][k]) for k, a in row.items() if k in lower[j]]
                )
                # Rounding a square root through f64 changes no f32.
                row[j] = self.round(math.sqrt(t)) if i == j else self.quotient(t, lower[j][j])
                upper[j][i] = row[j]
        return self.two_solves(lower, upper)

    def ilu0(self):
        lower = [{} for _ in self.rows]
        upper = [{} for _ in self.rows]
        for i, row in enumerate(lower):
            for j in sorted({*self.rows[i], i}):
                t = self.remainder(
                    i, j, [(a, upper[k][j]) for k, a in row.items() if j in upper[k]]
                )
                if j < i:
                    row[j] = self.quotient(t, upper[j][j])
                else:
                    upper[i][j] = t
            row[i] = 1
        return self.two_solves(lower, upper)

    def count(self, mu):
        self.iterations += 1
        self.met = mu <= self.tau
        if self.met or self.iterations == self.limit:
            raise CycleEnd("regular")

    def coefficient(self, a, b):
        if b == 0 or self.round(a / b) == 0:
            raise CycleEnd("breakdown")
        return self.round(a / b)

    def cg(self, r, _nu):
        p = before = None
        while True:
            z = self.precondition(r)
            gamma = dot(r, z)
            p = z if p is None else self.fma(gamma / before, p, z)
            q = self.multiply(p)
            sigma = dot(p, q)
            if gamma < 0 or sigma < 0:
                raise CycleEnd("indefinite")
            alpha = self.coefficient(gamma, sigma)
            self.d = self.fma(alpha, p, self.d)
            r = self.fma(-alpha, q, r)
            self.count(norm(r))
            before = gamma

    def bicgstab(self, r, nu):
        shadow = p = r
        gamma = dot(shadow, r)
        while True:
            y = self.precondition(p)
            v = self.multiply(y)
            alpha = self.coefficient(gamma, dot(shadow, v))
            self.d = self.fma(alpha, y, self.d)
            r = self.fma(-alpha, v, r)
            if norm(r) <= self.tau:
                self.count(norm(r))
            z = self.precondition(r)
            t = self.multiply(z)
            try:
                omega = self.coefficient(dot(t, r), dot(t, t))
            except CycleEnd:
                self.iterations += 1
                self.met = False
                raise
            self.d = self.fma(omega, z, self.d)
            r = self.fma(-omega, t, r)
            self.count(norm(r))
            before, gamma = gamma, dot(shadow, r)
            if abs(gamma) <= self.epsilon * (nu * norm(r)):
                raise CycleEnd("astray")
            p = self.fma((gamma / before) * (alpha / omega), self.fma(-omega, v, p), r)

    def gmres(self, w, nu):
        length = self.round(nu)
        g, basis, columns, rotations = [length], [], [], []
        try:
            for j in range(min(self.restart, self.n)):
                basis.append(self.divide(w, length))
                w = self.multiply(self.precondition(basis[j]))
                h = []
                for v in basis:
                    h.append(self.round(dot(w, v)))
                    w = self.fma(-h[-1], v, w)
                length = self.round(norm(w))
                k = max(length, *map(abs, h))
                for i, (c, s) in enumerate(rotations):
                    a, b = h[i : i + 2]
                    h[i : i + 2] = scalar_fma(c, a, s * b), scalar_fma(c, b, -(s * a))
                delta = math.sqrt(scalar_fma(h[j], h[j], length * length))
                if delta <= self.epsilon * k:
                    raise CycleEnd("breakdown")
                c, s = h[j] / delta, length / delta
                rotations.append((c, s))
                columns.append([*h[:j], delta])
                g[j:] = c * g[j], -(s * g[j])
                self.count(abs(g[j + 1]))
            raise CycleEnd("regular")
        finally:
            y = {}
            for j in reversed(range(len(columns))):
                y[j] = g[j] / columns[j][j]
                g = [scalar_fma(-columns[j][i], y[j], g[i]) for i in range(j)]
            u = [0.0] * self.n
            for j in sorted(y):
                u = self.fma(y[j], basis[j], u)
            self.d = self.precondition(u)

    def solve(self, method, b=None, tolerance=None, max_iterations=10000, restart=30):
        b = self.multiply([1] * self.n) if b is None else list(map(self.round, b))
        goal = tolerance = tolerance or self.tolerance
        self.iterations, self.limit, self.restart = 0, max_iterations, restart
        s = s0 = power_below(b)
        r = self.divide(b, s)
        nu = nu0 = norm(r)
        margin = scalar_fma(self.eta / s0, math.sqrt(self.n) / nu0, self.epsilon)
        rho, x = 1.0, [0.0] * self.n
        history, endings = [(rho, x)], []

        def end(outcome, state):
            return Run(outcome, self.iterations, *state, endings)

        while True:
            best = min(range(len(history)), key=lambda index: history[index][0])
            if scalar_fma(rho, 1 + 8 * self.epsilon, margin) <= tolerance:
                return end("converged", history[-1])
            if self.iterations == max_iterations:
                return end("limit", history[best or -1])
            if endings[-1:] == ["indefinite"]:
                return end("indefinite", history[best])
            if rho == 0 or sum(ending != "astray" for ending in endings[best:]) == 5:
                return end(
                    "breakdown" if endings[-1] == "breakdown" else "stagnated", history[best]
                )
            self.tau = nu * max(goal / rho, self.epsilon)
            self.d, before = [0.0] * self.n, self.iterations
            try:
                getattr(self, method)(r, nu)
            except CycleEnd as stop:
                endings += stop.args
            if self.iterations == before:
                return end(endings[-1], history[best])
            goal /= 2 if self.met else 1
            x = self.fma(s, self.d, x)
            r = self.fma(-1, self.multiply(x), b)
            rho = 0.0
            if any(r):
                s = power_below(r)
                r = self.divide(r, s)
                nu = norm(r)
                rho = (nu / nu0) * (s / s0)
            history.append((rho, x))
