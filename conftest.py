"""Makes sure that no test is skipped without notice."""

from collections import Counter
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[1] / "shared"


def pytest_addoption(parser):
    parser.addoption(
        "--forbid-skips",
        action="store_true",
        help="If ../shared is there, fail when a test is skipped, unless it needs a GPU.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives each file's tests to one process, so that its fixtures are made once.

    Those of Audacity all go to one, because a second could not start it, and would skip.
    """
    for item in items:
        group = "audacity" if "audacity" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


def pytest_sessionfinish(session):
    if session.exitstatus == pytest.ExitCode.OK and forbidden_skips(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    if reasons := skip_reasons(config):
        terminalreporter.section(f"Not tested: {reasons.total()} skipped", yellow=True)
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:5}  {reason}")
    if count := forbidden_skips(config):
        terminalreporter.line(
            f"FAILED: {count} of these must run when ../shared is there.", red=True
        )


def skip_reasons(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    reports = reporter.stats.get("skipped", ()) if reporter else ()
    return Counter(report.longrepr[2].removeprefix("Skipped: ") for report in reports)


def forbidden_skips(config):
    if not (config.getoption("--forbid-skips") and SHARED.is_dir()):
        return 0
    return sum(count for why, count in skip_reasons(config).items() if "gpu" not in why.lower())
