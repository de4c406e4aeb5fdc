// Node's side of `seed` and `clock`. harness/run/determinism.py describes the cells.
"use strict";
const fs = require("fs");

const [SEED, DRAWN, MODE, NOW, IS_CLOCK_USED, OWNER] = [0, 1, 2, 3, 4, 5];
const SKIPS_SLEEPS = 1;
const PATIENCE = 1000; // After so many readings or sleeps, the program is waiting in a loop.
const state = fs.openSync(process.env.EML_HARNESS_STATE, "r+");
const cell = new BigInt64Array(1);
const get = (index) => (fs.readSync(state, cell, 0, 8, 8 * index), Number(cell[0]));
const set = (index, value) => ((cell[0] = BigInt(value)), fs.writeSync(state, cell, 0, 8, 8 * index));

function isAlive(pid) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function useStream(seed) {
  Math.random = function random() {
    const drawn = get(DRAWN) + 1;
    set(DRAWN, drawn);
    let mixed = BigInt.asUintN(64, seed + BigInt(drawn) * 0x9e3779b97f4a7c15n);
    mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 30n)) * 0xbf58476d1ce4e5b9n);
    mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 27n)) * 0x94d049bb133111ebn);
    return Number((mixed ^ (mixed >> 31n)) >> 11n) / 2 ** 53;
  };
}

let readings = 0;
function read() {
  const now = get(NOW);
  set(IS_CLOCK_USED, 1);
  set(NOW, now + (++readings <= PATIENCE ? 1 : 1000));
  return now;
}

function passTo(due) {
  set(IS_CLOCK_USED, 1);
  if (due > get(NOW)) set(NOW, due), (readings = 0);
}

function useClock() {
  const start = get(NOW);
  const now = (Date.now = () => Math.floor(read() / 1000));
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, args, target) => Reflect.construct(real, args.length ? args : [now()], target),
    apply: (real) => new real(now()).toString(),
  });
  const { get: formatter } = Object.getOwnPropertyDescriptor(Intl.DateTimeFormat.prototype, "format");
  Object.defineProperty(Intl.DateTimeFormat.prototype, "format", {
    get() {
      return (date = now()) => formatter.call(this)(date);
    },
  });
  performance.now = () => (read() - start) / 1000;
  process.uptime = () => (read() - start) / 1e6;
  process.hrtime = ([seconds, nanoseconds] = [0, 0]) => {
    const passed = (read() - start - seconds * 1e6) * 1000 - nanoseconds;
    return [Math.floor(passed / 1e9), passed % 1e9];
  };
  process.hrtime.bigint = () => BigInt(read() - start) * 1000n;
}

// Returns a function that says whether the program is waiting for a line. A timer is then a limit
// on the answer's time, or goes on in the background, and must take its real time.
function watchInput() {
  let stdin, lines, askedAt;
  const { get: open } = Object.getOwnPropertyDescriptor(process, "stdin");
  Object.defineProperty(process, "stdin", { get: () => (stdin = open()) });
  const readline = Object.getPrototypeOf(require("readline").Interface.prototype);
  const { prompt } = readline;
  readline.prompt = function (...args) {
    askedAt = stdin?.bytesRead;
    return prompt.apply(this, args);
  };
  for (const module of [require("readline"), require("readline/promises")]) {
    const { createInterface } = module;
    module.createInterface = (...args) => (lines = createInterface(...args));
  }
  return (isAwaited) =>
    stdin?.readableFlowing &&
    !stdin.readableEnded &&
    (askedAt === stdin.bytesRead || !(isAwaited || lines?.listenerCount("line") === 0));
}

// Each timer is a real one, which goes off early when nothing else could happen before it.
function useTimers() {
  const { setTimeout, setInterval, clearTimeout, setImmediate } = globalThis;
  const pending = new Map();
  const isAsking = watchInput();
  const earliest = () => [...pending.values()].reduce((a, b) => (b.due < a.due ? b : a));
  let sleeps = 0;
  let isLooking = false;
  let workers = 0;
  process.on("worker", (worker) => (workers++, worker.once("exit", () => workers--)));

  function canSkip() {
    const others = process.getActiveResourcesInfo().filter((each) => !/^(TTY|Pipe)Wrap/.test(each));
    const ours = [...pending.keys()].filter((timer) => timer.hasRef());
    // No public interface tells a socket of a file's path from the pipes of standard input and output.
    const isSocket = (each) => each.constructor.name === "Socket" && !(each.fd <= 2);
    const isAlone = others.length === ours.length && !process._getActiveHandles?.().some(isSocket);
    return isAlone && !workers && get(MODE) === SKIPS_SLEEPS && get(OWNER) === process.pid;
  }

  function look() {
    if (isLooking) return;
    isLooking = true;
    const later = ++sleeps <= PATIENCE ? setImmediate : setTimeout;
    later(() => setImmediate(() => {
      isLooking = false;
      const isNeeded = [...pending.keys()].some((timer) => timer.hasRef());
      if (isNeeded && canSkip() && !isAsking(earliest().isAwaited)) earliest().fire();
    }));
  }

  const scheduler = (real, repeats) => (callback, delay, ...args) => {
    if (typeof callback !== "function") return real(callback);
    const span = Math.round(1000 * (delay >= 1 && delay < 2 ** 31 ? delay : 1));
    // The `resolve` of a promise is the one built-in function without a name.
    const isAwaited = !repeats && !callback.name && String(callback).includes("[native code]");
    const entry = { due: get(NOW) + span, isAwaited, fire };
    let timer = real(ring, delay);
    const handle = timer;
    const restart = () => {
      const isNeeded = handle.hasRef();
      clearTimeout(timer);
      timer = real(ring, delay).unref();
      if (isNeeded) timer.ref();
      pending.set(handle, entry);
      entry.due = get(NOW) + span;
      return handle;
    };
    function ring() {
      if (!pending.has(handle)) return;
      const first = earliest(); // After a skip, real timers may go off in another order.
      if (first !== entry) setImmediate(ring);
      first.fire();
    }
    function fire() {
      passTo(entry.due);
      repeats ? restart() : handle.close();
      look();
      callback.apply(handle, args);
    }
    for (const name of ["ref", "unref"]) {
      const original = handle[name];
      handle[name] = () => (original.call(timer), original.call(handle));
    }
    handle.refresh = restart;
    handle.close = () => (pending.delete(handle), clearTimeout(timer), handle);
    pending.set(handle, entry);
    look();
    return handle;
  };

  globalThis.setTimeout = scheduler(setTimeout, false);
  globalThis.setInterval = scheduler(setInterval, true);
  globalThis.clearTimeout = globalThis.clearInterval = (timer) => {
    const ours = pending.has(timer) ? timer : [...pending.keys()].find((each) => +each === +timer);
    ours ? ours.close() : clearTimeout(timer);
  };
  const promises = require("timers/promises");
  const abortable = promises.setTimeout;
  promises.setTimeout = globalThis.setTimeout[require("util").promisify.custom] = (delay, value, options) =>
    options
      ? abortable(delay, value, options)
      : new Promise((resolve) => globalThis.setTimeout(resolve, delay, value));

  const { wait } = Atomics;
  Atomics.wait = (cells, index, value, delay) => {
    const due = get(NOW) + Math.round(1000 * delay);
    const outcome = wait(cells, index, value, delay < Infinity && canSkip() ? 0 : delay);
    if (outcome === "timed-out" && delay > 0) passTo(due);
    return outcome;
  };
}

if (!isAlive(get(OWNER))) set(OWNER, process.pid);
if (process.env.EML_HARNESS_PRELOAD) process.env.LD_PRELOAD = process.env.EML_HARNESS_PRELOAD;
if (get(SEED) >= 0) useStream(BigInt(get(SEED)));
if (get(MODE)) useClock();
// Before version 17.3, Node does not say what else it is waiting for, so its timers stay real.
if (get(MODE) && require("worker_threads").isMainThread && process.getActiveResourcesInfo) useTimers();
