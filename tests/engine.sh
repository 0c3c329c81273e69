#!/bin/bash
# A private Docker engine and base image, for machines that have neither and reach no registry.
#
#   export DOCKER_HOST=$(tests/engine.sh start /tmp/engine)
#   tests/engine.sh stop /tmp/engine
#
# `quick` in place of `start` makes the base with mmdebstrap, and git already in it, in half the time.
# Needs root and Debian. The engine touches neither the host's network nor its default socket.
set -euo pipefail

usage="usage: $0 start|quick|stop FOLDER (a short absolute path, since sockets go in it)"
action=${1:?$usage}
home=${2:?$usage}
base=pixelide-test-base
maker=$([ "$action" = quick ] && echo mmdebstrap || echo debootstrap)
export DOCKER_HOST=unix://$home/docker.sock

install_packages() {
  command -v dockerd && command -v "$maker" && return
  if /usr/sbin/policy-rc.d docker start || [ $? != 101 ]; then
    echo "Installing docker.io would start a service here. Install it and $maker yourself." >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends docker.io "$maker"
}

start_daemon() {
  docker version &>/dev/null && return
  echo "{\"deprecated-key-path\": \"$home/key.json\"}" >"$home/daemon.json"
  setsid dockerd --config-file "$home/daemon.json" --data-root "$home/data" --exec-root "$home/exec" \
    --pidfile "$home/docker.pid" --host "$DOCKER_HOST" \
    --iptables=false --ip6tables=false --bridge=none --ip-forward=false --ip-masq=false \
    </dev/null &>"$home/docker.log" &
  until docker version &>/dev/null; do
    kill -0 $! 2>/dev/null || { tail "$home/docker.log"; exit 1; }
    sleep 0.1
  done
}

make_base() {
  docker image inspect "$base" &>/dev/null && return
  local release mirror
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Codename: $release" | sed -n 1p)
  local options=(--variant=minbase)
  [ "$maker" = debootstrap ] || options=(--variant=apt --include=ca-certificates,curl,git --dpkgopt=force-unsafe-io)
  "$maker" "${options[@]}" "$release" "$home/base" "$mirror" >"$home/base.log"
  rm -f "$home"/base/var/cache/apt/archives/*.deb
  tar -c -C "$home/base" . | docker import - "$base"
}

case $action in
start | quick)
  mkdir -p "$home"
  { install_packages; start_daemon; make_base; } >&2
  echo "$DOCKER_HOST"
  ;;
stop)
  pid=$(cat "$home/docker.pid")
  kill "$pid"
  tail --pid "$pid" -f /dev/null
  umount --quiet "$home/exec/netns/default" || true
  ;;
*)
  echo "$usage" >&2
  exit 2
  ;;
esac
