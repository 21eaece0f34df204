"""Headless Chromium, where loopback is the only network."""

import base64
import os
import shutil

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.e2e.act import only_loopback

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--disable-lcd-text",
)


class Browser:
    def __init__(self):
        assert only_loopback(), "Chromium reaches outward: run this under scripts/e2e-isolate"
        program = shutil.which(os.getenv("CHROMIUM", "chromium"))
        driver = shutil.which(os.getenv("CHROMEDRIVER", "chromedriver"))
        assert program, "Install Chromium, or name it in CHROMIUM"
        assert driver, "Install ChromeDriver, or name it in CHROMEDRIVER"
        options = webdriver.ChromeOptions()
        options.binary_location = program
        for flag in (*FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.driver.quit()

    def open(self, file, scheme="light", width=1100, scale=1):
        screen = {"width": width, "height": 800, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.driver.get("about:blank")
        for log in "browser", "performance":
            self.driver.get_log(log)
        self.driver.get(file.as_uri())
        # On a busy machine, `get` may return while the page is still being parsed.
        loaded = "location.protocol == 'file:' && document.readyState == 'complete'"
        WebDriverWait(self.driver, 30, 0.05).until(lambda _: self.ask(loaded))

    def ask(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def picture(self, top=0, bottom=None):
        """A PNG of the page's whole width."""
        bottom = bottom or self.ask("document.documentElement.offsetHeight")
        clip = {"x": 0, "y": top, "width": self.ask("innerWidth"), "height": bottom - top, "scale": 1}
        asked = {"clip": clip, "captureBeyondViewport": True}
        return base64.b64decode(self.driver.execute_cdp_cmd("Page.captureScreenshot", asked)["data"])
