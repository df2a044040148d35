"""Memory, threads and Ctrl-C, each in a process of its own."""

import signal
import subprocess
import sys

import pytest

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")


def output_of(code):
    return subprocess.run(
        [sys.executable, "-c", f"if True:{code}"], capture_output=True, text=True, check=True
    ).stdout


@linux
def test_a_row_that_does_not_fit_the_memory_raises():
    code = """
        import resource, yates
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        for take, dtype in [(3 * 2**27, "i8"), (2**29, "u4")]:
            try:
                yates.Permutations(2**32 - 1, take=take, dtype=dtype, threads=1)[0]
            except MemoryError as error:
                print(error)
    """
    assert output_of(code).count("out of memory") == 2


@linux
def test_unused_pools_go():
    code = """
        import os, time, yates
        threads = lambda: len(os.listdir("/proc/self/task"))
        before = threads()
        for count in range(32, 0, -1):
            yates.Permutations(52, threads=count)[:50_000]
        for _ in range(300):
            if threads() > before + 1:
                time.sleep(0.1)
        print(threads() - before)
    """
    assert output_of(code) == "1\n"


@linux
def test_a_few_rows_start_no_thread_and_any_range_keeps_to_its_limit():
    code = """
        import os, yates
        threads = lambda: len(os.listdir("/proc/self/task"))
        perms, before = yates.Permutations(52, threads=1), threads()
        perms[7], perms[:1000]
        print(threads() - before)
        for start in range(1024, 50_000, 1024):
            perms[start - 1 : start + 1]
        print(threads() - before)
    """
    assert output_of(code) == "0\n1\n"


def test_ctrl_c_stops_a_row_that_is_half_made():
    # A finished row holds just one zero, and what was never written holds nothing else.
    code = """
        import os, signal, threading, time, numpy, yates
        signal.signal(signal.SIGINT, signal.default_int_handler)
        row = numpy.zeros((1, 2**28), "i8")
        perms, before = yates.Permutations(2**28), time.process_time()
        def interrupt_once_at_work():
            while time.process_time() < before + 0.1:
                time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt_once_at_work).start()
        try:
            perms._engine.fill(0, row, 1)
        except KeyboardInterrupt:
            print(row[0, -9:].any())
    """
    assert output_of(code) == "False\n"


def test_ctrl_c_stops_a_long_call():
    # Each of these rows is one value, but costs a shuffle's set-up, so the call would take hours.
    code = """if True:
        import signal, threading, time, yates
        signal.signal(signal.SIGINT, signal.default_int_handler)
        perms = yates.Permutations(10**6, take=1, strata=[at // 2 for at in range(10**6)], literal=True)
        before = time.process_time()
        def report_once_at_work():
            while time.process_time() < before + 0.3:
                time.sleep(0.01)
            print(flush=True)
        threading.Thread(target=report_once_at_work).start()
        perms[: 10**8]
    """
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
        finally:
            child.kill()
