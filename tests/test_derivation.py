"""docs/derivation.md: its code, its numbers against the oracle, and its markup."""

import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from xvmqp import Problem, oracle, xchdm
from xvmqp.data.toy import blobs

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "derivation.md").read_text(encoding="utf-8")


def run_code(page):
    names, blocks = {}, re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, names)
    return names


@pytest.fixture(scope="module")
def page():
    """What the page's code defines, once it has run and passed its own assertions."""
    return run_code(PAGE)


def test_the_code_on_the_oracle_page_runs():
    run_code((DOCS / "oracle.md").read_text(encoding="utf-8"))


def table_after(heading):
    rows = PAGE[PAGE.index(heading) :].split("\n\n")[0].replace("−", "-").splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def fractions(*cells):
    return [Fraction(number) for cell in cells for number in cell.split(",")]


def test_the_worked_example(page):
    problem = page["problem"]
    found = oracle.solve(problem)
    beta, beta_hat, s = (np.array(fractions(*row[1:]), float) for row in table_after("| Point |"))
    proof = found.certificate
    assert np.allclose(found.multipliers.simplices(problem), [beta, beta_hat])
    assert problem.y * (problem.X @ found.w) / proof.scale == pytest.approx(s)
    assert [*proof.nu, *proof.mu] == pytest.approx([4, 2, 6, 4])
    assert (proof.dual_margin, proof.b1, proof.b2) == pytest.approx((2, 1, 1))
    assert np.allclose(1.5 * proof.N - 0.5 * proof.F, [[0, -1.5], [0, 0.5]])


def test_the_table_of_steps_is_exact_and_is_the_real_solvers_path(page):
    X, y = np.vectorize(Fraction)(page["X"]), page["y"]
    rows, u = table_after("| Step |"), X[0] - X[4]
    for _, shown_u, shown_s, ratio, simplex, donor, receiver, v, delta in rows:
        s = y * (X @ u)
        m = sum(3 * min(s[y == k]) - max(s[y == k]) for k in (-1, 1)) / 2
        assert fractions(shown_u, shown_s, ratio) == [*u, *s, m / (u @ u)]
        if simplex:
            sigma, d, p = 1 if "inner" in simplex else -1, int(donor) - 1, int(receiver) - 1
            assert y[d] == y[p] == int(simplex[-1] + "1")
            assert Fraction(v) == sigma * (s[d] - s[p])
            assert Fraction(delta) == Fraction(v) / ((X[p] - X[d]) @ (X[p] - X[d]))
            u = u + sigma * int(y[p]) * Fraction(delta) * (X[p] - X[d])
    ratios = xchdm.solve(page["problem"]).history["ratio"]
    assert ratios == pytest.approx([float(Fraction(row[3])) for row in rows])


@pytest.mark.parametrize("eta", [0, 0.3])
def test_the_pages_solver_descends_to_the_optimum(page, eta):
    X, y = blobs()
    lengths = [np.linalg.norm(c @ X) for c in page["xchdm"](X @ X.T, y, eta, ratio=1 - 1e-7)]
    assert np.all(np.diff(lengths) < 1e-12)
    assert lengths[-1] == pytest.approx(oracle.solve(Problem(X, y, eta=eta)).certificate.margin)


def test_exercises_1_and_3():
    X, y = np.array([[2.0], [3], [-4], [-1]]), [1, 1, -1, -1]
    assert oracle.largest_eta(Problem(X, y)) == pytest.approx(3 / 4)
    for value in (0, 0.2, 0.5):
        found, moved = (oracle.solve(Problem(X + z, y, eta=value)) for z in (0, 7))
        assert found.certificate.margin == pytest.approx(3 - 4 * value)
        assert -found.b / found.w[0] == pytest.approx(1 / 2 + value)
        assert (moved.w[0], moved.b) == pytest.approx((found.w[0], found.b - 7 * found.w[0]))


def test_exercise_2():
    triangle = np.array([[0, 0], [1, 0], [0, 1]])
    ends = np.array([2 * p - q for p, q in product(triangle, triangle)])
    corners = {tuple(corner) for corner in ends[ConvexHull(ends).vertices]}
    assert corners == {(2, 0), (0, 2), (-1, 2), (-1, 0), (0, -1), (2, -1)}


def test_exercises_4_5_and_6(page):
    X, y = page["X"], page["y"]
    svm = oracle.solve(page["svm"])
    assert [*svm.w, svm.b] == pytest.approx([4 / 13, 6 / 13, 3 / 13])
    assert page["alpha"] == pytest.approx([2 / 13, 0, 0, 0, 2 / 13, 0])

    def margin_with(point):
        return oracle.solve(Problem([*X, point], [*y, 1], eta=0.5)).certificate.margin

    assert [margin_with([-9, 1]), margin_with([20, 2])] == pytest.approx([2, 2])
    assert max(margin_with([3, 0.9]), margin_with([3, 2.1])) < 1.99
    assert xchdm.solve(page["problem"], stop="hybrid").steps == 0


def test_markdown_leaves_the_inline_maths_alone():
    prose = re.sub(r"```.*?```", "", PAGE, flags=re.DOTALL)
    formulas = list(re.finditer(r"\$[^$\n]+\$", prose))
    assert 2 * len(formulas) == prose.count("$")
    for formula in formulas:
        # GitHub reads these as emphasis, escapes, tags or table cells before it sees the maths.
        assert not re.search(r"[*<>|]|\\[^a-zA-Z]|[^a-zA-Z0-9]_|^\$ | \$$", formula[0]), formula[0]
        assert prose[formula.start() - 1] in " \n(", formula[0]
        assert not prose[formula.end()].isalnum(), formula[0]


@pytest.mark.parametrize("name", ["derivation.md", "oracle.md", "departures.md"])
def test_links_lead_somewhere(name):
    text = (DOCS / name).read_text(encoding="utf-8")
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    anchors = {"#" + re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"```.*?```", "", text, flags=re.DOTALL)):
        assert target in anchors if target[0] == "#" else (DOCS / target).exists(), target
