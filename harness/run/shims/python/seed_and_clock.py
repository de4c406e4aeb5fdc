"""Python's side of `seed` and `clock`. A module is changed only once the program imports it."""

# ruff: noqa: PTH120, PTH123, PTH208, SIM105

import _signal  # type: ignore[import-not-found]
import _thread
import mmap
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SEED, DRAWN, MODE, NOW, IS_CLOCK_USED, OWNER = range(6)
SKIPS_SLEEPS = 1
LIBRARY = os.path.dirname(os.__file__) + os.sep
MASK = 2**64 - 1
PATIENCE = 1000
"""After so many readings without a sleep, or so many sleeps, the program is waiting in a loop."""
MethodType: "Any" = type(os.environ.get)  # A program may have a types.py of its own.
HAS_LIBFAKETIME = "libfaketime" in os.environ.get("LD_PRELOAD", "")
real_time, real_monotonic, real_sleep = time.time, time.monotonic, time.sleep


def caller() -> str:
    """Return "" if the program is calling, or else the package of Python's or of ours that is."""
    frame: Any = sys._getframe(1)
    passed = (__name__, "random", "statistics", "selectors")
    while frame.f_back and frame.f_globals.get("__name__") in passed:
        frame = frame.f_back
    package, file = str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_code.co_filename
    is_library = file.startswith((LIBRARY, "<frozen ")) and "-packages/" not in file
    return package if is_library or package in ("harness", "coverage") else ""


def wrap(owner: "Any", name: str, function: "Callable[..., Any]") -> None:
    """Have `function` called in place of an attribute, with that as its first argument."""
    original = getattr(owner, name)
    if isinstance(owner, type):
        setattr(owner, name, lambda *args, **options: function(original, *args, **options))
    else:  # Like a built-in function, a bound method does not bind again in a class.
        setattr(owner, name, MethodType(function, original))


class Importer:
    """Hands each of the standard library's modules, once it is loaded, to its entry in a table."""

    def __init__(self, changes: "dict[str, Callable[[Any], None]]") -> None:
        self._changes = changes

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        for name in self._changes.keys() & sys.modules.keys():
            self._changes[name](sys.modules[name])

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        finders = sys.meta_path[sys.meta_path.index(self) + 1 :] if name in self._changes else ()
        spec: Any = next(filter(None, (each.find_spec(name, path) for each in finders)), None)
        if spec and (spec.origin == "built-in" or str(spec.origin).startswith(LIBRARY)):
            loader = spec.loader

            def exec_module(module: "Any") -> None:
                module.__loader__ = spec.loader = loader
                loader.exec_module(module)
                self._changes[name](module)

            methods = {"create_module": loader.create_module, "exec_module": exec_module}
            spec.loader = type(sys.implementation)(**methods)
        return spec


class Stream:
    """A generator draws from the stream while it has no seed of the program's own."""

    def __init__(self, cells: "Any") -> None:
        self._cells = cells
        self.restart: Callable[[], None] = lambda: None

    def bits(self) -> int:
        """Return the next number of the stream, times 2 ** 53."""
        self._cells[DRAWN] = drawn = self._cells[DRAWN] + 1
        mixed = (self._cells[SEED] + drawn * 0x9E3779B97F4A7C15) & MASK
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & MASK
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & MASK
        return int(mixed ^ mixed >> 31) >> 11

    def below(self, limit: int) -> int:
        return int(self.bits() / 2**53 * limit) if limit < 2**53 else self.bits() * limit >> 53

    def change(self, random: "Any") -> None:
        def instead(name: str, ours: "Callable[..., Any]") -> None:
            def choose(original: "Any", generator: "Any", *args: "Any", **options: "Any") -> "Any":
                if generator._uses_stream and not caller():
                    return ours(original, generator, *args, **options)
                return original(generator, *args, **options)

            wrap(random.Random, name, choose)

        def restart() -> None:
            random._inst.seed()

        random.Random._uses_stream = False
        instead("random", lambda *_: self.bits() / 2**53)
        instead("_randbelow", lambda _, __, limit: self.below(limit))
        instead("getrandbits", self._getrandbits)
        instead("sample", self._sample)
        instead("getstate", self._getstate)
        wrap(random.Random, "seed", self._seed)
        wrap(random.Random, "setstate", self._setstate)
        for name in random.__all__:
            if getattr(getattr(random, name), "__self__", None) is random._inst:
                setattr(random, name, getattr(random._inst, name))
        self.restart = restart
        restart()

    def _seed(self, seed: "Any", generator: "Any", a: "Any" = None, version: int = 2) -> None:
        seed(generator, a, version)
        now = self._cells[NOW] / 1e6 if self._cells[MODE] else real_time()
        scales = (1, 1e3, 1e6, 1e9) if isinstance(a, (int, float)) else ()
        is_the_time = any((now - 2) * scale < a < (now + 2) * scale for scale in scales)
        generator._uses_stream = a is None or is_the_time

    def _setstate(self, setstate: "Any", generator: "Any", state: object) -> None:
        setstate(generator, state)
        generator._uses_stream &= bool(caller())

    def _getstate(self, getstate: "Any", generator: "Any") -> object:
        """A state must repeat what follows it, so the generator leaves the stream here."""
        generator.seed(self.bits())
        return getstate(generator)

    def _getrandbits(self, getrandbits: "Any", generator: "Any", count: int) -> int:
        getrandbits(generator, count)  # For its errors.
        starts = range(0, count, 53)
        return sum(self.below(2 ** min(53, count - start)) << start for start in starts)

    def _sample(self, sample: "Any", generator: "Any", population: "Any", k: int, **more: "Any"):  # type: ignore[no-untyped-def]
        """Python's own draws again after a repeat, if the population is large."""
        if any(more.values()) or len(population) <= 21 or not 0 <= k <= len(population):
            return sample(generator, population, k, **more)
        sample(generator, population, 0)  # For its errors.
        chosen, moved = [], {}  # type: list[int], dict[int, int]
        for last in reversed(range(len(population) - k, len(population))):
            place = self.below(last + 1)
            chosen.append(moved.get(place, place))
            moved[place] = moved.get(last, last)
        return [population[each] for each in chosen]


class Clock:
    def __init__(self, cells: "Any") -> None:
        self._cells = cells
        self._start = cells[NOW] - 10**9  # Where the monotonic clocks count from.
        self._sockets = self._open_sockets()
        self._on_alarm = _signal.getsignal(_signal.SIGALRM)
        self.restart()

    def restart(self) -> None:
        self._readings = self._sleeps = 0

    def changes(self) -> "dict[str, Callable[[Any], None]]":
        def threading(module: "Any") -> None:
            self._count_timeout(module.Condition, "wait", 1)
            self._count_timeout(module.Thread, "join", 1)

        def socket(module: "Any") -> None:
            for name in ("accept", "recv", "recv_into", "recvfrom"):
                self._count_timeout(module.socket, name, None)

        def selectors(module: "Any") -> None:
            wrap(module.DefaultSelector, "select", self._select)
            self._count_timeout(module.DefaultSelector, "select", 1)

        return {
            "time": self._change_time,
            "datetime": self._change_datetime,
            "threading": threading,
            "selectors": selectors,
            "socket": socket,
            "select": lambda module: self._count_timeout(module, "select", 3),
            "subprocess": lambda module: self._count_timeout(module.Popen, "wait", 1),
        }

    def _read(self) -> int:
        """Return the time in microseconds. It moves on a little, so that a loop on it ends."""
        now, reader = self._cells[NOW], caller()
        if reader in ("", "asyncio"):
            self._cells[IS_CLOCK_USED] |= not reader
            self._readings += 1
            self._cells[NOW] += 1 if self._readings <= PATIENCE else 1000
        return int(now)

    def _change_time(self, module: "Any") -> None:
        def reading(is_monotonic: bool, is_in_ns: bool) -> "Callable[..., Any]":
            def read(real: "Any", *which: int) -> "Any":
                # The library's timeouts are real, and it measures them by the monotonic clock.
                is_timer = is_monotonic or any(which)
                if caller() in ("", "asyncio", "sched") or not (is_timer or caller() == "harness"):
                    now = self._read() - (self._start if is_timer else 0)
                    return now * 1000 if is_in_ns else now / 1e6
                return real(*which)

            return read

        def of_now(place: int, convert: "Any") -> "Callable[..., Any]":
            def call(real: "Any", *args: "Any") -> "Any":
                if len(args) < place or args[place:] not in ((), (None,)):
                    return real(*args)
                return real(*args[:place], convert(self._read() // 10**6))

            return call

        for name in ("time", "clock_gettime", "monotonic", "perf_counter"):
            for each in {name, name + "_ns"} & vars(module).keys():
                wrap(module, each, reading(name in ("monotonic", "perf_counter"), each != name))
        wrap(module, "strftime", of_now(1, module.localtime))
        wrap(module, "asctime", of_now(0, module.localtime))
        for name in ("localtime", "gmtime", "ctime"):
            wrap(module, name, of_now(0, int))
        wrap(module, "sleep", self._sleep)

    def _change_datetime(self, module: "Any") -> None:
        """A subclass would show in `repr`, `type` and pickles, so the classes themselves change."""
        import gc

        def now(cls: "Any", tz: "Any" = None) -> "Any":
            return cls.fromtimestamp(self._read() / 1e6, tz)

        def utcnow(cls: "Any") -> "Any":
            return now(cls, module.timezone.utc).replace(tzinfo=None)

        def today(cls: "Any") -> "Any":
            return cls.fromtimestamp(self._read() / 1e6)

        for cls, method in (module.datetime, now), (module.datetime, utcnow), (module.date, today):
            gc.get_referents(vars(cls))[0][method.__name__] = classmethod(method)
        (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()

    def _sleep(self, sleep: "Any", seconds: "Any") -> None:
        if caller() not in ("", "sched", "threading") or not (
            isinstance(seconds, (int, float)) and 0 <= seconds < 1e9
        ):
            return self._really_sleep(seconds)
        began = self._cells[NOW]
        self._really_sleep(self._shortened(seconds, own_sockets=0))
        return self._pass(began, seconds)

    def _really_sleep(self, seconds: "Any") -> None:
        if HAS_LIBFAKETIME and seconds > 0:  # It breaks the call that `sleep` makes.
            lock = _thread.allocate_lock()
            lock.acquire()
            lock.acquire(timeout=seconds)
        elif seconds or _thread._count():
            real_sleep(seconds)

    def _select(self, select: "Any", selector: "Any", timeout: "float | None" = None) -> "Any":
        """An event loop that watches only the pair of sockets by which it is woken is asleep."""
        if not timeout or caller() != "asyncio" or len(selector.get_map()) > 1:
            return select(selector, timeout)
        began = self._cells[NOW]
        events = select(selector, self._shortened(timeout, own_sockets=2))
        if not events:
            self._pass(began, timeout)
        return events

    def _count_timeout(self, owner: "Any", name: str, place: "int | None") -> None:
        """Make a wait that runs out move the clock on by its timeout. A socket has its own."""

        def wait(original: "Any", *args: "Any", **options: "Any") -> "Any":
            given = (*args[place:], options.get("timeout")) if place else [args[0].gettimeout()]
            timeout = given[0]
            began, really_began = self._cells[NOW], real_monotonic()
            try:
                return original(*args, **options)
            finally:
                waited = real_monotonic() - really_began
                if isinstance(timeout, (int, float)) and 0 < timeout <= waited:
                    self._pass(began, timeout)

        wrap(owner, name, wait)

    def _pass(self, began: int, seconds: float) -> None:
        if seconds:
            self._cells[NOW] = max(self._cells[NOW], began + max(round(seconds * 1e6), 1))
            self._readings = 0

    def _shortened(self, seconds: float, own_sockets: int) -> float:
        """Return how long a sleep really lasts: in full, if anything else could act meanwhile."""
        self._cells[IS_CLOCK_USED] = 1
        if (
            (self._cells[MODE], self._cells[OWNER]) != (SKIPS_SLEEPS, os.getpid())
            or _thread._count()
            or _signal.getsignal(_signal.SIGALRM) is not self._on_alarm
            or self._open_sockets() > self._sockets + own_sockets
            or self._has_children()
        ):
            return seconds
        self._sleeps += 1
        return 0 if self._sleeps <= PATIENCE else min(seconds, 0.001)

    def _has_children(self) -> bool:
        try:
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        except AttributeError:  # macOS has it from Python 3.13 on.
            return "subprocess" in sys.modules
        return True

    def _open_sockets(self) -> int:
        count = 0
        for name in os.listdir("/dev/fd"):
            try:
                count += os.path.stat.S_ISSOCK(os.fstat(int(name)).st_mode)  # type: ignore[attr-defined]
            except OSError:
                pass
        return count


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def start() -> "Callable[[], None]":
    """Return what makes this process ready for another run."""
    with open(os.environ["EML_HARNESS_STATE"], "r+b") as file:
        cells = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    if "EML_HARNESS_PRELOAD" in os.environ:
        os.environ["LD_PRELOAD"] = os.environ["EML_HARNESS_PRELOAD"]
    stream, clock = Stream(cells), Clock(cells)
    changes = clock.changes() if cells[MODE] else {}
    Importer(dict(changes, random=stream.change) if cells[SEED] >= 0 else changes).install()

    def restart() -> None:
        if not (cells[OWNER] and is_alive(cells[OWNER])):
            cells[OWNER] = os.getpid()
        stream.restart()
        clock.restart()

    restart()
    return restart
