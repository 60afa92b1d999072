"""Making a report, and reading its page as text."""

import subprocess
import sys
from html.parser import HTMLParser

import gazed
from gazed.reports.findings import Findings
from gazed.reports.page import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.pieces = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


def report(path, folder, **options):
    findings = Findings(path, gazed.read, **options)
    write_report(findings, folder / "page.html")
    return findings, Page(folder / "page.html")


def run_gazed(*arguments, **options):
    command = [sys.executable, "-m", "gazed", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)
