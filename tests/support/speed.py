"""What keeps the tests quick: shared traces, and the tier that `make test-quick` runs."""

import gc
import os
from functools import partial

import pytest

_SLOW_FIXTURES = {"browser", "compiled", "real_data", "server", "tiny_bart", "tiny_bert"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Leave out the slow tests, and export nothing.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        slow = [
            item for item in items if item.get_closest_marker("slow") or _SLOW_FIXTURES & {*item.fixturenames}
        ]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.fixture(scope="module", autouse=True)
def frozen_heap():
    """Each export ends with a collection, which would otherwise walk all that earlier tests imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="module", autouse=True)
def shared_traces(request, tmp_path_factory):
    from harness.engine.registry import Registration

    base, create = tmp_path_factory.getbasetemp(), Registration.create
    (folder := (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "traces").mkdir(exist_ok=True)

    # torch is imported only once a test needs an exporter.
    def creating(self, **offered):
        if self.kind == "exporter":
            assert not request.config.getoption("--quick"), "A test that exports must be marked slow."
            from support.traces import shared_export

            monkeypatch.setattr("torch.onnx.export", partial(shared_export, folder))
        return create(self, **offered)

    with pytest.MonkeyPatch.context() as monkeypatch:
        # The exporter's own tests trace as a user's export does.
        if request.path.parent.name != "exports":
            monkeypatch.setattr(Registration, "create", creating)
        yield
