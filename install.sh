#!/bin/sh
# Puts Heddled in a new folder, starts it with Docker, and waits until it answers.
# It asks before it installs anything, and writes over nothing.
#
#   HEDDLED_SOURCE   a git URL or a folder to take it from (the checkout that holds this script)
#   HEDDLED_DIR      the folder to make (heddled)
#   HEDDLED_PORT     the port (5005)
#   HEDDLED_JARVIS   0 leaves out the container for Jarvis's terminal
#   HEDDLED_WAIT_S   how long to wait for Docker, and for Heddled (300)
set -eu

say() { printf '%s\n' "$@"; }
have() { command -v "$1" >/dev/null 2>&1; }
fail() {
    say "$@" >&2
    exit 1
}

# From the terminal itself: when this script is piped, standard input is the script.
ask() {
    (: </dev/tty) 2>/dev/null || return 1
    printf '%s ' "$1" >/dev/tty
    IFS= read -r answer </dev/tty
}

agreed() {
    ask "$1 [y/N]" || return 1
    case $answer in [yY] | [yY][eE][sS]) ;; *) return 1 ;; esac
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# sudo drops the environment, so whatever Compose must know is in .env.
run_docker() {
    if [ "$through_sudo" ]; then sudo docker "$@"; else docker "$@"; fi
}

eventually() {
    deadline=$(($(date +%s) + patience))
    until "$@" >/dev/null 2>&1; do
        [ "$(date +%s)" -lt "$deadline" ] || return 1
        sleep 1
    done
}

read_choices() {
    folder=${HEDDLED_DIR:-heddled} port=${HEDDLED_PORT:-5005} patience=${HEDDLED_WAIT_S:-300}
    case $port in *[!0-9]* | 0* | ??????*) port=65536 ;; esac
    [ "$port" -le 65535 ] || fail "HEDDLED_PORT must be a number from 1 to 65535."
    case $patience in *[!0-9]* | 0?*) fail "HEDDLED_WAIT_S must be a number of seconds." ;; esac
    case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
    origin=${HEDDLED_SOURCE:-} in_place=''
    if [ -z "$origin" ] && [ -f "$0" ] && is_heddled "$(dirname "$0")"; then
        origin=$(CDPATH='' cd -- "$(dirname "$0")" && pwd -P)
        # Run from within a checkout, that checkout is the installation.
        if [ -z "${HEDDLED_DIR:-}" ] && [ "$origin" = "$(pwd -P)" ]; then
            folder=$origin in_place=yes
            return
        fi
    fi
    if [ -e "$folder" ] || [ -L "$folder" ]; then
        fail "$folder is already there, and has been left as it is." \
            "If it is Heddled, run 'docker compose up -d' in it. If not, set HEDDLED_DIR to another name."
    fi
    if [ -z "$origin" ] && ask "Where is Heddled? Give a git URL or a folder:"; then
        origin=$answer
    fi
    [ -n "$origin" ] || fail "Set HEDDLED_SOURCE to the git URL or the folder to take Heddled from."
    # shellcheck disable=SC2088  # A typed ~ arrives unexpanded.
    case $origin in "~/"*) origin=$HOME/${origin#??} ;; esac
    if [ -d "$origin" ] && [ ! -e "$origin/.git" ] && is_heddled "$origin"; then return; fi
    have git || fail "Git is needed to fetch Heddled, and to update it. Install git, then try again."
}

is_heddled() { [ -f "$1/docker-compose.yml" ] && [ -d "$1/heddled" ]; }

install_docker() {
    by_hand="Install Docker (https://docs.docker.com/get-docker/), then try again."
    if [ "$(uname -s)" = Darwin ]; then
        have brew || fail "Docker is not installed. $by_hand"
        agreed "Docker is not installed. Install Docker Desktop with Homebrew?" ||
            fail "Nothing was installed. $by_hand"
        brew install --cask docker-desktop || fail "That did not work. $by_hand"
    else
        agreed "Docker is not installed. Run Docker's own installer (get.docker.com) as root?" ||
            fail "Heddled needs Docker, and nothing was installed. $by_hand"
        # Fetched whole first, so that half a script is never run.
        if ! { script=$(curl -fsSL https://get.docker.com) && as_root sh -c "$script"; }; then
            fail "That did not work. $by_hand"
        fi
    fi
}

reach_docker() {
    if complaint=$(docker info 2>&1); then return; fi
    if [ "$(uname -s)" = Darwin ] && open -a Docker 2>/dev/null; then
        say "Waiting for Docker Desktop to start."
        if eventually docker info; then return; fi
    fi
    case $complaint in *"ermission denied"*)
        if agreed "Your user may not use Docker. Use sudo for it?" && sudo docker info >/dev/null; then
            through_sudo=yes
            return
        fi
        fail "Your user may not use Docker. Run 'sudo usermod -aG docker $(id -un)', sign in again, then try again."
        ;;
    esac
    fail "Docker is installed, but not running. Start it (on Linux: sudo systemctl start docker), then try again."
}

check_compose() {
    version=$(run_docker compose version --short 2>/dev/null) || version=0.
    case ${version#v} in [01].* | 2.[0-9].* | 2.1[0-9].* | 2.2[0-3].*)
        fail "Heddled needs Docker Compose 2.24 or newer: https://docs.docker.com/compose/install/"
        ;;
    esac
}

fetch() {
    say "Putting Heddled in $folder"
    mkdir -p "$(dirname "$folder")"
    mkdir "$folder"
    if ! copy_or_clone || ! is_heddled "$folder"; then
        rm -rf "$folder" # made a moment ago, by the line above
        fail "Heddled could not be taken from $origin. Check HEDDLED_SOURCE."
    fi
}

copy_or_clone() {
    if [ -e "$origin/.git" ] || ! is_heddled "$origin"; then
        git clone --quiet -- "$origin" "$folder"
        return
    fi
    # An unpacked download. Whatever it has gathered in use, its key above all, stays behind.
    for name in heddled docs Dockerfile Dockerfile.terminal docker-compose.yml .dockerignore \
        pyproject.toml requirements.txt README.md; do
        cp -R "$origin/$name" "$folder/" || return 1
    done
    (cd "$folder" && mkdir agents tools work jarvis data)
}

# In .env, so that a later `docker compose up -d --build` does the same.
remember() {
    grep -qs "^$1=" .env || (umask 077 && printf '\n%s=%s\n' "$1" "$2" >>.env)
}

start() {
    cd "$folder"
    [ "$port" = 5005 ] || remember HEDDLED_PORT "$port"
    [ "${HEDDLED_JARVIS:-1}" = 0 ] || remember COMPOSE_PROFILES jarvis
    # Compose goes by the folder's name, and would take over a namesake's containers and database.
    if [ -z "$in_place" ]; then
        remember COMPOSE_PROJECT_NAME "heddled-$(pwd -P | cksum | cut -d ' ' -f 1)"
    fi
    say "Building and starting it. The first time takes a few minutes."
    run_docker compose up -d --build ||
        fail "Docker could not start Heddled. Mend what it says above, then run in $folder:" \
            "  docker compose up -d --build" \
            "If the port is taken, first add a line like HEDDLED_PORT=5006 to the file .env there."
    say "Waiting for it to answer."
    if ! eventually answers; then
        run_docker compose logs --tail 50 >&2 || true
        fail "Heddled did not answer within $patience seconds. Its log is above, and it stays in $folder."
    fi
}

# The container's own health check, since something else may be answering on that port.
answers() { [ "$(run_docker compose ps --format '{{.Health}}' heddled)" = healthy ]; }

main() {
    through_sudo=''
    read_choices
    have docker || install_docker
    reach_docker
    check_compose
    [ "$in_place" ] || fetch
    start
    published=$(sed -n 's/^HEDDLED_PORT=//p' .env 2>/dev/null || true)
    say "" "Heddled is ready: http://localhost:${published:-$port}" \
        "Open it now and choose a username and password. The first to arrive becomes the admin." \
        "Its files are in $folder, and docs/operating.md there says how to update it."
}

# Last, so that a download that was cut short does nothing. No command may eat the piped script.
main </dev/null
