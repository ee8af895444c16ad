"""One evaluation on local workers and on a Ray cluster of two local nodes, with the same cores and no route out."""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from figures import print_table
from fleet_jobs import Evaluation, compare
from offline import go_offline, is_offline

PHONE = "pixel-1"


@contextlib.contextmanager
def two_nodes(cores: int) -> Iterator[tuple[str, object]]:
    """The cluster's address, and a function that kills its second node."""
    assert is_offline(), "Ray listens on every interface."
    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_TMPDIR=scratch.name, RAY_raylet_start_wait_time_s="150")
    from ray.cluster_utils import Cluster

    small = {"num_cpus": cores, "object_store_memory": 200 * 2**20}
    cluster = Cluster()
    try:
        cluster.add_node(include_dashboard=False, **small)
        second = cluster.add_node(resources={PHONE: 1}, **small)

        def kill() -> None:
            raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
            for process in [raylet, *raylet.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

        yield cluster.address, kill
    finally:
        left = psutil.Process().children(recursive=True)
        cluster.shutdown()
        for process in left:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        scratch.cleanup()


def timed(evaluation: Evaluation) -> list[float]:
    """Episodes a second: for the whole command, and once it is under way."""
    started = time.perf_counter()
    evaluation.start()
    evaluation.run_to(first := max(evaluation.episodes // 10, 1))
    under_way = time.perf_counter()
    evaluation.run_to(evaluation.episodes)
    last = time.perf_counter()
    evaluation.finish()
    return [evaluation.episodes / (time.perf_counter() - started), (evaluation.episodes - first) / (last - under_way)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=2000)
    parser.add_argument("--parallel", type=int, default=4, help="For each worker.")
    parser.add_argument("--no-speed", action="store_true", help="Only compare the verdicts.")
    given = parser.parse_args()
    go_offline()
    cores = max(len(os.sched_getaffinity(0)) // 2, 1)  # of each node
    shape = ["--parallel", str(2 * cores * given.parallel), "--workers", str(2 * cores)]
    with tempfile.TemporaryDirectory() as folder:
        local = Evaluation(Path(folder, "local"), given.episodes, shape)
        speeds = [timed(local)]
        with two_nodes(cores) as (address, kill):
            whole, halved = (
                Evaluation(Path(folder, name), given.episodes, [*shape, "--ray", address]) for name in ("ray", "half")
            )
            speeds += [] if given.no_speed else [timed(whole)]
            halved.start()
            if not halved.run_to(given.episodes // 2):
                halved.finish()
                sys.exit("The evaluation ended before a node could be killed.")
            kill()
            score = halved.finish()
        wrongs = compare(local, halved)
        done = {name.capitalize(): score[name] for name in ("episodes", "passed", "failed")}
        done["Tried again"] = sum(bool(line["retries"]) for line in halved.lines())
    print_table("Undrawn sandbox on Ray, with a node killed midway.", ["What", "Count"], (done | wrongs).items())
    if not given.no_speed:
        rows = [
            [name, *(f"{rate:.1f}" for rate in rates)] for name, rates in zip(("Local", "Ray"), speeds, strict=True)
        ]
        rows.append(["Ray's share", *(f"{ray / here:.0%}" for here, ray in zip(*speeds, strict=True))])
        print_table(f"Episodes a second, with {2 * cores} workers.", ["Where", "Whole command", "Under way"], rows)
    sys.exit(any(wrongs.values()))


if __name__ == "__main__":
    main()
