#!/bin/sh
# Sets everything up and runs the tests. Arguments go to pytest.
set -eu
cd "$(dirname "$0")/.."
sh scripts/setup.sh
export OMP_NUM_THREADS=1
# Tests start hundreds of processes, and each would compile its libraries anew.
unset PYTHONDONTWRITEBYTECODE
# Many tests wait on gaze in real time, so more workers than cores still pay.
pytest="-m pytest --numprocesses 3 --dist loadfile"
with_psychopy=.environments/psychopy-tests/bin/python
[ -x $with_psychopy ] || exec .venv/bin/python $pytest "$@"

first=0 second=0
.venv/bin/python $pytest --psychopy=without "$@" || first=$?
$with_psychopy $pytest --psychopy=only "$@" || second=$?
# pytest's code 5 means that it found no test. The arguments may well pick tests of one half alone.
case $first,$second in
    0,0 | 0,5 | 5,0) ;;
    *) echo "The tests failed." >&2; exit 1 ;;
esac
