/** Reading the workbench, and tagging the frame that shows what was read. */
import { MAX_TEXT, shortened } from "../dispatch";
import type { Focus, Look, Page, TypingPlace } from "../protocol";
import { nameOf, roleOf } from "./controls";
import { isFrame } from "./frames";
import { findControls } from "./marks";

/** Many input boxes are small editors too, but their text is no file's. */
const DOCUMENT_INPUT = `.monaco-editor:is([data-uri^=vscode-remote], [data-uri^=vscode-userdata],
  [data-uri^=untitled], [data-uri^=vscode-notebook-cell])
  > .overflow-guard > [role=textbox]`;

export const beacon = document.createElement("pixelide-beacon");

export function focused(): Element {
  let element = document.activeElement ?? document.body;
  for (;;) {
    const inner = (isFrame(element) ? element.contentDocument : element.shadowRoot)?.activeElement;
    if (!inner) return element;
    element = inner;
  }
}

function focus(element = focused()): Focus {
  const role = roleOf(element);
  let area: Focus["area"] = ["textbox", "searchbox", "combobox"].includes(role) ? "input" : "other";
  if (element.closest(".xterm")) area = "terminal";
  else if (element.matches(DOCUMENT_INPUT)) area = "editor";
  return { area, role, name: nameOf(element) };
}

export function typingPlace(): TypingPlace {
  const element = focused();
  return { ...focus(element), takes_text: isFrame(element) ? null : takesText(element) };
}

function takesText(element: Element): boolean {
  // A read-only editor says so in no other way.
  if (element.matches(".monaco-editor [aria-roledescription][role=textbox]"))
    return element.getAttribute("aria-autocomplete") !== "none";
  return element.matches(":read-write");
}

/** The rows on screen of the terminal that has the focus, or else of the first one shown. */
function terminalText(): string {
  const shown = [...document.querySelectorAll(".xterm-rows")].filter((rows) => rows.checkVisibility());
  const rows = shown.find((candidate) => candidate.classList.contains("xterm-focus")) ?? shown[0];
  const lines = Array.from(rows?.children ?? [], (row) =>
    row.textContent.replaceAll("\u00a0", " ").trimEnd(),
  );
  return shortened(lines.join("\n").trimEnd(), MAX_TEXT);
}

export async function look(call: Look): Promise<Page> {
  // Two device pixels a side, so that rounding at any zoom leaves the corner covered.
  const side = `${2 / devicePixelRatio}px`;
  beacon.style.cssText = `position: fixed; left: 0; top: 0; width: ${side}; height: ${side}; z-index: 2147483647;
    pointer-events: none; will-change: transform; background: rgb(${call.beacon} ${call.beacon} ${call.beacon})`;
  if (!beacon.isConnected) document.documentElement.append(beacon);
  beacon.getBoundingClientRect(); // With the layout known, the coming frame finds what the pointer is now over.
  return { elements: call.elements ? await findControls() : [], focus: focus(), terminal: terminalText() };
}

export function dom(): string {
  const hosts = [...document.querySelectorAll(".shadow-root-host")];
  const shadowRoots = hosts.flatMap(({ shadowRoot }) => shadowRoot ?? []);
  return document.body.getHTML({ shadowRoots }).toWellFormed();
}
