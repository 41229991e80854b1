from harness.engine.memo import Memo


def test_work_that_is_taken_over_is_counted_once(monkeypatch):
    ticks = iter(range(0, 100, 6))
    monkeypatch.setattr("harness.engine.memo.time.perf_counter", lambda: next(ticks))
    memo = Memo()
    for _ in range(2):
        memo.per_text("key", ["a", "b", "c"], list, len)
    assert memo.borrowed_seconds() == 0
    for _ in range(2):
        memo.per_text("key", ["a", "b", "d"], list, len)
    assert memo.borrowed_seconds() == 4
