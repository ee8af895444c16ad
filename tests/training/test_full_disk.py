import shlex
import subprocess
import sys


def test_a_disk_that_fills_with_weights_is_named_and_left_empty(tmp_path):
    command = shlex.join(
        [sys.executable, "-m", "handeye", "train", "merge", "starter", "starter", "--out", "disk/mean"]
    )
    shell = f"mount -t tmpfs -o size=1m none disk; {command}; echo $?; ls -A disk"
    (tmp_path / "disk").mkdir()
    done = subprocess.run(["unshare", "-Urm", "sh", "-c", shell], cwd=tmp_path, capture_output=True, text=True)
    assert "The disk is full" in done.stderr and "Traceback" not in done.stderr, done.stderr
    assert done.stdout == "1\n"
