"""What the benchmarks share in writing their figures into the docs."""

import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import loky


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    name, family = (re.search(rf"{key}\s*: (.*)", info) for key in ("model name", "cpu family"))
    cpu = f"{name[1]} (family {family[1]})" if name and family else platform.machine()
    return (
        f"{loky.cpu_count()} cores of {cpu}, Python {platform.python_version()}, CTranslate2 {version('ctranslate2')}"
    )


def own_peak_megabytes() -> float:
    """This process's peak memory. Not by getrusage, whose peak starts at that of the parent."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def publish(page: Path, name: str, text: str) -> None:
    """Print the text, and put it between the page's two markers of that name. A page without them gains them."""
    print(text)
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = (page.read_text() if page.exists() else "").partition(start)
    page.write_text(f"{before}{start}\n{text}\n{end}{rest.partition(end)[2] or chr(10)}")
