"""What child processes inherit."""

import os
import re
import subprocess
import sys

# Windows ignores `start_new_session`. There, these `creationflags` keep the terminal's Ctrl-C from a child.
if sys.platform == "win32":
    APART = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    APART = 0

_SENSITIVE = re.compile(
    r"^HANDEYE_|((^|_)(KEY|PASS|PAT)|_PWD|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|$)",
    re.IGNORECASE,
)


def is_sensitive(name: str) -> bool:
    return _SENSITIVE.search(name) is not None


def child_environment() -> dict[str, str]:
    """This process's variables, without those that by their names hold keys or secrets."""
    return {name: value for name, value in os.environ.items() if not is_sensitive(name)}
