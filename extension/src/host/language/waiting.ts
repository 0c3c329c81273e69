// Not the global ones, which a step would wait for.
import { clearTimeout, setTimeout } from "node:timers";
import type * as vscode from "vscode";

/** Whether `condition` comes to hold within `ms`. It is tried now and at each `event`. */
export function until(event: vscode.Event<unknown>, condition: () => boolean, ms: number): Promise<boolean> {
  if (condition()) return Promise.resolve(true);
  return new Promise((resolve) => {
    const end = (held: boolean) => {
      clearTimeout(timer);
      listener.dispose();
      resolve(held);
    };
    const timer = setTimeout(() => end(false), ms);
    const listener = event(() => condition() && end(true));
  });
}
