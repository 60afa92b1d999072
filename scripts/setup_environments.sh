#!/bin/sh
# Makes, in .environments/, the other Pythons that the tests run gazed on.
set -eu
cd "$(dirname "$0")/.."
home=$PWD/.environments
uv_install=".venv/bin/uv pip install --quiet"

python_at() {
    folder=$home/$1
    shift
    [ -d "$folder/conda-meta" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
}

# Windows's own Python and wheels, for Wine. The tests give it gazed from this checkout.
python_at windows --platform win-64 python=3.11
$uv_install --python .venv/bin/python --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
    --target "$home/windows/Lib/site-packages" --constraint constraints.txt -r pyproject.toml --extra eyelink

# The oldest and the newest Python that the daemon's libraries support.
python_at python-3.10 python=3.10
python_at python-3.14 python=3.14
$uv_install --python "$home/python-3.10/bin/python" -r pyproject.toml
$uv_install --python "$home/python-3.14/bin/python" -r pyproject.toml

# Two labs' PsychoPys, without gazed. 2024.2 goes without wxPython, which only Builder's own window needs,
# and which would have to be compiled.
python_at psychopy-2024.2 python=3.10 pip
echo wxPython | $uv_install --python "$home/psychopy-2024.2/bin/python" --excludes /dev/stdin psychopy==2024.2.5
python_at psychopy-newest python=3.11 pip
$uv_install --python "$home/psychopy-newest/bin/python" --constraint constraints.txt psychopy

# What pip fetches to install the script's side into them, since the tests have no network.
for lab in psychopy-2024.2 psychopy-newest; do
    "$home/$lab/bin/python" -m pip download --quiet --dest "$home/wheels" --constraint constraints.txt \
        hatchling lazy-loader msgspec
done
