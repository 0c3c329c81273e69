// Values as they are shown.

import { html } from "./dom.js";

const STATUS_TONES = {
  running: "live",
  step_limit: "warn",
  limit: "warn",
  ungraded: "warn",
  cut_short: "warn",
  wrecked: "bad",
  unreadable: "bad",
};

export function words(name) {
  const spaced = String(name).replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(seconds) {
  if (seconds == null) return null;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export function dollars(cost) {
  return typeof cost === "number" ? `$${cost.toFixed(cost < 1 ? 3 : 2)}` : null;
}

export function moment(iso) {
  return iso && new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Only 1 is shown as 1, and only 0 as 0. */
export function score(value) {
  if (value == null) return "–";
  return Number.isInteger(value) ? String(value) : Math.min(Math.max(value, 0.01), 0.99).toFixed(2);
}

export function outcome(value) {
  if (value == null) return "no_score";
  return value === 1 ? "solved" : value > 0 ? "partly_solved" : "unsolved";
}

export function asText(value, indent) {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}

/** Typed text presses Enter and Tab, which would not be seen at its end. */
export function withKeysShown(text) {
  return String(text).replaceAll("\n", "↵\n").replaceAll("\t", "⇥");
}

export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? html("code", {}, part) : part));
}

export function player(row) {
  return row.person ? `${row.person}, attempt ${row.attempt}` : (row.condition ?? row.agent ?? "");
}

export function chip(text, tone = "", title = null) {
  return html(`span.chip.${tone}`, { title }, text);
}

export function scoreChip(value, prefix = "") {
  return html(`span.chip.score.${outcome(value)}`, { title: value }, prefix + score(value));
}

export function statusChip(row) {
  return chip(words(row.status), STATUS_TONES[row.status], row.problem);
}

export function reviewChip(row) {
  return row.review ? chip(words(row.review), row.review === "accepted" ? "good" : "bad") : null;
}
