import multiprocessing
import time

import pytest

import standout as so
from standout.model.workers import on_threads


@pytest.fixture(autouse=True, params=[1, 2, 5])
def threads(request, monkeypatch):
    monkeypatch.setattr(so.settings, "threads", request.param)
    return request.param


def slow_square(number):
    time.sleep(number % 3 / 1000)
    return number * number


def sum_of_squares(count):
    return sum(on_threads(slow_square, range(count)))


def test_each_task_runs_once_and_outcomes_keep_their_order():
    ran = []
    found = list(on_threads(lambda number: ran.append(number) or slow_square(number), range(60)))
    assert found == [number * number for number in range(60)]
    assert sorted(ran) == list(range(60))


def test_tasks_can_start_tasks():
    assert list(on_threads(sum_of_squares, [4] * 12)) == [14] * 12


@pytest.mark.parametrize("failing", range(4))
def test_an_error_stops_the_run_and_leaves_nothing_running(failing):
    begun, ended = [], []

    def work(number):
        if number == failing:
            raise KeyError(number)
        begun.append(number)
        ended.append(slow_square(2))

    with pytest.raises(KeyError):
        list(on_threads(work, range(1000)))
    assert len(begun) == len(ended) < 20


def test_few_outcomes_wait_for_a_slow_reader(threads):
    ran = []
    outcomes = on_threads(ran.append, range(1000))
    next(outcomes)
    time.sleep(0.02)
    assert len(ran) <= 2 * threads + 1


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_process_can_run_tasks():
    assert sum_of_squares(4) == 14
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(sum_of_squares, [4]).get(timeout=30) == 14


def test_the_default_heeds_a_limit_on_the_cpus(monkeypatch):
    for variable in ("STANDOUT_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib treats it as it does a container's quota.
    assert type(so.settings)().threads == 1
    monkeypatch.setenv("STANDOUT_THREADS", "3")
    assert type(so.settings)().threads == 3


@pytest.mark.parametrize("value", [0, -1, 1.5, None])
def test_an_impossible_thread_count_is_refused(value, threads):
    with pytest.raises(so.StandoutError, match="threads must be 1 or more"):
        so.settings.threads = value
    assert so.settings.threads == threads
