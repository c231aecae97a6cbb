"""Debian's Chromium, headless and quiet."""

import os
import shutil

from selenium import webdriver

BINARY, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = BINARY
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    quiet = ("gpu", "quic", "sync", "background-networking", "component-update")
    for flag in ("--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses root otherwise
    return webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
