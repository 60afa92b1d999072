#!/bin/sh
# Installs into .venv everything that the tests need, and on Debian or Ubuntu a virtual screen for PsychoPy.
set -eu
cd "$(dirname "$0")/.."

screen="xvfb xauth libgl1 libglx-mesa0 libgl1-mesa-dri libglu1-mesa libfontconfig1 fonts-dejavu-core iproute2"
if command -v apt-get >/dev/null && ! dpkg -s $screen >/dev/null 2>&1; then
    if [ "$(id -u)" = 0 ]; then sudo=""; else sudo=sudo; fi
    $sudo apt-get update -qq
    $sudo apt-get install -y -qq $screen
fi

[ -d .venv ] || python3 -m venv .venv
.venv/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
