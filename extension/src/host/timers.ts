import * as vscode from "vscode";

/** Extensions debounce by up to this long: the Markdown preview, for one, redraws 300 ms after an edit. */
const LONGEST_MS = 400;

/**
 * Reports extensions' short timers. Unlike the page's they are not run early: one may be the time limit of
 * work that cannot be seen from here.
 */
export function followShortTimers(
  begin: (timer: unknown) => void,
  end: (timer: unknown) => void,
): vscode.Disposable {
  const native = { setTimeout, clearTimeout };
  const followed = (callback: (...rest: unknown[]) => void, delay = 0, ...rest: unknown[]) => {
    if (delay > LONGEST_MS) return native.setTimeout(callback, delay, ...rest);
    const timer = native.setTimeout(() => {
      end(timer);
      callback.apply(timer, rest);
    }, delay);
    begin(timer);
    return timer;
  };
  Object.assign(globalThis, {
    // With the properties that `util.promisify` looks for.
    setTimeout: Object.setPrototypeOf(followed, native.setTimeout) as unknown,
    clearTimeout: (timer?: NodeJS.Timeout) => {
      end(timer);
      native.clearTimeout(timer);
    },
  });
  return new vscode.Disposable(() => void Object.assign(globalThis, native));
}
