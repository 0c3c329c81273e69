/** Draws the server's state. Every text goes in as text. */
import { $, all, element } from "./dom.js";

const STATUS = {
  consent: "Not recording",
  ready: "Not recording",
  starting: "Starting",
  recording: "Recording",
  paused: "Paused",
  grading: "Checking",
  offline: "Reconnecting",
};
const TOAST_MS = 4000;
let toastTimer;

/** Rounded down, so that only full marks read as 100%. */
const percent = (score) => (score === null ? "No score" : `${Math.floor(score * 100 + 1e-9)}%`);

/** Instructions mark code as Markdown does. */
function withCode(text) {
  return text.split(/(^```.*\n[^]*?^```$\n?|`[^`\n]+`)/m).map((part, index) => {
    if (index % 2 === 0) return part;
    if (!part.startsWith("```")) return element("code", "", part.slice(1, -1));
    return element("code", "block", part.replace(/^.*\n|```\n?$/g, ""));
  });
}

function resultRow({ task, ending, score }) {
  const outcome = { finished: percent(score), skipped: "Skipped" }[ending] ?? "Cut short";
  return element("li", "", element("span", "", task), element("span", score === 1 ? "full" : "", outcome));
}

export function showPhase(phase) {
  for (const part of all("[data-in]")) part.hidden = !part.dataset.in.split(" ").includes(phase);
  $("controls").disabled = phase !== "recording" && phase !== "paused";
  $("note-form").inert = phase !== "recording";
  $("pause").textContent = phase === "paused" ? "Resume" : "Pause";
  if (phase !== "recording") for (const dialog of all("dialog[open]")) dialog.close("");
}

export function showStatus(status) {
  $("status").dataset.status = status;
  $("status").textContent = STATUS[status] ?? "Not recording";
  document.body.classList.toggle("offline", status === "offline");
}

export function showState(state) {
  const done = state.results.length;
  $("person").textContent = state.person;
  $("progress-text").textContent = `${done} of ${done + state.waiting} done`;
  Object.assign($("progress"), { max: done + state.waiting || 1, value: done });
  $("consent").textContent = state.consent;
  $("score").textContent = percent(state.score);
  $("score").className = state.score === 1 ? "full" : "";
  for (const place of all(".problem")) place.textContent = state.problem;
  for (const list of all(".results")) list.replaceChildren(...state.results.map(resultRow));
}

export function showTask(task, scene) {
  $("task").textContent = task.name;
  $("attempt").textContent = task.attempt > 1 ? `Attempt ${task.attempt}` : "";
  $("instruction").replaceChildren(...withCode(task.instruction));
  $("answer-box").hidden = !task.takes_answer;
  $("enlarge").hidden = !task.has_picture;
  if (task.has_picture) $("reference").src = $("reference-large").src = `reference?scene=${scene}`;
}

export function toast(text) {
  Object.assign($("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), TOAST_MS);
}
