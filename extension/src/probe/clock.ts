/**
 * The page's timers, made able to run early. VS Code debounces most of what it draws by 20 to 1,000 ms;
 * running those timers in order, as soon as nothing else is under way, gives the screen that waiting would.
 */
import type { Realm } from "./native";

/** Timers due within this long belong to the present step. */
const HORIZON_MS = 1700;
/** A step skips no more time than this, so timers that re-arm for ever come to an end. */
const BUDGET_MS = 6000;
/** Timers this short are waited for even when the budget is spent. */
const SHORT_MS = 50;
const FRAME_MS = 16;

interface Timer {
  realm: Realm;
  delay: number;
  due: number;
  /** When it is due, counting the time skipped so far. */
  order: number;
  runNow: () => void;
}

const timers = new Set<Timer>();
let skipped = 0;
let budget = BUDGET_MS;

export function instrumentClock(realm: Realm): void {
  const { setTimeout, clearTimeout, requestAnimationFrame, cancelAnimationFrame } = realm;
  const { requestIdleCallback, cancelIdleCallback } = realm;

  const timeouts = family(realm, clearTimeout);
  realm.setTimeout = ((handler: TimerHandler, delay?: number, ...rest: unknown[]) => {
    if (typeof handler !== "function") return setTimeout(handler, delay);
    const call = () => void Reflect.apply(handler, realm, rest);
    return timeouts.add(
      Number(delay) || 0,
      (run) => setTimeout(run, delay),
      call,
      () => undefined,
    );
  }) as Realm["setTimeout"];
  Object.assign(realm, { clearTimeout: timeouts.cancel, clearInterval: timeouts.cancel });

  const frames = family(realm, cancelAnimationFrame);
  realm.requestAnimationFrame = (callback) =>
    frames.add(FRAME_MS, requestAnimationFrame, callback, () => realm.performance.now());
  realm.cancelAnimationFrame = frames.cancel;

  const idle = family(realm, cancelIdleCallback);
  realm.requestIdleCallback = (callback, options) =>
    idle.add(FRAME_MS, (run) => requestIdleCallback(run, options), callback, idleDeadline);
  realm.cancelIdleCallback = idle.cancel;
}

/** One kind of timer, with its own ids. */
function family(realm: Realm, cancelNative: (id: number) => void) {
  const byId = new Map<number, Timer>();
  const cancel = (id?: number) => {
    if (id === undefined) return;
    const timer = byId.get(id);
    if (timer) timers.delete(timer);
    byId.delete(id);
    cancelNative(id);
  };
  function add<Argument>(
    delay: number,
    schedule: (run: (argument: Argument) => void) => number,
    callback: (argument: Argument) => void,
    earlyArgument: () => Argument,
  ): number {
    const run = (argument: Argument) => {
      cancel(id);
      callback(argument);
    };
    const id = schedule(run);
    const due = performance.now() + delay;
    const timer = { realm, delay, due, order: due + skipped, runNow: () => run(earlyArgument()) };
    byId.set(id, timer);
    timers.add(timer);
    return id;
  }
  return { add, cancel };
}

function idleDeadline(): IdleDeadline {
  const end = performance.now() + FRAME_MS;
  return { didTimeout: false, timeRemaining: () => Math.max(0, end - performance.now()) };
}

export function renewBudget(): void {
  budget = BUDGET_MS;
}

/** Run the next timer of this step early, if there is one and the budget allows. */
export function skipAhead(): "ran" | "wait" | "none" {
  const now = performance.now();
  let next: Timer | undefined;
  for (const timer of timers) {
    const belongs = budget > 0 ? timer.due < now + HORIZON_MS : timer.delay <= SHORT_MS;
    if (timer.realm.closed) timers.delete(timer);
    else if (belongs && (!next || timer.order < next.order)) next = timer;
  }
  if (!next) return "none";
  if (budget <= 0) return "wait";
  const jump = Math.max(0, next.order - now - skipped);
  skipped += jump;
  budget -= jump;
  try {
    next.runNow();
  } catch (error) {
    next.realm.reportError(error);
  }
  return "ran";
}

/** The browser drops a document's timers when it leaves, and so must we. */
export function forgetTimers(realm: Realm): void {
  for (const timer of timers) if (timer.realm === realm) timers.delete(timer);
}
