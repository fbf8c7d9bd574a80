"""A dry run of many suites, which validates a project."""

from collections.abc import Sequence

from rowcall.base.documents import FORMAT, Document, RunStatus, worst
from rowcall.base.errors import RowcallError
from rowcall.base.period import Period
from rowcall.base.wording import plural
from rowcall.engines.settings import EngineSettings
from rowcall.jobs.dry_run import DryRun, dry_run_of
from rowcall.jobs.result import Reportable
from rowcall.jobs.runner import Task, shared_settings
from rowcall.jobs.side_by_side import side_by_side
from rowcall.outputs.terminal import bullet, paint, title_line


class DryRuns(Reportable):
    suites: tuple[DryRun, ...]

    @property
    def status(self) -> RunStatus:
        return worst(suite.status for suite in self.suites)

    def to_dict(self) -> Document:
        suites = [suite.to_dict() | {"status": suite.status} for suite in self.suites]
        return {"format": FORMAT, "dry_run": True, "status": self.status, "suites": suites}

    def text(self, width: int = 100, colour: bool = False) -> str:
        """The verdict and the errors come last, where the end of a long log shows them."""
        broken = [suite for suite in self.suites if suite.errors]
        verdict = f"{len(broken):,} cannot run in full" if broken else "all can run"
        lines = [title_line(self.status, f"dry run of {plural(len(self.suites), 'suite')}: {verdict}", colour)]
        for suite in broken:
            for name, why in suite.errors.items():
                subject = f"{suite.name}: " + f"{name}: " * bool(suite.source)
                lines += bullet(paint("?", "error", colour), subject + why, len(subject), width, colour)
        return "\n\n".join([*(suite.text(width, colour) for suite in self.suites if suite.source), "\n".join(lines)])


def dry_run_tasks(tasks: Sequence[Task], period: Period | None, jobs: int | None) -> DryRuns:
    """A suite that cannot be loaded or opened has no `source`, and its error is under the name `suite`."""

    def one(task: Task, settings: EngineSettings) -> DryRun:
        listed, job = task
        try:
            if isinstance(job, RowcallError):
                raise job
            return dry_run_of(job.replace(period=period, options=job.options.replace(engine=settings)))
        except RowcallError as error:
            return DryRun(listed.name, "", errors={"suite": str(error)})

    if jobs is None:
        jobs = next((listed.project.jobs for listed, _ in tasks if listed.project), 1)
    return DryRuns(tuple(side_by_side(one, tasks, shared_settings(tasks), jobs, "suite")))
