#!/usr/bin/env bash
# Runs tests with Windows' own Python and the Windows wheels of every library, under Wine.
#
#   scripts/test_under_wine.sh                   the tests of detecting, converting and reviewing
#   scripts/test_under_wine.sh tests/live -x     or any of pytest's arguments
#
# Needs x86-64 Linux, micromamba, and Debian's wine, wine64 and binutils-mingw-w64-x86-64. What it
# sets up is kept in ~/.cache/orca-plugin/wine. Delete that folder to start afresh.
set -euo pipefail
cd "$(dirname "$0")/.."

cache="${XDG_CACHE_HOME:-$HOME/.cache}/orca-plugin/wine"
version=$(cat .python-version)
export WINEPREFIX="$cache/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
# Wine's stand-ins for Microsoft's C libraries lack functions that NumPy calls, so Python's own
# copies come first. The empty settings stop Wine from offering to download .NET and a browser.
export WINEDLLOVERRIDES="ucrtbase,msvcp140,msvcp140_1,vcruntime140,vcruntime140_1=n,b;mscoree,mshtml="

if [ ! -e "$cache/ready" ]; then
  rm -rf "$cache"
  create=(micromamba create --yes --quiet --root-prefix "$cache/conda" --channel conda-forge)
  "${create[@]}" --prefix "$cache/tools" uv
  CONDA_OVERRIDE_WIN=10 "${create[@]}" --prefix "$cache/python" --platform win-64 "python=$version"
  wine winecfg -v win10
  # Python uses these two parts of Windows if it finds them, and Wine 8 has neither.
  rm "$cache/python/DLLs/_wmi.pyd"
  sed -i "s/hasattr(_winapi, .CopyFile2.)/False/" "$cache"/python/Lib/{shutil,pathlib/_os}.py
  # Libraries written in Rust ask for random numbers from a DLL that Wine 8 lacks. This one passes
  # the request on to the older function that does the same.
  echo "EXPORTS ProcessPrng = advapi32.SystemFunction036" > "$cache/forward.def"
  x86_64-w64-mingw32-ld --shared --entry 0 "$cache/forward.def" \
    -o "$cache/python/bcryptprimitives.dll"
  touch "$cache/ready"
fi
# This fetches the libraries that pyproject.toml names now, and a Windows build of FFmpeg.
libraries="$cache/python/Lib/site-packages"
"$cache/tools/bin/uv" pip install --quiet --cache-dir "$cache/uv" --target "$libraries" \
  --python-platform windows --python-version "$version" --editable ".[dev]" imageio-ffmpeg
ln -f "$libraries"/imageio_ffmpeg/binaries/ffmpeg*.exe "$cache/python/Library/bin/ffmpeg.exe"

if [ $# -eq 0 ]; then
  set -- --numprocesses=auto --maxprocesses=8 tests \
    --ignore=tests/{models,exporters,evaluation,test_manual.py,test_skipping.py}
fi
root="Z:$PWD"
export PYTHONPATH="$root;$root/integrations;$root/models;$root/exporters"
export PYTHONPYCACHEPREFIX="Z:$cache/bytecode" WINEPATH="Z:$cache/python/Library/bin"
# Without this, torch asks about the processor's layout with a function that Wine lacks.
export KMP_AFFINITY=disabled
# Without this, onnxruntime complains that it cannot list the graphics cards.
export WINE_D3D_CONFIG=renderer=no3d
# Python cannot start under Wine unless its standard streams are pipes.
true | wine "$cache/python/python.exe" -m pytest -p no:cacheprovider \
  -o faulthandler_timeout=240 -o faulthandler_exit_on_timeout=true "$@" 2>&1 | cat
