# Sourced by the other scripts: goes to the top of the checkout and defines `prepare LOCK_FILE`.
cd "$(dirname "$0")/.."

prepare() {
    for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" scripts/environment.py "$1"
            return
        fi
    done
    echo "Heddled needs Python 3.11 or newer. Install it, or set PYTHON to the one to use." >&2
    return 1
}
