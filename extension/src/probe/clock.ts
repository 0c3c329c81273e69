/**
 * The page's timers, made able to run early. VS Code debounces most of what it draws by 20 to 1,000 ms;
 * running those timers in order, as soon as nothing else is under way, gives the screen that waiting would.
 */
import { firstTask, type Realm } from "./native";
import { work } from "./work";

/** Timers due within this long belong to the present step. */
const HORIZON_MS = 1700;
/** A step skips no more time than this for a chain of timers, so one that re-arms for ever comes to an end. */
const BUDGET_MS = 6000;
/** Nor than this in all, since a chain that passes through a call cannot be followed. */
const TOTAL_BUDGET_MS = 60_000;
/** Timers this short are waited for even when the budget is spent. */
const SHORT_MS = 50;
/** Timers from this long show progress bars and badges, if the work that they watch is still under way. */
const PATIENT_MS = 300;
const FRAME_MS = 16;

interface Timer {
  realm: Realm;
  delay: number;
  due: number;
  /** When it is due, counting the time skipped so far. */
  order: number;
  /** The delays of the timers that ran early and led to this one. */
  chain: number;
  runNow: () => void;
}

const timers = new Set<Timer>();
let skipped = 0;
let skippedBeforeStep = 0;
/** The chain of the timer that is running early. */
let chain = 0;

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
    const timer = { realm, delay, due, order: due + skipped, chain, runNow: () => run(earlyArgument()) };
    byId.set(id, timer);
    timers.add(timer);
    // Events come with a frame too, as when a new element lies under the pointer, and may only start a timer.
    if (realm.event && delay < HORIZON_MS) work.touch();
    return id;
  }
  return { add, cancel };
}

function idleDeadline(): IdleDeadline {
  const end = performance.now() + FRAME_MS;
  return { didTimeout: false, timeRemaining: () => Math.max(0, end - performance.now()) };
}

export function renewBudget(): void {
  skippedBeforeStep = skipped;
  for (const timer of timers) timer.chain = 0;
}

function isSpent(timer: Timer): boolean {
  return timer.chain >= BUDGET_MS || skipped - skippedBeforeStep >= TOTAL_BUDGET_MS;
}

/** Run the next timer of this step early, if there is one and the budget allows. */
export function skipAhead({ besideWork }: { besideWork: boolean }): "ran" | "wait" | "none" {
  const now = performance.now();
  let next: Timer | undefined;
  let outcome: "wait" | "none" = "none";
  for (const timer of timers) {
    if (timer.due >= now + HORIZON_MS) continue;
    if (timer.realm.closed) timers.delete(timer);
    else if (isSpent(timer)) outcome = timer.delay <= SHORT_MS ? "wait" : outcome;
    else if (!next || timer.order < next.order) next = timer;
  }
  if (!next) return outcome;
  if (besideWork && next.delay >= PATIENT_MS) return "wait";
  const jump = Math.max(0, next.order - now - skipped);
  skipped += jump;
  chain = next.chain + next.delay;
  // Not at once, since a loop may await its timer.
  void firstTask().then(() => (chain = 0));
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
