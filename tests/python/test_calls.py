"""Threads, signals, memory and streams."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_same_bytes, noise

import sumac


def run_python(code):
    return subprocess.Popen([sys.executable, "-c", textwrap.dedent(code)], stdout=subprocess.PIPE, text=True)


def test_a_repeated_call_takes_its_own_arrays_and_numbers(library):
    first, second = noise((5, 6)), noise((5, 6), seed=2)
    for a, b, k in ((first, first, 0.0), (first, second, 0.0), (second, first, 0.0), (second, first, -0.0)):
        own = library.put(a)
        found = sumac.calc("(a - c) / k", k=k, c=own if b is a else library.put(b), a=own)
        with np.errstate(all="ignore"):
            np.testing.assert_array_equal(library.get(found), (a - b) / np.float32(k))


def test_a_repeated_call_follows_strides_and_offsets(writable):
    whole = noise((17, 17))
    own = writable.put(whole)
    for cut in (np.s_[:8, :8], np.s_[1:9, 3:11], np.s_[:16:2, 1::2], np.s_[1::2, :16:2]) * 2:
        assert_same_bytes(writable.get(sumac.calc("a + a", own[cut])), 2 * whole[cut])
        assert_same_bytes(writable.get(sumac.calc("a + a", own[cut].T)), 2 * whole[cut].T.copy())
    flat = own.reshape(-1)
    for start in (0, 1, 2, 4):
        out = writable.put(np.zeros(70, np.float32))[start : start + 64].reshape(8, 8)
        sumac.calc("a + a", flat[start : start + 64].reshape(8, 8), out=out)
        assert_same_bytes(writable.get(out).ravel(), 2 * whole.ravel()[start : start + 64])


def test_a_repeated_call_may_come_to_overlap_its_out(writable):
    whole = noise((40, 32))
    for start in (20, 20, 1, 0, 20):
        own = writable.put(whole)
        sumac.calc("boxmax(a, 2)", own[:20], out=own[start : start + 20])
        assert_same_bytes(writable.get(own)[start : start + 20], sumac.calc("boxmax(a, 2)", whole[:20]))


def test_a_repeated_call_keeps_no_array():
    array, out = noise((4, 9)), np.zeros((4, 9))
    sumac.calc("a - 7", array, out=out)
    watched = weakref.ref(array), weakref.ref(out)
    del array, out
    assert [one() for one in watched] == [None, None]


def test_a_repeated_call_checks_its_out():
    out = np.zeros((2, 3))
    sumac.sat(out, out=out)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="writable"):
        sumac.sat(out, out=out)


def test_calls_from_several_threads(library):
    def work(seed):
        array = noise((20 + seed % 5, 300), np.uint8, seed)
        own = library.put(array)
        table, rows = sumac.sat(own), sumac.mask("a > k", own, k=seed % 7 + 80)
        assert_same_bytes(library.get(table), array.astype(np.int64).cumsum(0).cumsum(1))
        assert_same_bytes(library.get(rows["value"]), array[array > seed % 7 + 80])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(200)))


def test_other_threads_run_during_a_call():
    """The call writes its zeros from first to last, and this thread sees it under way."""
    array = noise((1000, 1000))
    out = np.ones_like(array)
    call = threading.Thread(target=lambda: sumac.calc("0 * boxmedian(a, 15)", array, out=out, threads=1))
    call.start()
    seen = set()
    while call.is_alive():
        seen.add((out[0, 0], out[-1, -1]))
    assert (0, 1) in seen


def test_threads_change_no_byte():
    array = noise((300, 400))
    assert_same_bytes(sumac.calc("boxstd(a, 9)", array, threads=1), sumac.calc("boxstd(a, 9)", array))


def test_ctrl_c_ends_a_long_call():
    child = run_python("""
        import numpy as np, os, signal, sumac, threading
        array = np.random.default_rng(1).random((4000, 4000), np.float32)
        out = np.full_like(array, -1)
        def interrupt():
            while out[0, 0] < 0:
                pass
            os.kill(os.getpid(), signal.SIGINT)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        try:
            sumac.calc("boxmedian(a, 60)", array, out=out)
        except KeyboardInterrupt:
            print((out < 0).any(), sumac.calc("sum(a)", np.ones((900, 900), np.uint8)))
    """)
    assert child.communicate()[0] == "True 810000\n"


def test_a_handler_that_does_not_raise_lets_the_call_finish():
    array = noise((1000, 1000))
    expected = sumac.calc("boxmedian(a, 15)", array)
    before = signal.signal(signal.SIGALRM, lambda *_: sumac.sat(array[:300, :300]))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        assert_same_bytes(sumac.calc("boxmedian(a, 15)", array), expected)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_a_forked_child_can_compute():
    child = run_python("""
        import multiprocessing, numpy as np, sumac
        array = np.ones((900, 900), np.uint8)
        sumac.sat(array)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print([int(table[-1, -1]) for table in pool.map(sumac.sat, [array, array])])
    """)
    assert child.communicate(timeout=120)[0] == "[810000, 810000]\n"


def test_too_little_memory():
    child = run_python("""
        import numpy as np, resource, sumac
        array = np.broadcast_to(np.uint8(1), (40000, 40000))
        sumac.sat(array[:900, :900])
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        for expression in ("a + 1", "max(label(a))"):
            try:
                sumac.calc(expression, array)
            except MemoryError:
                print("refused")
    """)
    assert child.communicate()[0] == "refused\nrefused\n"


def resident_bytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE")


def free_on_gpu(library):
    if library.name == "torch-cuda":
        return library.module.cuda.mem_get_info()[0]
    return library.module.cuda.Device().mem_info[0] if library.name == "cupy-cuda" else 0


def test_memory_does_not_grow(writable):
    array = writable.put(noise((16, 16)))

    def repeat(times):
        for count in range(times):
            sumac.calc("a + boxmax(a, 1)", array)
            if count % 20 == 0:
                sumac.mask("a > k", array, k=count % 6000)
        return resident_bytes() - free_on_gpu(writable)

    before = repeat(10_000)
    assert repeat(100_000) - before < 2 << 20


@pytest.mark.parametrize("axes", ["cyx", "yxc"])
def test_a_gpus_arrays_are_not_copied(with_streams, axes):
    """A copy by sumac would stay in its pool, and one by the library in that library's."""
    cuda = with_streams.module.cuda
    shape = [{"c": 3, "y": 4000, "x": 4096}[axis] for axis in axes]
    frame, out = (with_streams.put(np.ones(shape, np.float32)) for _ in range(2))
    small = with_streams.put(np.ones([min(length, 8) for length in shape], np.float32))
    sumac.calc("a + 1", small, axes=axes)
    before = free_on_gpu(with_streams)
    sumac.calc("a + 1", frame, axes=axes, out=out)
    (cuda if "torch" in with_streams.name else cuda.Device()).synchronize()
    assert before - free_on_gpu(with_streams) < 16 << 20
    assert (with_streams.get(out) == 2).all()


def side_stream(library):
    cuda = library.module.cuda
    stream = cuda.Stream() if "torch" in library.name else cuda.Stream(non_blocking=True)
    return stream, cuda.stream(stream) if "torch" in library.name else stream


def test_it_follows_the_current_stream_and_does_not_wait(with_streams):
    zeros, heavy = with_streams.put(np.zeros((512, 512), np.float32)), with_streams.put(noise((8192, 8192)))
    stream, current = side_stream(with_streams)

    def is_idle():
        return stream.query() if "torch" in with_streams.name else stream.done

    with current:
        sumac.calc("a + 1", zeros)
        # A library waits when it first loads one of its own kernels.
        heavy @ heavy
        zeros += 0
        stream.synchronize()
        for _ in range(20):
            heavy @ heavy
        zeros += 1
        assert not is_idle()
        result = sumac.calc("a + 1", zeros)
        assert not is_idle()
        assert (with_streams.get(result) == 2).all()


@pytest.mark.gpu
def test_a_cuda_graph_replays_a_call():
    from conftest import open_library

    library = open_library("torch-cuda")
    torch = library.module
    frame = library.put(noise((200, 300), np.uint8))

    def work():
        return sumac.sat(sumac.calc("a > boxmean(a, 40) - mean(a) / 50", frame))

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    for seed in (2, 3):
        frame.copy_(library.put(noise((200, 300), np.uint8, seed)))
        graph.replay()
        assert_same_bytes(library.get(result), library.get(work()))


def test_arrays_on_two_devices_are_refused(with_streams):
    array = noise((4, 5))
    for first, second in ((with_streams.put(array), array), (array, with_streams.put(array))):
        with pytest.raises(ValueError, match="move them to one device"):
            sumac.calc("a + b", first, second)
        with pytest.raises(ValueError, match="move them to one device"):
            sumac.calc("a", first, out=second)
