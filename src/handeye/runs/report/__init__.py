"""A run as one HTML file that needs nothing else."""

from pathlib import Path

from handeye.core.errors import SetupError
from handeye.core.files import whole_file
from handeye.core.trajectory import Trajectory
from handeye.runs.report.page import render

REPORT_FILE = "report.html"


def write_report(trajectory: Trajectory, path: Path | None = None) -> Path:
    """Write the report, by default into the run's folder. It appears in one move, and only its owner can read it."""
    path = path or trajectory.path / REPORT_FILE
    try:
        with whole_file(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
            file.writelines(render(trajectory))
    except OSError as error:
        raise SetupError(f"Cannot write the report to {path}: {error.strerror}.") from None
    return path
