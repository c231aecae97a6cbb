"""Debian's Chromium, headless and quiet."""

import os
import shutil

from selenium import webdriver
from selenium.common import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.expected_conditions import alert_is_present
from selenium.webdriver.support.wait import WebDriverWait

from tests.fakes.turns import wait_until

BINARY, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")


class Element:
    """The first match of a selector. It is found again if the page replaces it during a command."""

    def __init__(self, browser, selector):
        self._browser, self._selector = browser, selector

    def __getattr__(self, name):
        if isinstance(getattr(WebElement, name), property):
            return self._use(lambda node: getattr(node, name))
        return lambda *arguments: self._use(lambda node: getattr(node, name)(*arguments))

    def _use(self, command):
        def attempt(browser):
            return [command(browser.find_element(By.CSS_SELECTOR, self._selector))]

        # The driver gives either error for a replaced element, by how far the command had come.
        replaced = [StaleElementReferenceException, ElementNotInteractableException]
        waiting = WebDriverWait(self._browser, 30, 0.05, replaced)
        return waiting.until(attempt, f"The page has no {self._selector}.")[0]


class Browser(webdriver.Chrome):
    def one(self, selector):
        element = Element(self, selector)
        assert element.tag_name  # This waits until it is there.
        return element

    def texts(self, selector):
        """Return the text of each visible match, read in one go since the page may be changing."""
        script = "return [...document.querySelectorAll(arguments[0])]"
        script += ".filter(node => node.checkVisibility()).map(node => node.textContent)"
        return self.execute_script(script, selector)

    def wait_for(self, selector, text):
        try:
            wait_until(lambda: any(text in each for each in self.texts(selector)))
        except AssertionError:
            raise AssertionError(self.texts(f"{selector}, [role=alert]")) from None

    def click(self, selector):
        """Click in one go, since the page may replace the element between two commands."""
        script = """const node = document.querySelector(arguments[0]);
            return node?.matches(':not(:disabled)') && setTimeout(() => node.click())"""
        wait_until(lambda: self.execute_script(script, selector))

    def retype(self, selector, *keys):
        self.one(selector).send_keys(Keys.CONTROL, "a")
        self.one(selector).send_keys(*keys)

    def choose(self, selector, value):
        self.one(f'{selector} option[value="{value}"]').click()

    def value(self, selector):
        return self.one(selector).get_attribute("value")

    def is_in_view(self, selector):
        script = "const box = document.querySelector(arguments[0]).getBoundingClientRect();"
        script += "return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight"
        return self.execute_script(script, selector)

    def agree(self):
        WebDriverWait(self, 10).until(alert_is_present()).accept()

    def set_width(self, width, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    @property
    def focused_id(self):
        return self.execute_script("return document.activeElement.id")

    @property
    def page_width(self):
        return self.execute_script("return document.documentElement.scrollWidth")


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BINARY
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ("gpu", "quic", "sync", "background-networking", "component-update")
    for flag in ("--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses root otherwise.
    browser = Browser(options, webdriver.ChromeService(DRIVER))
    browser.set_width(1400, 1000)
    return browser
