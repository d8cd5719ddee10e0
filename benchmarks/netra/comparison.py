"""The loads, and who takes part in each. Only their sizes depend on the device."""

import statistics
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks import interfaces
from benchmarks.baselines.libretranslate import LibreTranslate, wording
from benchmarks.baselines.model_text import ModelText
from benchmarks.baselines.runner import Baseline
from benchmarks.interfaces import Timed
from benchmarks.netra import names
from benchmarks.netra.lineup import Lineup
from benchmarks.netra.scoreboard import Contender, Scoreboard, TimedTranslation, fastest, percentiles
from benchmarks.netra.sentences import repeated, sample, spread
from benchmarks.netra.sizes import Lists, Sizes
from tests.harness.processes import Server

# These are judgements.
_SINGLE_TURNS = 4
_SINGLE_TRIAL = 4  # sentences on which a layout is chosen for one sentence at a time
_LONG_LOAD_ROUNDS = 2  # for loads that take long enough to be steady with fewer rounds
_LIBRETRANSLATE_SENTENCES = 192  # of a load. It translates one at a time, so more would give the same rate

_WARM_UP = 3  # sentences, as in Netra's own benchmark

TimedRequests = Callable[..., Timed]  # takes the requests' texts, and the number of `clients`


class Comparison:
    """Every load, for one target and one way of searching."""

    def __init__(self, lineup: Lineup, sizes: Sizes, target: str, mode: str) -> None:
        self._lineup = lineup
        self._sizes = sizes
        self._target = target
        self._mode = mode
        self._search = {"target": target, "beam_size": names.BEAM_SIZES[mode]}
        self._board = Scoreboard(ModelText(lineup.model), target, mode)
        self._sentences = self._board.sentences
        self._ordinary = spread(self._sentences.all, 2 * sizes.single_sentences)
        self._trial = sample(self._sentences.all, sizes.trial_sentences)
        self._long_load_rounds = min(sizes.rounds, _LONG_LOAD_ROUNDS)
        self._libretranslate = lineup.libretranslate if mode == "beam" else []

    def run(self) -> list[dict[str, Any]]:
        """Measure, and give the rows."""
        self._one_sentence()
        self._many_clients()
        self._lists()
        if self._target == "km":
            self._against_batches_of_one()
        if self._target in self._sizes.job_targets:
            self._jobs()
        if self._target == "km":
            self._beside_a_job()
        if self._mode == "greedy":
            return self._board.rows + self._small_stand_in()
        return self._board.rows

    def _one_sentence(self) -> None:
        contenders = {name: Contender(self._singly(layouts)) for name, layouts in self._lineup.baselines.items()}
        if self._libretranslate:
            send = self._fastest_libretranslate(clients=1)
            contenders[names.LIBRETRANSLATE] = Contender(partial(send, clients=1), wording=wording)
        for name, server in self._lineup.servers.items():
            contenders[name] = self._clients_of(server, 1)
            contenders[name].translate(self._sentences.all[:_WARM_UP])

        count = self._sizes.single_sentences
        loads = {
            "short": spread(self._sentences.short, count),
            "one": self._ordinary,
            "news": self._sentences.longest_first[:count],
        }
        for measure, texts in loads.items():
            turns = [texts[turn::_SINGLE_TURNS] for turn in range(min(_SINGLE_TURNS, len(texts)))]
            self._board.compare(measure, turns, contenders)

    def _many_clients(self) -> None:
        clients = self._sizes.clients
        contenders = {}
        if self._libretranslate:
            send = self._fastest_libretranslate(clients)
            contenders[names.LIBRETRANSLATE] = _as_libretranslate(partial(send, clients=clients))
        for name, server in self._lineup.servers.items():
            contenders[name] = self._clients_of(server, clients)
        texts = repeated(self._sentences.all, self._sizes.client_sentences)
        self._board.compare("clients", [texts] * self._long_load_rounds, contenders)

    def _lists(self) -> None:
        baselines = self._batched_baselines()

        def compare(measure: str, texts: list[str], lists: Lists, rounds: int) -> None:
            contenders = dict(baselines)
            if self._libretranslate:
                send = self._fastest_libretranslate(lists.at_once)
                # Shorter lists for its smaller load, so that it still has as many at once.
                length = min(lists.length, _LIBRETRANSLATE_SENTENCES // lists.at_once)
                contenders[names.LIBRETRANSLATE] = _as_libretranslate(_in_lists(send, replace(lists, length=length)))
            for name, server in self._lineup.servers.items():
                contenders[name] = Contender(_in_lists(self._sender(server), lists))
            self._board.compare(measure, [_load_of(texts, lists)] * rounds, contenders)

        compare("list", self._sentences.all, self._sizes.lists, self._sizes.rounds)
        compare("news list", self._sentences.longest_first, self._sizes.news_lists, self._long_load_rounds)

    def _against_batches_of_one(self) -> None:
        contenders = {
            names.TONLE: self._clients_of(self._lineup.embedded, self._sizes.clients),
            names.UNBATCHED: self._clients_of(self._lineup.unbatched, self._sizes.clients),
        }
        self._board.compare("unbatched", [repeated(self._sentences.all, self._sizes.unbatched_sentences)], contenders)

    def _jobs(self) -> None:
        lineup = self._lineup
        api = lineup.servers[names.THROUGH_REDIS]
        request = {"target": self._target, "mode": self._mode}
        lists = replace(self._sizes.lists, length=len(self._sentences.all))

        def command_line(texts: list[str]) -> Timed:
            return interfaces.command_line(lineup.model, texts, self._target, self._mode, *lineup.options)

        # Requests come last, since a server holds a job back for its recent callers.
        contenders = {
            names.COMMAND: Contender(command_line),
            names.COMMAND_THROUGH_REDIS: Contender(partial(interfaces.command_line_on, api, **request)),
            names.JOB_THROUGH_REDIS: Contender(partial(interfaces.job, api, **request)),
            names.JOB: Contender(partial(interfaces.job, lineup.embedded, **request)),
            names.LISTS: Contender(_in_lists(self._sender(lineup.embedded), lists)),
        }
        lineup.restart_embedded()
        self._board.compare("bulk", [self._job_lines()], contenders)

    def _beside_a_job(self) -> None:
        lines = self._job_lines()
        pause = self._sizes.pause_beside_a_job
        for name, server in self._lineup.servers.items():
            idle = self._clients_of(server, 1).translate(self._ordinary)
            latencies, seconds = interfaces.beside_a_job(server, self._ordinary, lines, self._mode, pause)
            figures = {"sentences_a_second": len(lines) / seconds, "idle_p50": statistics.median(idle.latencies) * 1000}
            self._board.add("beside a job", name, figures | percentiles(latencies))

    def _small_stand_in(self) -> list[dict[str, Any]]:
        """Loads on a model so cheap that Tonle's own work shows, as it would beside a fast device."""
        sizes = self._sizes
        server = self._lineup.small_server
        board = Scoreboard(ModelText(self._lineup.small_model), self._target, self._mode)
        lists = replace(sizes.lists, count=sizes.lists.count * sizes.small_repeats)
        texts = _load_of(self._sentences.all, lists)
        # A small model can do best with larger batches.
        batch_sizes = (*sizes.batch_sizes, 2 * sizes.batch_sizes[-1], 4 * sizes.batch_sizes[-1])
        bare, batch_size = self._tune(self._lineup.small_bare, Baseline.on_tokens, texts, batch_sizes)
        on_tokens = Contender(partial(bare.on_tokens, batch_size=batch_size, **self._search))
        in_lists = Contender(_in_lists(self._sender(server), lists))
        in_lists.translate(self._trial)  # warms the server up
        board.compare("small list", [texts] * sizes.rounds, {names.BARE_ON_TOKENS: on_tokens, names.TONLE: in_lists})
        board.compare("small clients", [texts] * sizes.rounds, {names.TONLE: self._clients_of(server, sizes.clients)})
        return board.rows

    def _job_lines(self) -> list[str]:
        return repeated(self._sentences.all, self._sizes.job_sentences)

    def _sender(self, server: Server) -> TimedRequests:
        return partial(interfaces.requests_from, self._lineup.generator, server, target=self._target, mode=self._mode)

    def _clients_of(self, server: Server, clients: int) -> Contender:
        return Contender(partial(self._sender(server), clients=clients))

    def _singly(self, layouts: list[Baseline]) -> TimedTranslation:
        """A baseline in the layout that is fastest for one sentence at a time."""
        choices = [partial(baseline.singly, **self._search) for baseline in layouts]
        for translate in choices:
            translate(self._sentences.all[:_WARM_UP])
        return fastest(choices, lambda translate: translate(self._trial[:_SINGLE_TRIAL]))

    def _batched_baselines(self) -> dict[str, Contender]:
        baselines = self._lineup.baselines
        batch_sizes = self._sizes.batch_sizes
        bare, batch_size = self._tune(baselines[names.BARE], Baseline.on_tokens, self._trial, batch_sizes)
        on_tokens = partial(bare.on_tokens, batch_size=batch_size, **self._search)
        contenders = {
            names.BARE: Contender(partial(bare.batched, batch_size=batch_size, **self._search)),
            names.BARE_ON_TOKENS: Contender(on_tokens, most_turns=self._sizes.rounds_on_tokens),
        }
        if names.ONNX_INT8 in baselines:
            onnx, batch_size = self._tune(baselines[names.ONNX_INT8], Baseline.batched, self._trial, batch_sizes)
            translate = partial(onnx.batched, batch_size=batch_size, **self._search)
            # Its beam search takes three times as long as any other's.
            contenders[names.ONNX_INT8] = Contender(translate, most_turns=1 if self._mode == "beam" else None)
        return contenders

    def _tune(
        self, layouts: list[Baseline], method: Callable[..., Timed], texts: list[str], batch_sizes: tuple[int, ...]
    ) -> tuple[Baseline, int]:
        """The fastest layout at a middling batch size, and then its fastest batch size."""
        trial = partial(method, texts=texts, **self._search)
        middling = batch_sizes[len(batch_sizes) // 2]
        baseline = fastest(layouts, lambda layout: trial(layout, batch_size=middling))
        return baseline, fastest(list(batch_sizes), lambda size: trial(baseline, batch_size=size))

    def _fastest_libretranslate(self, clients: int) -> TimedRequests:
        """LibreTranslate in the layout that is fastest for so many clients."""

        def sender(server: LibreTranslate) -> TimedRequests:
            return partial(server.requests, self._lineup.generator, target=self._target)

        texts = spread(self._trial, _SINGLE_TRIAL * min(clients, _SINGLE_TRIAL))
        return fastest([sender(server) for server in self._libretranslate], lambda send: send(texts, clients=clients))


def _as_libretranslate(translate: TimedTranslation) -> Contender:
    return Contender(translate, most_turns=1, most_sentences=_LIBRETRANSLATE_SENTENCES, wording=wording)


def _load_of(texts: list[str], lists: Lists) -> list[str]:
    """The sentences of all the lists, each of which has the first texts.

    Each list starts at another place, since LibreTranslate always remembers the last sentence that it translated.
    """
    chosen = texts[: lists.length]
    load = []
    for number in range(lists.count):
        start = number * lists.length // lists.count
        load += chosen[start:] + chosen[:start]
    return load


def _in_lists(send: TimedRequests, lists: Lists) -> TimedTranslation:
    def translate(texts: list[str]) -> Timed:
        requests = [texts[start : start + lists.length] for start in range(0, len(texts), lists.length)]
        return send(requests, clients=lists.at_once)

    return translate
