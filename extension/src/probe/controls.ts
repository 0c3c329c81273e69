/** What counts as a control, and what to call it. */
import { shortened } from "../dispatch";
import { parentOf } from "./frames";
import type { Realm } from "./native";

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
  ...Object.fromEntries(
    ["button", "submit", "reset", "image", "file", "color"].map((type) => [type, "button"]),
  ),
};

export function controlAround(element: Element | null): Element | null {
  while (element && !element.matches(CONTROLS)) element = parentOf(element);
  return element;
}

/** Anchors with no address, which are links because a script listens to them. */
const scriptedLinks = new WeakSet<Element>();

export function watchLinks(realm: Realm): void {
  const listen = realm.EventTarget.prototype.addEventListener;
  realm.HTMLAnchorElement.prototype.addEventListener = function (
    this: Element,
    ...rest: Parameters<typeof listen>
  ) {
    if (["click", "mousedown", "mouseup"].includes(rest[0])) scriptedLinks.add(this);
    listen.apply(this, rest);
  };
}

export function isControl(element: Element): boolean {
  return element.matches(CONTROLS) || scriptedLinks.has(element);
}

/** Whether a click on `target` is for `control`. A scripted link shares its clicks with the row that it is in. */
export function receives(control: Element, target: Element | null): boolean {
  return control.matches(CONTROLS) ? controlAround(target) === control : control.contains(target);
}

/** The text inside an element, in which a label stands for whatever it labels. */
function contentOf(node: Node): string {
  if (node.nodeType !== Node.ELEMENT_NODE)
    return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
  const element = node as Element;
  if (!element.checkVisibility() || element.ariaHidden === "true") return "";
  const label = element.getAttribute("aria-label") ?? element.getAttribute("alt");
  if (label) return ` ${label} `;
  const text = Array.from(element.childNodes, contentOf).join("");
  return ["div", "p", "li", "br", "td"].includes(element.localName) ? ` ${text} ` : text;
}

export function roleOf(element: Element): string {
  const declared = element.getAttribute("role");
  if (declared && declared !== "presentation") return shortened(declared, 40);
  if (element.matches(SURFACES) || (element as HTMLElement).isContentEditable) return "textbox";
  if (element.localName === "input") return INPUT_ROLES[(element as HTMLInputElement).type] ?? "textbox";
  return NATIVE_ROLES[element.localName] ?? (element.matches(CONTROLS) ? "button" : "generic");
}

export function nameOf(element: Element): string {
  const input =
    element.matches(SURFACES) && element.closest(".monaco-editor, .xterm")?.querySelector(HIDDEN_INPUTS);
  if (input) return nameOf(input);
  const labelledBy = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
  const sources = [
    () => labelledBy.map((id) => element.ownerDocument.getElementById(id)?.textContent).join(" "),
    () => element.getAttribute("aria-label"),
    () => (element as HTMLInputElement).labels?.[0]?.textContent,
    () => isControl(element) && !element.matches("select, textarea") && contentOf(element),
    () => element.getAttribute("title") ?? element.getAttribute("placeholder"),
    () => element.matches("[type=submit], [type=button]") && element.getAttribute("value"),
  ];
  for (const source of sources) {
    // Icons are characters of a private font.
    const name = (source() || "").replace(/[\s\p{Co}]+/gu, " ").trim();
    if (name) return shortened(name, 200);
  }
  return "";
}
