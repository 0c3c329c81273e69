/** Keys reach the IDE only from one unseen text box, where dead keys and input methods can compose. */
import { meaningOf, modifiersOf } from "./layout.js";

export function followKeyboard(box, hands, clipboard) {
  box.addEventListener("keydown", (event) => {
    const meaning = meaningOf(event);
    if (!meaning || clipboard.takes(meaning, event)) return;
    event.preventDefault();
    hands.tap(meaning);
  });
  box.addEventListener("keyup", (event) => {
    if (event.key === "Alt") event.preventDefault(); // It would open the browser's menu.
    hands.keepOnly(modifiersOf(event));
  });
  box.addEventListener("blur", () => hands.hold([]));

  // Browsers disagree on whether `input` or `compositionend` comes last. The first to find the text takes it.
  const takeText = () => {
    box.classList.remove("composing");
    hands.type(box.value);
    box.value = "";
  };
  box.addEventListener("compositionstart", () => box.classList.add("composing"));
  box.addEventListener("compositionend", takeText);
  box.addEventListener("input", (event) => event.isComposing || takeText());
  // Undo would bring back earlier text, and the rest would let text in that the person has not approved.
  box.addEventListener("beforeinput", (event) => {
    if (/^(history|insertFrom(Paste|Drop|Yank))/.test(event.inputType)) event.preventDefault();
  });
}

/** Full screen hands over the shortcuts that a browser otherwise keeps. Rejects in one that will not. */
export async function toggleFullScreen() {
  if (document.fullscreenElement) return document.exitFullscreen();
  await document.documentElement.requestFullscreen();
  await navigator.keyboard.lock();
}
