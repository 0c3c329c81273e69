/**
 * What a person's input met. A person does not wait to be observed, so each fact is noted as the event
 * arrives, before the page acts on it. Nothing is noted until the recorder first asks.
 */
import { shortened } from "../dispatch";
import type { Press, TypingPlace, Witnessed } from "../protocol";
import { hear, sameOriginRealms, tell } from "./frames";
import { spotAt } from "./marks";
import type { Realm } from "./native";
import { focused, typingPlace } from "./page";

type Point = [number, number];

const MAX_ITEMS = 1000;
/** A menu opens as the pointer enters its title, before the movement itself is reported. */
const MOVES = ["pointerover", "pointermove"];
const POPUPS = ".monaco-menu, .monaco-hover";
/** Typing itself, and what the workbench and extensions tell each other. */
const PLUMBING = /^(_|vscode\.|(default:)?(type|composition\w+|replacePreviousChar)$|(setContext|noop)$)/;

let asked = false;
let presses: Promise<Press>[] = [];
let places: TypingPlace[] = [];
let reveals: Point[] = [];
let commands: string[] = [];
let secret = false;
/** Where the pointer is and the pop-ups that were open then, while moving it is all that the person does. */
let hovering: { point: Point; popups: string[] } | undefined;

function isPasswordBox(element: EventTarget | undefined): boolean {
  return (element as Partial<Element> | undefined)?.matches?.("input[type=password]") ?? false;
}

function pointOf({ screenX, screenY }: PointerEvent): Point {
  return [Math.round(screenX), Math.round(screenY)];
}

function openPopups(): string[] {
  const hosts = [...document.querySelectorAll(".shadow-root-host")];
  return [document, ...hosts.flatMap(({ shadowRoot }) => shadowRoot ?? [])]
    .flatMap((root) => [...root.querySelectorAll(POPUPS)])
    .filter((popup) => popup.checkVisibility({ visibilityProperty: true }))
    .map((popup) => popup.textContent.slice(0, 200));
}

/** Note whether the pointer opened a menu or a hover where it last was, and go on from `next`. */
function checkHover(next?: Point): void {
  if (!hovering && !next) return;
  const [before, popups] = [hovering, openPopups()];
  if (before && popups.some((popup) => !before.popups.includes(popup))) reveals.push(before.point);
  hovering = next && { point: next, popups };
}

function notePress(point: Point): void {
  checkHover();
  presses.push(spotAt(...point).then((spot) => ({ point, spot })));
}

function onEvent(event: Event): void {
  if (!asked || !event.isTrusted) return;
  const pointer = event as PointerEvent;
  if (event.type === "pointerdown") notePress(pointOf(pointer));
  else if (MOVES.includes(event.type) && !pointer.buttons) checkHover(pointOf(pointer));
  else checkHover();
  if (event.type !== "keydown") return;
  secret ||= isPasswordBox(event.composedPath()[0]);
  const { key, ctrlKey, altKey } = event as KeyboardEvent;
  const place = key.length === 1 && !ctrlKey && !altKey ? typingPlace() : undefined;
  if (place && JSON.stringify(place) !== JSON.stringify(places.at(-1))) places.push(place);
}

function listen(realm: Realm): void {
  for (const type of ["keydown", "pointerdown", "wheel", ...MOVES])
    realm.addEventListener(type, onEvent, { capture: true, passive: true });
}

export function startWitness(): void {
  listen(window);
  hear("press", (point) => asked && notePress(point as Point));
  hear("secret", () => (secret = asked));
}

/** For a frame of another origin, which the workbench cannot look into. */
export function relayToWitness(top: Window): void {
  const typed = (event: Event) => isPasswordBox(event.composedPath()[0]) && tell(top, "secret");
  window.addEventListener("keydown", typed, true);
  window.addEventListener("pointerdown", (event) => tell(top, "press", pointOf(event)), true);
}

export function witnessCommand(command: string): void {
  if (asked && !PLUMBING.test(command) && commands.at(-1) !== command) commands.push(shortened(command));
}

export async function witness(): Promise<Witnessed> {
  asked = true;
  sameOriginRealms().forEach(listen); // Webviews come and go, and `document.open` removes listeners.
  checkHover(hovering?.point);
  const pressed = presses.slice(-MAX_ITEMS);
  const noted = {
    places: places.slice(-MAX_ITEMS),
    reveals: reveals.slice(-MAX_ITEMS),
    commands: commands.slice(-MAX_ITEMS),
    secret,
    focus: typingPlace(),
    in_password_box: isPasswordBox(focused()),
  };
  [presses, places, reveals, commands, secret] = [[], [], [], [], false];
  return { ...noted, presses: await Promise.all(pressed) };
}
