/** What a key press means, whatever the person's layout and system. The IDE has Linux and a US layout. */

export const IS_MAC = /Mac|iPhone|iPad/.test(navigator.platform);

const NAMED =
  /^(Enter|Tab|Backspace|Escape|Delete|Insert|Home|End|Page(Up|Down)|Arrow.+|ContextMenu|F([1-9]|1[0-2]))$/;
/** Each key's character, and its character with Shift. */
const US = {
  Backquote: "`~",
  Minus: "-_",
  Equal: "=+",
  BracketLeft: "[{",
  BracketRight: "]}",
  Backslash: "\\|",
  Semicolon: ";:",
  Quote: "'\"",
  Comma: ",<",
  Period: ".>",
  Slash: "/?",
  Space: "  ",
  ...Object.fromEntries([...")!@#$%^&*("].map((sign, digit) => [`Digit${digit}`, `${digit}${sign}`])),
  ...Object.fromEntries([..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((a) => [`Key${a}`, a.toLowerCase() + a])),
};
/** With Cmd, a Mac's arrows go to the ends of the line and of the file. */
const MAC_ENDS = { ArrowLeft: "Home", ArrowRight: "End", ArrowUp: "Home", ArrowDown: "End" };
const MAC_BY_WORD = ["ArrowLeft", "ArrowRight", "Backspace", "Delete"];

const names = (held) => ["ctrl", "shift", "alt"].filter((name) => held[name]);

function heldIn(event, mac) {
  return { ctrl: event.ctrlKey || (mac && event.metaKey), shift: event.shiftKey, alt: event.altKey };
}

export function modifiersOf(event, mac = IS_MAC) {
  return names(heldIn(event, mac));
}

/** `{modifiers, key}`, or null for a press that is not for the IDE, or whose text will come by composition. */
export function meaningOf(event, mac = IS_MAC) {
  const { key } = event;
  if (event.isComposing || event.keyCode === 229 || (event.metaKey && !mac)) return null;
  const held = heldIn(event, mac);
  // Alt+Tab is on its way to the person's other windows.
  if (NAMED.test(key)) return key === "Tab" && (held.alt || event.metaKey) ? null : named(event, held, mac);
  if (key !== "Dead" && [...key].length !== 1) return null;
  if (!(held.ctrl || held.alt) || picksCharacter(event, held, mac)) {
    return key === "Dead" ? null : { modifiers: [], key };
  }
  return chord(event, held);
}

/** AltGr, Ctrl+Alt as Windows stands in for it, and a Mac's Option choose a character and are no shortcut. */
function picksCharacter(event, held, mac) {
  if (mac) return held.alt && !held.ctrl;
  if (event.getModifierState("AltGraph")) return true;
  return held.ctrl && held.alt && !/^[a-z\d]$/i.test(event.key) && !US[event.code]?.includes(event.key);
}

function named({ key, metaKey }, held, mac) {
  if (mac && metaKey && !held.alt && key in MAC_ENDS) {
    return { modifiers: names({ ...held, ctrl: /Up|Down/.test(key) }), key: MAC_ENDS[key] };
  }
  const byWord = mac && held.alt && !held.ctrl && MAC_BY_WORD.includes(key);
  return { modifiers: names(byWord ? { ...held, ctrl: true, alt: false } : held), key };
}

function chord({ key, code }, held) {
  if (/^[a-z]$/i.test(key)) return { modifiers: names(held), key: key.toLowerCase() };
  // A sign that sits elsewhere than in the US layout: Shift only served to reach it.
  const moved = /^[!-~]$/.test(key) && !US[code]?.includes(key);
  if (moved) return { modifiers: names({ ...held, shift: false }), key };
  // Other scripts name their shortcuts by the key's place.
  return code in US ? { modifiers: names(held), key: US[code][0] } : null;
}
