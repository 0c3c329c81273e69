// A unified diff, with the changed part of each changed line picked out.

import { button, fill, html } from "./dom.js";

const LINES_AT_FIRST = 300;
const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

function parsed(diff) {
  let [old, now] = [0, 0];
  return diff
    .replace(/\r?\n$/, "")
    .split(/\r?\n/)
    .map((line) => {
      const kind = KINDS[line[0]] ?? "same";
      if (kind === "hunk") {
        [old, now] = (/-(\d+).*?\+(\d+)/.exec(line) ?? []).slice(1).map(Number);
        return { kind, text: line };
      }
      return { kind, text: line.slice(1), old: kind !== "added" && old++, now: kind !== "removed" && now++ };
    });
}

/** Where as many lines were added as removed, each pair is marked between its common start and end. */
function markChanges(lines) {
  const kinds = lines.map(({ kind }) => kind[0]).join("");
  for (const { 1: removed, 2: added, index } of kinds.matchAll(/(r+)(a*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + removed.length; at++) markPair(lines[at], lines[at + removed.length]);
  }
}

function markPair(...pair) {
  const [a, b] = pair.map(({ text }) => text.match(/\w+|./gsu) ?? []);
  const shorter = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < shorter && a[start] === b[start]) start++;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
  if (!start && !end) return;
  [a, b].forEach((tokens, index) => {
    const cuts = [0, start, tokens.length - end, tokens.length];
    pair[index].parts = [0, 1, 2].map((part) => tokens.slice(cuts[part], cuts[part + 1]).join(""));
  });
}

function row({ kind, text, parts, old, now }, numbered) {
  if (kind === "hunk" && !numbered) return null;
  const code = parts ? [parts[0], html("mark", {}, parts[1]), parts[2]] : text;
  const numbers = numbered && [old, now].map((number) => html("td.line", {}, number));
  return html(`tr.${kind}`, {}, numbers, html("td.code", {}, code));
}

/** Without `numbered` the diff is of a fragment, whose place in its file is unknown. */
export function fileDiff(path, diff, remark, { numbered = true, open = true } = {}) {
  const lines = diff ? parsed(diff) : [];
  markChanges(lines);
  const body = html("div");
  const draw = (limit) => {
    const rows = lines.slice(0, limit).map((line) => row(line, numbered));
    const more = button(`Show all ${lines.length} lines`, null, () => draw(Infinity));
    fill(body, html("table", {}, rows), lines.length > limit && more);
    if (diff == null) fill(body, html("p", {}, "No diff: the file is binary or large, or too many changed."));
  };
  const total = (kind, sign) => {
    const found = lines.filter((line) => line.kind === kind).length;
    return found > 0 && html(`span.${kind}`, {}, sign + found);
  };
  const totals = [total("added", "+"), total("removed", "−")];
  const summary = html("summary", {}, html("code", {}, path), html("small", {}, remark), totals);
  if (open) draw(LINES_AT_FIRST);
  const ontoggle = () => body.hasChildNodes() || draw(LINES_AT_FIRST);
  return html("details.diff", { open, ontoggle }, summary, body);
}
