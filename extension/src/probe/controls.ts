/** What counts as a control, and what to call it. */
import { shortened } from "../dispatch";
import { parentOf } from "./frames";

const ROLES = `button link tab menuitem menuitemcheckbox menuitemradio treeitem option checkbox radio switch
  textbox searchbox combobox slider spinbutton`.split(/\s+/);

/** Editors and terminals take input in a hidden element; the surface around it is what one clicks. */
const SURFACES = ".monaco-editor .editor-scrollable, .xterm-screen";
const HIDDEN_INPUTS = ".native-edit-context, textarea.inputarea, .xterm-helper-textarea";

export const CONTROLS = [
  ...ROLES.map((role) => `[role=${role}]`),
  "a[href], button, input, select, textarea, summary, [contenteditable=true], [onclick]",
  ".monaco-list-row, .monaco-breadcrumb-item, .monaco-button",
  SURFACES,
].join();

const NATIVE_ROLES: Record<string, string> = { a: "link", select: "combobox", textarea: "textbox" };
const INPUT_ROLES: Record<string, string> = {
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  ...Object.fromEntries(["button", "submit", "reset", "image", "file", "color"].map((type) => [type, "button"])),
};

export function controlAround(element: Element | null): Element | null {
  while (element && !element.matches(CONTROLS)) element = parentOf(element);
  return element;
}

export function roleOf(element: Element): string {
  const declared = element.getAttribute("role");
  if (declared && declared !== "presentation") return shortened(declared, 40);
  if (element.matches(SURFACES) || (element as HTMLElement).isContentEditable) return "textbox";
  if (element.localName === "input") return INPUT_ROLES[(element as HTMLInputElement).type] ?? "textbox";
  return NATIVE_ROLES[element.localName] ?? (element.matches(CONTROLS) ? "button" : "generic");
}

export function nameOf(element: Element): string {
  const input = element.matches(SURFACES) && element.closest(".monaco-editor, .xterm")?.querySelector(HIDDEN_INPUTS);
  if (input) return nameOf(input);
  const labelledBy = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
  const sources = [
    () => labelledBy.map((id) => element.ownerDocument.getElementById(id)?.textContent).join(" "),
    () => element.getAttribute("aria-label"),
    () => (element as HTMLInputElement).labels?.[0]?.textContent,
    () => element.matches(CONTROLS) && (element as HTMLElement).innerText,
    () => element.getAttribute("title") ?? element.getAttribute("placeholder"),
    () => element.querySelector("[aria-label]")?.getAttribute("aria-label"),
    () => element.querySelector("img")?.alt,
    () => element.matches("[type=submit], [type=button]") && element.getAttribute("value"),
  ];
  for (const source of sources) {
    // Icons are characters of a private font.
    const name = (source() || "").replace(/[\s\p{Co}]+/gu, " ").trim();
    if (name) return shortened(name, 200);
  }
  return "";
}
