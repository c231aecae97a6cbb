# Sourced by `run` and `test`. Builds .venv-EXTRA in the checkout, and again when setup.cfg changes.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

use_environment() {
  local venv="$root/.venv-$1" python=${PYTHON:-python3}
  local wanted="$root $(cksum <"$root/setup.cfg")"
  if [ "$(cat "$venv/built-from" 2>/dev/null)" != "$wanted" ]; then
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
      echo "react-agent needs Python 3.11 or later. Name one, as in PYTHON=python3.12 $0" >&2
      exit 2
    fi
    echo "Building $venv. This happens once." >&2
    "$python" -m venv --clear "$venv"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
      --editable "$root[$1]" >&2 </dev/null
    echo "$wanted" >"$venv/built-from"
  fi
  PATH="$venv/bin:$PATH"
}
