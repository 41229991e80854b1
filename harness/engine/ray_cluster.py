"""Handing jobs to Ray, which schedules them, and runs one again if its worker dies."""

import logging
import os
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from harness.api.errors import HarnessError, UsageError, explain
from harness.api.examples import Pair, Row
from harness.api.tasks import FoldedTask
from harness.engine.context import Context, Usage
from harness.engine.deployed import Deployed
from harness.engine.job import Job, Work, timed
from harness.engine.packing import Parcel
from harness.engine.registry import FILE_MODULE
from harness.kinds.similarity.scorers import SupervisedScorer

_LOCAL = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""The second keeps Ray on loopback, on any system."""

_scorers: dict[str, Deployed] = {}
"""On a worker, the one that it loaded last."""


class Cluster:
    def __init__(self, ray: Any, device: str) -> None:
        self._ray = ray
        resources = ray.cluster_resources()
        gpus = int(device == "cuda" or (device == "auto" and resources.get("GPU", 0) >= 1))
        self._slots = max(1, int(resources.get("GPU" if gpus else "CPU", 1)))
        self._predict = ray.remote(num_gpus=gpus)(_predict)
        # By default Ray starts a new worker for each job on a GPU, which would load the model each time.
        self._score = ray.remote(num_gpus=gpus, max_calls=0)(_score)

    def start(
        self, job: Job, built: object, items: Sequence[str], seeds: Sequence[int]
    ) -> dict[int, Callable[[], Work]]:
        """A Ray task for each seed, or for each fold of it if the system trains on each."""
        if not seeds:
            return {}
        task, parcel = job.task.task, Parcel.of(job.choice, items, job.environment)
        shared = (self._ray.put(parcel), self._ray.put(task), job.split)
        if not (isinstance(task, FoldedTask) and isinstance(built, SupervisedScorer)):
            return {seed: partial(self._result, self._predict.remote(*shared, seed, None)) for seed in seeds}

        def joined(started: Sequence[Any]) -> Work:
            folds = [self._result(each) for each in started]
            return Work(
                task.join([each.result for each in folds], job.split),
                {provider for each in folds for provider in each.providers},
                sum(each.seconds for each in folds),
                sum(each.loading_seconds for each in folds),
            )

        numbers = range(task.fold_count)
        return {s: partial(joined, [self._predict.remote(*shared, s, n) for n in numbers]) for s in seeds}

    def score(
        self, parcel: Parcel, batches: Iterable[Sequence[Pair]], threshold: float | None
    ) -> Iterator[list[Row]]:
        """In order. Only enough batches are under way to keep the workers busy, so memory stays flat."""
        shared, started = (uuid.uuid4().hex, [self._ray.put(parcel)], threshold), deque[Any]()
        for batch in batches:
            started.append(self._score.remote(*shared, batch))
            if len(started) > 2 * self._slots:
                yield self._result(started.popleft())
        yield from map(self._result, started)

    def _result(self, started: Any) -> Any:
        try:
            return self._ray.get(started)
        except self._ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), HarnessError):
                raise cause from error
            if cause is not None:
                # A fault in code, whose author needs the worker's traceback.
                raise
            raise HarnessError(f"Ray could not finish the job. {explain(error)}") from error


@contextmanager
def connected(address: str, device: str) -> Iterator[Cluster]:
    """If the program has already started Ray, that is used, and left running."""
    from unittest.mock import patch

    with ExitStack() as stack:
        with patch.dict(os.environ, _LOCAL if address == "local" else {}):
            try:
                import ray
            except ImportError:
                raise UsageError(
                    "--ray needs the extra 'ray'. Install with `pip install '.[ray]'`."
                ) from None
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                _start(ray, address)
        # No worker can import a plugin file's module by its name.
        for name in [name for name in sys.modules if name.startswith(FILE_MODULE)]:
            ray.cloudpickle.register_pickle_by_value(sys.modules[name])
        yield Cluster(ray, device)


def _start(ray: Any, address: str) -> None:
    from unittest.mock import patch

    quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
    if address == "local":
        with (
            # Even with the dashboard and reporting off, that process asks the clouds' metadata addresses.
            patch.object(ray._private.node.Node, "start_api_server"),
            # Ray reads the variable on import, which the program may have done already.
            patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),
        ):
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
        return
    try:
        ray.init(address, **quiet)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise UsageError(f"No Ray cluster answers at {address}. {explain(error)}") from error


def _predict(parcel: Parcel, task: Any, split: str, seed: int, fold: int | None) -> Work:
    (choice, environment), usage = parcel.opened(), Usage()

    def build() -> Any:
        return choice.system.build(Context(environment, usage, seed))

    def predict() -> Any:
        return task.predict(build, split) if fold is None else task.predict_fold(build(), split, fold)

    with usage.keeping_checkpoints():
        return timed(usage, predict)


def _score(key: str, parcel: Sequence[Any], threshold: float | None, pairs: Sequence[Pair]) -> list[Row]:
    """The parcel's reference is in a list, so that Ray fetches it only when asked."""
    import ray

    if key not in _scorers:
        _scorers.clear()
        _scorers[key] = Deployed(*ray.get(parcel[0]).opened())
    return _scorers[key].score(pairs, threshold)
