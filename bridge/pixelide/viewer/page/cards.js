// The pieces that steps, starts and results are shown with. Each is null where it would be empty.

import { address } from "./api.js";
import { catalog, originOf } from "./catalog.js";
import { button, fill, html } from "./dom.js";
import { linkToEpisode } from "./place.js";
import { asText } from "./words.js";

const CHARACTERS_AT_FIRST = 50_000;

function isEmpty(value) {
  if (value == null || value === false || value === "") return true;
  return Array.isArray(value) && value.every(isEmpty);
}

export function card(title, content, tone = "") {
  return isEmpty(content) ? null : html(`section.card.${tone}`, {}, html("h2", {}, title), content);
}

/** Its content is made when it is opened, since it may be large. */
export function folded(title, value) {
  if (isEmpty(value)) return null;
  const ontoggle = ({ target }) => target.children.length > 1 || target.append(verbatim(value));
  return html("details.card.minor", { ontoggle }, html("summary", {}, title));
}

/** An action may hold ten million characters, which would stall the page. */
function text(tag, value) {
  if (isEmpty(value)) return null;
  const whole = asText(value, 2);
  const showAll = () => fill(element, whole);
  const rest = whole.length > CHARACTERS_AT_FIRST && button("Show all", null, showAll);
  const element = html(tag, {}, whole.slice(0, CHARACTERS_AT_FIRST), rest);
  return element;
}

export function prose(value) {
  return text("p.prose", value);
}

export function verbatim(value) {
  return text("pre", value);
}

export function facts(table) {
  const shown = (value) => (value instanceof Node ? value : asText(value));
  const rows = Object.entries(table ?? {})
    .filter(([, value]) => !isEmpty(value))
    .map(([name, value]) => [html("dt", {}, name), html("dd", {}, shown(value))]);
  return rows.length ? html("dl.facts", {}, rows) : null;
}

export function pictures(episode, frames) {
  return frames.map((frame) => {
    const href = address("picture", { episode, frame });
    return html("a.picture", { href, target: "_blank" }, html("img", { src: href, alt: "A tool's picture" }));
  });
}

export function checkpoint(episode, branch) {
  const step = branch.step ? `after step ${branch.step}` : "at the start";
  if (!branch.trace) return `${step} of an episode that kept no trace`;
  if (episode === ".") return `${step} of ${branch.trace}`;
  const origin = originOf(episode, branch);
  const where = origin === episode ? step : `${step} of ${branch.trace}`;
  return html("a", { href: linkToEpisode(origin, branch.step) }, where);
}

/** The episodes that began from a checkpoint taken after this step. */
export function branchesFrom(episode, step) {
  const links = catalog.rows
    .filter(({ id, branch }) => branch?.trace && branch.step === step && originOf(id, branch) === episode)
    .map(({ id }) => html("p", {}, html("a", { href: linkToEpisode(id) }, id.split("/").at(-1))));
  return card("Branches from here", links, "branch");
}
