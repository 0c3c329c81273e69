/** Work that VS Code would repeat for each of several keys that are already on their way. */

declare const navigator: { scheduling: { isInputPending(): boolean } };

const waiting = new Set<() => void>();

/** Run `work` when the running code has returned, or if input is waiting, after that. */
function soon(work: () => void): true {
  if (navigator.scheduling.isInputPending()) setTimeout(work);
  else queueMicrotask(work);
  return true;
}

function catchUp(): void {
  for (const work of waiting) {
    waiting.delete(work);
    work();
  }
}

/** A listener that does `work` once for a run of characters, and before any other input is handled. */
function afterTyping(work: () => void): () => void {
  return () => {
    if (!waiting.size) setTimeout(catchUp);
    waiting.add(work);
  };
}

export function catchUpBeforeOtherInput(): void {
  const pressed = ({ key, ctrlKey, altKey, metaKey }: KeyboardEvent) => {
    if (ctrlKey || altKey || metaKey || (key.length > 1 && key !== "Shift")) catchUp();
  };
  window.addEventListener("keydown", pressed, true);
  window.addEventListener("pointerdown", catchUp, true);
}

export const batchingHooks = { soon, afterTyping };
