/** The page's frames. Webviews share the workbench's origin; a page that one of them shows may not. */
import type { Realm } from "./native";

export function sameOriginRealms(realm: Realm = window): Realm[] {
  const children = Array.from(
    realm.document.getElementsByTagName("iframe"),
    (frame) => frame.contentDocument,
  );
  return [
    realm,
    ...children.flatMap((child) => (child?.defaultView ? sameOriginRealms(child.defaultView) : [])),
  ];
}

const TAG = "__pixelide";

/** Send to the probe in a frame of another origin. */
export function tell(target: Window, topic: string, value?: unknown, ports: MessagePort[] = []): void {
  target.postMessage({ [TAG]: topic, value }, "*", ports);
}

/** Hear from a probe in another frame, unseen by the page's own listeners. */
export function hear(
  topic: string,
  listener: (value: unknown, port: MessagePort | undefined, sender: Window | null) => void,
): void {
  const receive = (event: MessageEvent<Record<string, unknown> | null>) => {
    if (event.data?.[TAG] !== topic) return;
    event.stopImmediatePropagation();
    listener(event.data.value, event.ports[0], event.source as Window | null);
  };
  window.addEventListener("message", receive, true);
}

/** The parent of a node as it is drawn, through shadow roots. */
export function parentOf(element: Element): Element | null {
  return element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host ?? null;
}

export function isFrame(element: Element): element is HTMLIFrameElement {
  return element.localName === "iframe";
}
