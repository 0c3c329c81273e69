/** The browser's own timers, taken before the clock replaces them, for the probe's own waiting. */
const nativeSetTimeout = window.setTimeout.bind(window);
const nativeRequestFrame = window.requestAnimationFrame.bind(window);

export type Realm = Window & typeof globalThis;

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => nativeSetTimeout(resolve, ms));
}

/** Let every task that is already queued run, without a timer's minimum delay. */
export function nextTask(): Promise<void> {
  return scheduler.postTask(() => undefined);
}

/** After the running code and its promises, ahead of the tasks that are queued. */
export function firstTask(): Promise<void> {
  return scheduler.postTask(() => undefined, { priority: "user-blocking" });
}

export function nextFrame(): Promise<void> {
  return new Promise((resolve) => nativeRequestFrame(resolve)).then(nextTask);
}

declare const scheduler: { postTask(task: () => void, options?: { priority: string }): Promise<void> };

/** Lets a waiter sleep until something happens. */
export class Signal {
  private wake?: () => void;

  fire(): void {
    this.wake?.();
  }

  wait(ms: number): Promise<void> {
    return Promise.race([new Promise<void>((resolve) => (this.wake = resolve)), sleep(ms)]);
  }
}
