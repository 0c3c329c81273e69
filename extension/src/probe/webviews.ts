/** What happens in a webview without a call or a timer that the probe would see. */
import { nextFrame, type Realm } from "./native";
import { focused } from "./page";
import { work } from "./work";

/** A webview looks for the focus every 250 ms, and Simple Browser every 50 ms. */
const LONGEST_POLL_MS = 250;

const polls = new WeakMap<Realm, { callbacks: Map<number, () => void>; focus?: Element }>();
const touch = () => work.touch();

export function instrumentPolls(realm: Realm): void {
  const { setInterval, clearInterval } = realm;
  const callbacks = new Map<number, () => void>();
  polls.set(realm, { callbacks });
  Object.assign(realm, {
    setInterval(handler: TimerHandler, delay = 0, ...rest: unknown[]) {
      const id = setInterval(handler, delay, ...rest);
      if (typeof handler === "function" && delay <= LONGEST_POLL_MS)
        callbacks.set(id, () => void Reflect.apply(handler, realm, rest));
      return id;
    },
    clearInterval(id: number) {
      callbacks.delete(id);
      clearInterval(id);
    },
  });
}

/** Have it look for the focus now, if that has moved. */
export function catchUpWithWebview(realm: Realm): void {
  const state = polls.get(realm);
  if (!state) return;
  // Each time, since `document.open` removes them.
  for (const type of ["message", "scroll"])
    realm.addEventListener(type, touch, { capture: true, passive: true });
  const focus = focused();
  if (state.focus === focus || !state.callbacks.size) return;
  state.focus = focus;
  for (const callback of [...state.callbacks.values()]) {
    try {
      callback();
    } catch (error) {
      realm.reportError(error);
    }
  }
  work.touch();
}

/** Whether the pointer is over a webview, and if so only once that has scrolled. */
export async function awaitWebviewScroll(): Promise<boolean> {
  if (![...document.getElementsByTagName("iframe")].some((frame) => frame.matches(":hover"))) return false;
  // The compositor scrolls in one frame, and the page learns of it in the next.
  await nextFrame();
  await nextFrame();
  return true;
}
