"""Headless Chromium, driven over loopback by the WebDriver protocol."""
import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.request

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--hide-scrollbars"]
INSTALLED = bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        flags = FLAGS + [f"--user-data-dir={self.profile.name}"] + (["--no-sandbox"] if os.geteuid() == 0 else [])
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                   "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"}}
        try:
            started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
            self.address = f"http://127.0.0.1:{next(filter(None, started))[1]}/session"
            self.address += "/" + self.call("", {"capabilities": {"alwaysMatch": options}})["sessionId"]
            self.call("/url", {"url": "about:blank"})
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        try:
            self.call("", method="DELETE")
        finally:
            self.stop()

    def stop(self):
        self.driver.terminate()
        self.driver.communicate()
        self.profile.cleanup()

    def call(self, path, body=None, method="POST"):
        request = urllib.request.Request(self.address + path, json.dumps(body or {}).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def value(self, expression, *arguments):
        return self.call("/execute/sync", {"script": "return " + expression, "args": arguments})

    def log(self, kind):
        """What was logged since the last look."""
        return self.call("/se/log", {"type": kind})

    def open(self, path):
        """Gives the console's messages, and the addresses that the page asked for."""
        self.log("browser"), self.log("performance")
        self.resize(1000)
        self.call("/url", {"url": path.as_uri()})
        events = [json.loads(entry["message"])["message"] for entry in self.log("performance")]
        return self.log("browser"), [event["params"]["request"]["url"] for event in events
                                     if event["method"] == "Network.requestWillBeSent"]

    def resize(self, width):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map(one => one.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def picture(self, height):
        clip = {"x": 0, "y": 0, "width": self.value("innerWidth"), "height": height, "scale": 1}
        return base64.b64decode(self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])

    def pdf(self):
        """On A4, with the browser's default of no backgrounds."""
        return base64.b64decode(self.devtools("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"])
