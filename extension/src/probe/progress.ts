/**
 * How far a user's page is from finished. Unlike the workbench's, its timers are never run early: the page
 * must look as it would in any browser.
 */
import type { GetPageProgress, PageProgress } from "../protocol";
import { nextFrame } from "./native";

const FRAME_MS = 16;
const BODY_READERS = ["text", "json", "arrayBuffer", "blob", "bytes"];

/** When each timer is next due. */
const timers = new Map<string, number>();
let requests = 0;
/** When the page loaded or last had input. Timers count from here, so a ticking clock holds nothing for long. */
let origin = Infinity;
let onBegin: () => void;

export function followPage(begun: () => void = () => undefined): void {
  onBegin = begun;
  for (const type of ["load", "keydown", "pointerdown", "pointerup", "wheel"]) {
    const restart = () => {
      origin = performance.now();
      onBegin();
    };
    window.addEventListener(type, restart, { capture: type !== "load", passive: true });
  }
  followTimers("setTimeout", "clearTimeout");
  followTimers("setInterval", "clearInterval");
  followTimers("requestAnimationFrame", "cancelAnimationFrame");
  followPromises(window, ["fetch"]);
  followPromises(Response.prototype, BODY_READERS);
  const send = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (this: XMLHttpRequest, body) {
    const end = beginRequest();
    this.addEventListener("loadend", end, { once: true });
    try {
      send.call(this, body);
    } catch (error) {
      this.removeEventListener("loadend", end);
      end();
      throw error;
    }
  };
}

function followTimers(set: string, clear: string): void {
  const start = Reflect.get(window, set) as (...rest: unknown[]) => number;
  const stop = Reflect.get(window, clear) as (id: number) => void;
  const perFrame = set === "requestAnimationFrame";
  // Timeouts and intervals share their ids.
  const key = (id: number) => `${perFrame}${id}`;
  Reflect.set(window, set, (handler: unknown, ...rest: unknown[]) => {
    if (typeof handler !== "function") return start(handler, ...rest);
    const expect = () =>
      timers.set(key(id), performance.now() + (perFrame ? FRAME_MS : Number(rest[0]) || 0));
    const run = (...values: unknown[]) => {
      if (set === "setInterval") expect();
      else timers.delete(key(id));
      Reflect.apply(handler, window, values);
    };
    const id = start(run, ...rest);
    expect();
    onBegin();
    return id;
  });
  Reflect.set(window, clear, (id: number) => {
    timers.delete(key(id));
    stop(id);
  });
}

function beginRequest(): () => void {
  requests++;
  onBegin();
  return () => void requests--;
}

function followPromises(owner: object, methods: string[]): void {
  for (const name of methods) {
    const original = Reflect.get(owner, name) as (...rest: unknown[]) => Promise<unknown>;
    Reflect.set(owner, name, function (this: unknown, ...rest: unknown[]) {
      // The page gets the derived promise, so that a rejection which it ignores is still reported.
      return original.apply(this, rest).finally(beginRequest());
    });
  }
}

/** Animations that would end are taken to their end. */
export function progress(horizonSeconds: number): PageProgress {
  const running = document.getAnimations().filter(({ playState }) => playState === "running");
  const ending = running.filter(
    ({ effect, playbackRate, timeline }) =>
      playbackRate && timeline === document.timeline && effect?.getComputedTiming().endTime !== Infinity,
  );
  ending.forEach((animation) => animation.finish());
  const dues = [...timers.values()];
  const horizon = origin + horizonSeconds * 1000;
  const named = (found: Record<string, unknown>) => Object.keys(found).filter((name) => found[name]);
  return {
    unfinished: named({
      "the page to load": document.readyState !== "complete",
      fonts: document.fonts.status === "loading",
      images: [...document.images].some((image) => !image.complete && image.loading !== "lazy"),
      requests,
      timers: dues.some((due) => due <= horizon),
      animations: ending.length,
    }),
    ongoing: named({ timers: dues.some((due) => due > horizon), animations: running.length > ending.length }),
  };
}

/** For a picture of the whole page, which includes the images that only scrolling would load. */
export async function progressOnceDrawn({ horizon }: GetPageProgress): Promise<PageProgress> {
  for (const image of document.images) if (image.loading === "lazy") image.loading = "eager";
  // A page that is blocked on a style sheet draws no frames.
  if (document.readyState === "complete") await nextFrame();
  return progress(horizon);
}
