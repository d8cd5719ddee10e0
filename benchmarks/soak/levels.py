"""What must not grow: memory, open files, and what Redis and the data folder hold."""

from typing import NamedTuple

import psutil
import redis

from benchmarks.faults.deployments import Deployment
from tonle.settings import MB

# Growth that is put down to noise, by judgement. After a flood, an allocator keeps more at one time than at another.
ALLOWED = {"MB": 10, "open files": 4, "count": 4}

Levels = dict[tuple[str, str], float]  # by what is measured, and its unit


class Growth(NamedTuple):
    name: str
    unit: str
    warm: float
    end: float

    @property
    def is_too_much(self) -> bool:
        return self.end - self.warm > ALLOWED[self.unit]


def measure(deployment: Deployment) -> Levels:
    levels: Levels = {}
    for name, process in deployment.processes.items():
        if process.process.poll() is not None:
            raise RuntimeError(
                f"{name} has ended, with the status {process.process.returncode}:\n{process.log[-2000:]}"
            )
        levels[name, "MB"] = process.memory() / MB
        levels[name, "open files"] = psutil.Process(process.process.pid).num_fds()
    levels[f"Data folder's entries, {deployment.name}", "count"] = len(list(deployment.api.folder.glob("data/*/*")))
    if store := deployment.processes.get("Redis"):
        with redis.Redis.from_url(store.url, protocol=2) as client:
            levels["Redis keys", "count"] = client.dbsize()
            levels["Stream entries", "count"] = sum(client.xlen(key) for key in client.scan_iter(_type="stream"))
    return levels


def growth(warm: list[Levels], end: list[Levels]) -> list[Growth]:
    """Compare the lowest levels of two periods. Work in flight comes and goes, but a leak raises the floor."""
    return [
        Growth(*key, warm=min(levels[key] for levels in warm), end=min(levels[key] for levels in end)) for key in end[0]
    ]
