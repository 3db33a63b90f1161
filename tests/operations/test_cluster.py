import pytest

from benchmarks.cluster import compare, helpers
from crowdsite.consensus import cluster
from crowdsite.consensus.models import Run
from tests.support.servers import new_redis_number


def test_a_shared_fit_equals_one_process_even_if_a_worker_is_killed(tmp_path, redis):
    with helpers(tmp_path, new_redis_number(redis.url), 2) as (site, workers):
        cases = [{"kind": "category"}, {"kind": "labels"}, {"kind": "labels", "kill": workers[0]}]
        rows = compare(site, 2, [case | {"answers": 5000} for case in cases])
    assert [row["taken back"] for row in rows] == [0, 0, 1]
    for row in rows:
        assert row["difference"] < 1e-3
        assert row["passes"][0] == row["passes"][1] > 2
    assert not list((tmp_path / "data/media").rglob("*.npz"))


@pytest.mark.parametrize(
    ("shares", "free", "warm", "expected"),
    [(2, 5, False, None), (5, 0, False, None), (5, 5, True, None), (5, 1, False, 3), (5, 9, False, 5)],
)
def test_only_a_large_cold_fit_is_shared_and_only_with_free_workers(
    monkeypatch, shares, free, warm, expected
):
    monkeypatch.setattr(cluster.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(cluster, "free_helpers", lambda: free)
    with cluster.executor_for(Run(project_id=1), shares * cluster.SHARE_ANSWERS, warm=warm) as executor:
        assert (executor and executor.shards) == expected
