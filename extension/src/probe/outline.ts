/** The DOM as an indented outline. Elements that only lay others out are left out. */
import { shortened } from "../dispatch";
import type { OutlineDom } from "../protocol";
import { isFrame, sameOriginRealms } from "./frames";

const MAX_CHARACTERS = 12_000;
const MAX_LABEL = 200;
const MAX_CLASSES = 2;
const STATES = ["selected", "checked", "expanded", "pressed", "disabled"];
const TELLING = `a[href], button, input, select, textarea, img, iframe, h1, h2, h3, h4, h5, h6, tr, .part,
  li:not(.action-item),
  .monaco-editor, .xterm-rows, [aria-label]:not([aria-label=""]), [role]:not([role=presentation], [role=none])`;
/** Wrappers whose label is said again inside them. */
const REPEATING = ".statusbar-item, .monaco-icon-label, #active-frame";
/** A line of code or of a terminal, whose spaces matter. */
const TEXT_ROWS = ".view-line, .xterm-rows > div";
/** Line numbers, and text that is there for screen readers or for measuring. */
const NOISE =
  ".margin-view-overlays, .monaco-aria-container, .xterm-helpers, .native-edit-context, .ime-text-area";

/** Icons are characters of a private font. */
const tidy = (text: string) => text.replace(/[\s\p{Co}]+/gu, " ").trim();

function heading(element: Element): string {
  const classes = [...element.classList].slice(0, MAX_CLASSES).map((name) => `.${name}`);
  const role = element.getAttribute("role");
  const label = tidy(element.ariaLabel ?? element.getAttribute("alt") ?? element.getAttribute("title") ?? "");
  const { value, checked } = element.matches("input, select, textarea") ? (element as HTMLInputElement) : {};
  return [
    (element.localName === "div" && classes.length ? "" : element.localName) + classes.join(""),
    role && !["none", "presentation"].includes(role) && `role=${role}`,
    label && JSON.stringify(shortened(label, MAX_LABEL)),
    value && `value=${JSON.stringify(shortened(value, MAX_LABEL))}`,
    checked && "checked",
    ...STATES.filter((state) => element.getAttribute(`aria-${state}`) === "true"),
    element === element.ownerDocument.activeElement && "focused",
  ]
    .filter(Boolean)
    .join(" ");
}

function isShown(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  return getComputedStyle(element).display === "contents";
}

function contents(element: Element): string[] {
  if (isFrame(element)) {
    const body = element.contentDocument?.body;
    return body ? contents(body) : ["[a page of another origin]"];
  }
  const children = [...(element.shadowRoot ?? element).childNodes];
  if (element.matches(".view-lines")) {
    // The editor reuses its rows, in any order.
    const top = (row: Node) => (row as HTMLElement).offsetTop;
    children.sort((a, b) => top(a) - top(b));
  }
  const lines = children.flatMap((child) => outline(child));
  if (element.matches(".xterm-rows")) while (lines.at(-1) === "|") lines.pop();
  // Spans that colour or highlight parts of one text.
  const isOneText = !element.querySelector(`:not(span, b, i, em, strong, code), ${TELLING}`);
  const text = isOneText && lines.length > 1 && tidy((element as Partial<HTMLElement>).innerText ?? "");
  return text ? [text] : lines;
}

function outline(node: Node, wanted = false): string[] {
  if (node.nodeType === Node.TEXT_NODE) return [tidy(node.nodeValue ?? "")].filter(Boolean);
  const element = node as Element;
  if (node.nodeType !== Node.ELEMENT_NODE || !isShown(element)) return [];
  if (element.matches(TEXT_ROWS)) return [`|${element.textContent.replaceAll("\u00a0", " ").trimEnd()}`];
  if (!wanted && element.matches(NOISE)) return [];
  const inner = contents(element);
  if (!wanted && (!element.matches(TELLING) || element.matches(REPEATING))) return inner;
  const head = heading(element);
  const [only] = inner;
  if (only === undefined)
    return wanted || head.includes('"') || !element.matches("div, ul, li") ? [head] : [];
  if (inner.length === 1 && head.includes(`"${only}`)) return [head];
  return [head, ...inner.map((line) => ` ${line}`)];
}

function matching(selector: string): Element[] {
  const shadows = [...document.querySelectorAll(".shadow-root-host")].flatMap(
    (host) => host.shadowRoot ?? [],
  );
  const roots = [...sameOriginRealms().map((realm) => realm.document), ...shadows];
  let found;
  try {
    found = roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  } catch {
    throw new Error(`${JSON.stringify(selector)} is not a valid CSS selector.`);
  }
  const shown = new Set(found.filter(isShown));
  if (!shown.size) {
    const hidden = found.length ? ` (${found.length} hidden)` : "";
    throw new Error(`Nothing visible matches ${JSON.stringify(selector)}${hidden}. Leave it out to see all.`);
  }
  // One inside another is listed as part of it.
  const isInsideOne = ({ parentElement: parent }: Element): boolean =>
    parent !== null && (shown.has(parent) || isInsideOne(parent));
  return [...shown].filter((element) => !isInsideOne(element));
}

export function outlineDom({ selector }: OutlineDom): string {
  const lines = selector
    ? matching(selector).flatMap((root) => outline(root, true))
    : contents(document.body);
  const text = lines.join("\n");
  if (text.length <= MAX_CHARACTERS) return text.toWellFormed();
  const kept = shortened(text, MAX_CHARACTERS).replace(/\n.*$/, "");
  return `${kept}\n[${text.length - kept.length} more characters not shown. Narrow it with a selector.]`;
}
