import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import fairboot
from tests.support import HOSTILE, people

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed (Debian: apt-get install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page; at the end, it must have asked for nothing and complained of nothing."""
    page, trouble = browser.new_page(), []
    page.set_default_timeout(300_000)  # ms, reached only by a failure, however busy the machine
    page.on(
        "request",
        lambda r: r.is_navigation_request() or r.url.startswith("data:") or trouble.append(r.url),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Each has hostile names for its groups, and the worst off has the most hostile."""
    frame = people(3000, groups=[HOSTILE[1], HOSTILE[0], HOSTILE[2]])
    frame = frame.assign(
        risk=1 / (1 + np.exp(-frame.skill)),
        pay=1000 + 100 * frame.skill,
        patient=np.arange(3000) // 3,
        wave=np.arange(3000) // 750,
        town=frame.town.replace("Köln", "<img src=x onerror=alert(1)>"),
    )
    usual = {"group": "group", "favorable": True}
    decided = usual | {"decision": "decision"}
    found = {
        "audit": fairboot.audit(frame, label="label", versus="label", **decided),
        "ll144": fairboot.audit(frame, score="risk", group=["group", "town"], preset="ll144"),
        "controls": fairboot.audit(frame, control="town", **decided),
        "score": fairboot.audit(frame, score="risk", label="label", cluster="patient", **usual),
        "value": fairboot.audit(frame, value="pay", **usual),
        "scan": fairboot.scan(frame, decision="decision", over=["group", "town"], favorable=True),
        "monitor": fairboot.monitor(frame, time="wave", **decided),
    }
    folder = tmp_path_factory.mktemp("pages")
    for name, result in found.items():
        result.report(folder / f"{name}.html")
    return {name: (result, folder / f"{name}.html") for name, result in found.items()}
