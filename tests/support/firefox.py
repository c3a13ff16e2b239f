"""The system's Firefox, under Marionette. Playwright drives only a build of its own, and Debian has no geckodriver."""

import os
import subprocess
from contextlib import contextmanager

from marionette_driver import By
from marionette_driver.marionette import Marionette

from support.browser import installed
from support.server import eventually

_PROGRAMS = ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
_WAIT_SECONDS = 60


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", arguments, sandbox=None)

    def find(self, selector):
        """Wait for an element to be there."""
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def press(self, key):
        self.driver.actions.sequence("key", "keyboard").send_keys(key).perform()

    def expect(self, selector, text=""):
        """Wait until an element that matches shows the text, in the window."""
        shown = """[...document.querySelectorAll(arguments[0])].filter((element) => {
            const {top, bottom} = element.getBoundingClientRect();
            return element.checkVisibility({visibilityProperty: true}) && bottom > 0 && top < innerHeight;
        }).map((element) => element.innerText)"""
        eventually(lambda: any(text in each for each in self.run(shown, selector)))

    def expect_highlight(self, name, text):
        eventually(lambda: text in self.run("[...CSS.highlights.get(arguments[0]) ?? []].join()", name))


@contextmanager
def firefox(profile):
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\n')  # any free one, which it writes to a file
    command = [installed("Firefox", *_PROGRAMS), "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment, port = {"PATH": os.environ["PATH"], "HOME": str(profile)}, profile / "MarionetteActivePort"
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: port.exists() and port.read_text(), _WAIT_SECONDS)
            driver = Marionette(port=int(port.read_text()))
            driver.start_session()
            driver.timeout.implicit = _WAIT_SECONDS
            driver.set_window_rect(width=1280, height=900)
            yield Firefox(driver)
            driver.delete_session()
        finally:
            process.terminate()
