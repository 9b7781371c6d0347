"""Ask a model an exam's questions: plan, retry, save, stop and resume."""

from benchkit.runner.jobs import Job, Progress, discard, progress, start, stop
from benchkit.runner.planning import Plan, Wish, check_questions, plan, plan_resume, preview

__all__ = [
    "Job",
    "Plan",
    "Progress",
    "Wish",
    "check_questions",
    "discard",
    "plan",
    "plan_resume",
    "preview",
    "progress",
    "start",
    "stop",
]
