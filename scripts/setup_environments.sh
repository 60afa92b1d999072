#!/bin/sh
# Makes, in .environments/, the other Pythons that the tests run gazed on.
set -eu
cd "$(dirname "$0")/.."
home=$PWD/.environments
uv_install=".venv/bin/uv pip install --quiet --constraint constraints.txt"
version=$(cat .python-version)

python_at() {
    folder=$home/$1
    shift
    [ -d "$folder/conda-meta" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
}

# The newest Python that PsychoPy runs on, with the whole of gazed, for the tests that need both.
python_at psychopy-tests python=3.12
$uv_install --python "$home/psychopy-tests/bin/python" --editable ".[psychopy,test]"

# Windows's own Python and wheels, for Wine. The tests give it gazed from this checkout.
python_at windows --platform win-64 python="$version"
$uv_install --python .venv/bin/python --python-platform x86_64-pc-windows-msvc --python-version "$version" \
    --target "$home/windows/Lib/site-packages" -r pyproject.toml --extra eyelink

# The oldest Python that the daemon's libraries support, and the newest, which can run only the script's side.
python_at python-3.10 python=3.10
python_at python-3.15 python=3.15
$uv_install --python "$home/python-3.10/bin/python" -r pyproject.toml
$uv_install --python "$home/python-3.15/bin/python" -r packaging/client/pyproject.toml

# Two labs' PsychoPys, without gazed. 2024.2 goes without wxPython, which only Builder's own window needs,
# and which would have to be compiled.
python_at psychopy-2024.2 python=3.10 pip
echo wxPython | $uv_install --python "$home/psychopy-2024.2/bin/python" --excludes /dev/stdin psychopy==2024.2.5
python_at psychopy-newest python=3.12 pip
$uv_install --python "$home/psychopy-newest/bin/python" psychopy

# What pip fetches to install the script's side into them, since the tests have no network.
for lab in psychopy-2024.2 psychopy-newest; do
    "$home/$lab/bin/python" -m pip download --quiet --dest "$home/wheels" --constraint constraints.txt \
        hatchling lazy-loader msgspec
done
