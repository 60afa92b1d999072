#!/bin/sh
# Installs what the tests need. What takes root or micromamba is left out without them, and its tests skip.
set -eu
cd "$(dirname "$0")/.."

screen="xvfb xauth libgl1 libglx-mesa0 libgl1-mesa-dri libglu1-mesa libfontconfig1 fonts-dejavu-core"
programs="$screen iproute2 binutils wine wine64 octave octave-psychtoolbox-3"
command -v java >/dev/null || programs="$programs default-jre-headless"
if command -v apt-get >/dev/null && ! dpkg -s $programs >/dev/null 2>&1; then
    if [ "$(id -u)" = 0 ]; then
        apt-get update -qq
        export DEBIAN_FRONTEND=noninteractive
        apt-get install -y -qq $screen
        apt-get install -y -qq --no-install-recommends $programs
    else
        echo "Some tests will skip. To run them all: sudo apt-get install --no-install-recommends $programs" >&2
    fi
fi

python=python$(cat .python-version)
if [ ! -d .venv ] && ! $python -m venv .venv; then
    echo "gazed is tested on $python, the newest that onnxruntime and pylink are built for. Install it." >&2
    exit 1
fi
# uv fetches PyTorch's gigabytes side by side, which pip would take one after another.
[ -x .venv/bin/uv ] || .venv/bin/python -m pip install --quiet --constraint constraints.txt uv
.venv/bin/uv pip install --quiet --python .venv/bin/python --constraint constraints.txt --editable ".[dev]"

if [ "$(uname -sm)" = "Linux x86_64" ] && command -v micromamba >/dev/null; then
    if ! sh scripts/setup_environments.sh; then
        rm -rf .environments # half-made ones would fail their tests, and not skip them
        echo "The other Pythons could not be made, so their tests will skip." >&2
    fi
else
    echo "The tests on PsychoPy and on Windows's Python will skip: they need micromamba on Linux." >&2
fi
