"""Ask a model an exam's questions: plan, estimate, retry, save, stop and resume."""

from benchkit.core.run_specs import grid
from benchkit.core.settings import RunSpec
from benchkit.runner.jobs import Job, start, stop, wait, wait_in_background, wind_down
from benchkit.runner.plans.estimates import CostEstimate, estimate, summary
from benchkit.runner.plans.planning import (
    Plan,
    RunLimits,
    as_asked,
    last_limits,
    plan,
    plan_all,
    plan_cancelling,
    plan_resume,
    preview,
)
from benchkit.runner.plans.selection import check_questions
from benchkit.runner.probe import test_connection
from benchkit.runner.progress import Progress, progress_of_runs

__all__ = [
    "CostEstimate",
    "Job",
    "Plan",
    "Progress",
    "RunLimits",
    "RunSpec",
    "as_asked",
    "check_questions",
    "estimate",
    "grid",
    "last_limits",
    "plan",
    "plan_all",
    "plan_cancelling",
    "plan_resume",
    "preview",
    "progress_of_runs",
    "start",
    "stop",
    "summary",
    "test_connection",
    "wait",
    "wait_in_background",
    "wind_down",
]
