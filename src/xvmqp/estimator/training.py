"""From a user's rows and settings to fitted models. Every fit, search and experiment comes here."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from xvmqp._runtime.progress import show_progress
from xvmqp._runtime.threads import SERIAL_BLAS, Threads, start_threads
from xvmqp.estimator import checks, footprint
from xvmqp.estimator.diagnosis import Shortfall, Shortfalls, stays_trivial
from xvmqp.estimator.inputs import LabelledRows
from xvmqp.estimator.jobs import Job
from xvmqp.estimator.model import FittedModel
from xvmqp.estimator.prepared import PreparedRows
from xvmqp.estimator.settings import Settings
from xvmqp.estimator.solvers import SOLVERS
from xvmqp.estimator.tasks import Task, split
from xvmqp.xchdm.loop import Solver, heed_ctrl_c
from xvmqp.xchdm.plan import SMALL
from xvmqp.xchdm.resources import Resources
from xvmqp.xchdm.stopping import Budget, StoppingRule


@dataclass
class Trained:
    """The outcome of `train`, for each of its variants and stopping rules."""

    given: LabelledRows
    data: PreparedRows
    jobs: list[list[Job]]  # for each variant, in the order of the tasks
    rules: Sequence[StoppingRule]
    interrupted: bool = False
    shortfalls: Shortfalls = field(default_factory=Shortfalls)

    @property
    def all_jobs(self) -> list[Job]:
        return [job for variant in self.jobs for job in variant]

    def separable(self, variant: int = 0) -> bool:
        return all(job.inseparable is None for job in self.jobs[variant])

    def model(self, variant: int = 0, rule: int = 0) -> FittedModel:
        """Raises `NotSeparableError` for a variant that is not `separable`."""
        jobs = self.jobs[variant]
        classifiers = [job.classifier(rule, self.data) for job in jobs]
        settings = replace(jobs[0].settings, ratio=self.rules[rule].ratio)
        class_weight = self.given.class_weight(settings.class_weight)
        with SERIAL_BLAS:
            return FittedModel.of(classifiers, self.data, class_weight, settings)


def train(
    given: LabelledRows,
    settings: Settings,
    *,
    variants: Sequence[Settings] = (),
    rules: Sequence[StoppingRule] = (),
    start: FittedModel | None = None,
    budget: Budget | None = None,
) -> Trained:
    """Solve every two-class task that the settings call for.

    `variants` are settings that differ from `settings` in η and C alone, so that they share kernel
    values. Each run passes through all the `rules`. Whatever is left out follows from `settings`.
    Ctrl-C is not raised but noted in the result, which holds what was reached.
    """
    budget = budget or Budget.starting_now(settings.max_iter, settings.max_time)
    rules = rules or [settings.rule]
    solver = SOLVERS[settings.solver]
    with SERIAL_BLAS:
        data = PreparedRows.of(given, settings)
    if not variants and np.isinf(settings.C):
        checks.check_no_contradiction(data.X, data.codes, data.rows)
    footprint.require_room(given, settings)

    jobs = _jobs(given, data, variants or [settings], start, named=bool(variants))
    trained = Trained(given, data, jobs, rules)
    names = [job.name for job in trained.all_jobs]
    goal = max(rule.ratio for rule in rules)
    try:
        with (
            start_threads(settings.n_jobs, _work(data, settings)) as threads,
            show_progress(names, goal, bool(settings.verbose)) as report,
        ):
            resources = Resources(threads, budget, settings.cache_size, report, settings.method)
            _take_turns(trained, solver, resources)
            _name_a_trivial_classifier(trained.all_jobs, data, resources)
    except KeyboardInterrupt:
        trained.interrupted = True
    for job in trained.all_jobs:
        trained.shortfalls.add(job.name, job.shortfalls)
    return trained


def _work(data: PreparedRows, settings: Settings) -> int:
    """The kernel values that threads could share.

    Under the hinge loss a small pair of classes spends its time in Python, where threads only
    hinder each other. So there the largest pair alone must be worth them.
    """
    if settings.loss == "hinge" and settings.multiclass == "ovo":
        return int(np.sort(np.bincount(data.codes))[-2:].sum()) ** 2
    return len(data.rows) ** 2


def _take_turns(trained: Trained, solver: Solver, resources: Resources) -> None:
    """Each batch gets a share of the time. Those that use it up go on in what the others leave."""
    data = trained.data
    waiting = [job for job in trained.all_jobs if job.constant_score is None]
    while waiting:
        batches = list(footprint.batches(waiting, len(data.rows), len(trained.rules)))
        _take_one_turn(batches, trained, solver, resources)
        waiting = [job for job in waiting if job.out_of_time and not resources.budget.out_of_time]


def _take_one_turn(
    batches: list[list[Job]], trained: Trained, solver: Solver, resources: Resources
) -> None:
    """Small batches, such as most pairs of classes, get a thread each. Large ones get them all."""
    data, threads = trained.data, resources.threads
    first, *others = batches
    first_turn = not first[0].classifiers

    def solve(own: Threads, numbered: tuple[int, list[Job]]) -> None:
        done, batch = numbered
        rounds_left = math.ceil((len(batches) - done) * own.count / threads.count)
        share = replace(resources, threads=own, budget=resources.budget.share(rounds_left))
        _solve(batch, data, trained.rules, solver, share)

    solve(threads, (0, first))
    if first_turn and others:
        footprint.require_room(trained.given, first[0].settings, solved=first)

    apart = first[0].settings.solver == "xchdm"  # CVXPY need not be safe in threads
    small: list[list[Job]] = []
    large: list[list[Job]] = []
    for batch in others:
        size = len(batch[0].task.members(data.codes))
        (small if apart and size <= SMALL else large).append(batch)
    threads.map(partial(solve, threads.alone()), enumerate(small, 1))
    for numbered in enumerate(large, 1 + len(small)):
        solve(threads, numbered)


def _solve(
    batch: list[Job],
    data: PreparedRows,
    rules: Sequence[StoppingRule],
    solver: Solver,
    resources: Resources,
) -> None:
    """Solve jobs that have the same rows, and leave the results in them."""
    members = batch[0].task.members(data.codes)
    X = data.points(members)
    rows = data.rows[members]
    problems = [data.problem(X, members, job.task, job.settings) for job in batch]
    starts = [job.start.multipliers(rows) if job.start else None for job in batch]

    def report(position: int, steps: int, ratio: float) -> None:
        resources.report(batch[position].number, steps, ratio)

    budget = resources.budget.after(max(job.steps for job in batch))
    solved = solver(problems, starts, rules, replace(resources, budget=budget, report=report))
    for job, problem, solutions in zip(batch, problems, solved, strict=True):
        job.record(problem, solutions, rows)
    heed_ctrl_c(solved)


def _name_a_trivial_classifier(jobs: list[Job], data: PreparedRows, resources: Resources) -> None:
    """One is enough for the warning, and each suspect costs a further run."""
    for job in (job for job in jobs if job.seems_trivial):
        members = job.task.members(data.codes)
        problem = data.problem(data.points(members), members, job.task, job.settings)
        last = job.classifiers[max(job.classifiers)]
        if stays_trivial(problem, last.multipliers(data.rows[members]), job.steps, resources):
            job.shortfalls.append(Shortfall("trivial", last.ratio))
            return


def _jobs(
    given: LabelledRows,
    data: PreparedRows,
    variants: Sequence[Settings],
    start: FittedModel | None,
    named: bool,
) -> list[list[Job]]:
    """A job for each variant and task."""
    tasks = split(len(given.classes), variants[0].multiclass)
    present = set(np.unique(data.codes).tolist())
    earlier = dict(zip(start.tasks, start.classifiers, strict=True)) if start else {}
    numbers = itertools.count()

    def job(task: Task, variant: Settings) -> Job:
        suffix = f", eta={variant.eta}, C={variant.C:g}" if named else ""
        return Job(
            number=next(numbers),
            name=task.name(given.classes) + suffix,
            task=task,
            settings=variant,
            start=earlier.get(task),
            constant_score=task.constant_score(present),
        )

    return [[job(task, variant) for task in tasks] for variant in variants]
