"""Times the viewer in Chromium on one large session: python benchmarks/viewer.py [MEGABYTES]"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generate import MB, Session, busy_session
from measure import BACKSTORY, environment
from playwright.sync_api import Browser, Page, sync_playwright

RUNS = 5
# Notes when the frame that holds the first prompts has been painted, counted from the start of navigation.
NOTE_PAINT = """new MutationObserver((_, observer) => {
    if (!document.querySelector(".turn, .cause")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => (window.painted = performance.now())));
}).observe(document, { childList: true, subtree: true })"""


@contextmanager
def server(home: Path, *arguments: str, folder: Path | None = None) -> Iterator[tuple[str, int]]:
    """Start a command that serves pages, and yield its address and its process id."""
    command = [*BACKSTORY, *arguments, "--port", "0", "--no-open"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=environment(home), **streams) as process:
        try:
            yield process.stdout.readline().decode().strip(), process.pid
        finally:
            process.terminate()


def new_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1360, "height": 900})
    page.add_init_script(NOTE_PAINT)
    rest(page)
    return page


def rest(page: Page) -> None:
    """Let the browser finish starting a tab or dropping a page, which is no part of what is timed."""
    page.goto("about:blank")
    page.wait_for_timeout(1000)


def first_paint(page: Page, address: str, last_drawn: str = ".row") -> float:
    page.goto(address, timeout=600_000)
    page.wait_for_selector(last_drawn, timeout=600_000)
    return page.evaluate("window.painted") / 1000


def growth(page: Page, log: Path) -> float:
    """From a prompt's being written to its being on the page."""
    page.keyboard.press("G")
    total = int(page.get_attribute(".card", "data-total"))
    page.wait_for_selector(f"#t{total}")
    with tempfile.TemporaryDirectory() as elsewhere:
        more = Session(Path(elsewhere), random.Random())
        more.id = log.stem
        with more.file:
            more.prompt("And one more thing")
        record = more.path.read_bytes()
    started = time.perf_counter()
    with log.open("ab") as file:
        file.write(record)
    while not page.query_selector(f"#t{total + 1}"):
        page.wait_for_timeout(10)
    return time.perf_counter() - started


def measure(browser: Browser, home: Path, log: Path) -> dict[str, float]:
    page = new_page(browser)
    shutil.rmtree(home / ".cache", ignore_errors=True)
    with server(home, "serve") as (address, pid), page:  # the page is asked for as soon as the address is printed
        figures = {"First paint, cold (s)": first_paint(page, address)}
        rest(page)
        figures["First paint, warm (s)"] = first_paint(page, address)
        figures["Elements"] = page.evaluate("document.querySelectorAll('*').length")
        figures["Nodes, with text"] = page.evaluate("document.evaluate('count(//node())', document).numberValue")
        figures["Growth shown (s)"] = growth(page, log)
        figures["Server's memory (MB)"] = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1000
    return figures


def main() -> None:
    size = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        log = busy_session(Path(folder), size * MB, random.Random(1))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        runs = [measure(browser, Path(folder), log) for _ in range(RUNS)]
    print(f"A {size} MB session; the median of {RUNS} runs, and their range")
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:<24}{statistics.median(values):>9.2f}  {min(values):.2f}–{max(values):.2f}")


if __name__ == "__main__":
    main()
