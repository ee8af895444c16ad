"""A network namespace with loopback alone, because other people's packages report usage and listen widely."""

import os
import sys
from pathlib import Path

_OUTER_NETWORK = "BENCHMARK_OUTER_NETWORK"
_NO_CALLING_HOME = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "1",
    "BROWSER_USE_VERSION_CHECK": "false",
}


def is_offline() -> bool:
    return os.environ.get(_OUTER_NETWORK, _network()) != _network()


def go_offline() -> None:
    """Start this script again in a namespace of its own, unless it is in one. Download what it needs first."""
    if is_offline():
        return
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with_loopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"]
    command = ["unshare", "--map-root-user", "--net", *with_loopback, sys.executable, *sys.orig_argv[1:]]
    os.execvpe("unshare", command, kept | _NO_CALLING_HOME | {_OUTER_NETWORK: _network()})


def _network() -> str:
    return str(Path("/proc/self/ns/net").readlink())
