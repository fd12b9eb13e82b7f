#!/usr/bin/env bash
# The demo and the tests with Windows' own Python under Wine, from the built wheel. `make windows` runs this.
# Arguments go to pytest, and then only those tests run.
set -euo pipefail
cd "$(dirname "$0")/../.."
cache=$(realpath -m "${WINE_CACHE:-.wine}") # keeps Wine's prefix, Python and the compiled kernels
python=$cache/python packages=$cache/python/Lib/site-packages
export WINEPREFIX=$cache/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b' LANG=C.UTF-8
unset CI NUMBA_CACHE_DIR PYTHONPATH PYTHONDONTWRITEBYTECODE
mkdir -p "$cache"

hash uv micromamba
if ! hash wine x86_64-w64-mingw32-gcc 2>/dev/null; then
  apt-get update -qq
  apt-get install -qq --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32 >/dev/null
fi
trap 'wineserver --kill || true' EXIT # of this prefix alone

library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
if [[ ! -e $library ]]; then
  wine wineboot --init
  wine winecfg -v win10
  x86_64-w64-mingw32-gcc -shared -o "$library" tests/windows/bcryptprimitives.c
fi
if [[ ! -e $packages/wine.pth ]]; then
  micromamba create --yes --quiet --root-prefix "$cache/mamba" --prefix "$python" --platform win-64 \
    --override-channels --channel conda-forge python=3.13
  # Wine 8 lacks a function that each of these calls. Python manages without them.
  rm "$python/DLLs/_wmi.pyd"
  echo 'import _winapi; del _winapi.CopyFile2' >"$packages/wine.pth"
fi

uv build --quiet --wheel --clear --build-constraints constraints.txt --out-dir "$cache/dist"
uv pip install --quiet --target "$packages" --python-platform x86_64-pc-windows-msvc --python-version 3.13 \
  --constraints constraints.txt --reinstall-package ic-card-inspector "$(echo "$cache"/dist/*.whl)[test]"

# The tests run in a folder without the source, so that they can import nothing but the wheel.
rm -rf "$cache/checkout" && mkdir "$cache/checkout"
cp -r configs docs models pyproject.toml tests "$cache/checkout"
ln -sfn "$(realpath -m ../shared)" "$cache/shared"
windows_python() { (cd "$cache/checkout" && echo | wine "$python/python.exe" -u "$@" 2>&1 | cat); } # it needs pipes

windows_python -c 'import inspector.api' # compiles, which no test has the time for
status=0
if (($# == 0)); then
  .venv/bin/mypy --platform win32 --python-version 3.13 --cache-dir "$cache/mypy" || status=$?
  windows_python -m inspector demo || status=$?
  set -- tests/{vision,test_api.py,test_jit.py,jobs,records,released,qa,protocol,line,console/test_server.py,windows}
fi
# Each process takes many seconds to start, so a test of restarts takes minutes.
windows_python -m pytest --quiet -rfEs --timeout 1200 --continue-on-collection-errors "$@" || status=$?
exit "$status"
