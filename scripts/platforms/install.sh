# shellcheck shell=bash
# What with-windows and with-arm share: a Python for another platform, with the packages that the tests need.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
home=${XDG_CACHE_HOME:-$HOME/.cache}/bayesmill/${0##*with-}
python=$home/python
python_version=3.11

if (($# == 0)); then
  echo "Usage: $0 COMMAND..., such as: bayesmill demo, pytest tests/model, or python script.py" >&2
  exit 2
fi

# Usage: install_python CONDA_PLATFORM [PACKAGE...]
install_python() {
  [[ -e $python/python.done ]] && return
  echo "Installing Python $python_version for $1 in $python" >&2
  rm -rf "$python"
  micromamba create --quiet --yes --prefix "$python" --platform "$1" --override-channels --channel conda-forge \
    --no-pyc "python=$python_version" "${@:2}" >&2
  touch "$python/python.done"
}

# Usage: install_packages SITE_PACKAGES WHEEL_PLATFORM
# By uv, because pip would choose among the requirements by the platform that it runs on.
install_packages() {
  local wanted
  wanted=$(cat "$project"/{pyproject.toml,constraints.txt} | sha256sum)
  [[ -e $1/packages.done && $(< "$1/packages.done") == "$wanted" ]] && return
  [[ -x $home/uv/bin/uv ]] ||
    micromamba create --quiet --yes --prefix "$home/uv" --override-channels --channel conda-forge uv >&2
  "$home/uv/bin/uv" pip install --quiet --target "$1" --python-platform "$2" --python-version "$python_version" \
    --only-binary :all: --no-binary bayesmill --constraint "$project/constraints.txt" --editable "${project}[test]"
  echo "$wanted" > "$1/packages.done"
}
