"""How large each load is. Every size is a judgement: enough for a steady figure, in a run of bearable length.

There are only 650 distinct sentences, so large loads go round them. Tonle translates equal sentences once only within
a request or a job's chunk, and neither holds more than 650.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lists:
    length: int  # distinct sentences in each
    count: int
    at_once: int


@dataclass(frozen=True)
class Sizes:
    rounds: int
    rounds_on_tokens: int  # for CTranslate2 on ready tokens, by which only a GPU is judged
    single_sentences: int  # of each kind. Netra's own method has 20
    clients: int
    client_sentences: int
    client_processes: int
    lists: Lists
    news_lists: Lists  # the fewer sentences each has, the longer they are
    job_sentences: int  # below 166,400, where a job's chunks would start to equal earlier ones
    job_targets: tuple[str, ...]
    unbatched_sentences: int  # for a server that does not batch
    pause_beside_a_job: float  # seconds
    batch_sizes: tuple[int, ...]  # for a baseline to choose from
    trial_sentences: int  # on which it chooses
    small_repeats: int  # how many times larger the loads are for the small stand-in


CPU = Sizes(
    rounds=3,
    rounds_on_tokens=1,
    single_sentences=20,
    clients=64,
    client_sentences=1300,
    client_processes=1,  # more would take the server's cores
    lists=Lists(length=500, count=1, at_once=1),
    news_lists=Lists(length=100, count=2, at_once=2),
    job_sentences=2600,
    job_targets=("km",),
    unbatched_sentences=650,
    pause_beside_a_job=0.25,
    batch_sizes=(8, 16, 32, 64),
    trial_sentences=128,
    small_repeats=4,
)
GPU = Sizes(
    rounds=3,
    rounds_on_tokens=3,
    single_sentences=20,
    clients=512,
    client_sentences=39_000,
    client_processes=8,
    lists=Lists(length=650, count=60, at_once=12),  # the same sentences as the clients and the job have
    news_lists=Lists(length=100, count=300, at_once=80),
    job_sentences=97_500,
    job_targets=("km", "en"),
    unbatched_sentences=2600,
    pause_beside_a_job=0.05,
    batch_sizes=(128, 256, 512, 1024),
    trial_sentences=16_384,
    small_repeats=1,
)
# Takes every path that the others take. Its figures mean nothing.
QUICK = Sizes(
    rounds=1,
    rounds_on_tokens=1,
    single_sentences=2,
    clients=8,
    client_sentences=24,
    client_processes=2,
    lists=Lists(length=8, count=2, at_once=2),
    news_lists=Lists(length=4, count=2, at_once=2),
    job_sentences=80,
    job_targets=("km", "en"),
    unbatched_sentences=16,
    pause_beside_a_job=0.01,
    batch_sizes=(4, 8),
    trial_sentences=4,
    small_repeats=2,
)
BY_DEVICE = {"cpu": CPU, "cuda": GPU}
