// An episode's start and its result.

import { branchesFrom, card, checkpoint, facts, folded, pictures, prose, verbatim } from "./cards.js";
import { fileDiff } from "./diff.js";
import { html } from "./dom.js";
import { tokens } from "./step.js";
import { dollars, duration, moment, outcome, score, words } from "./words.js";

const DIFFS_OPEN = 10;
const NO_GRADE = {
  running: "The episode is still going.",
  cut_short: "The episode has no ending, and has been quiet for ten minutes or more.",
  ungraded: "The episode ended, but its grader failed or was stopped.",
};

function worded(table) {
  return facts(Object.fromEntries(Object.entries(table ?? {}).map(([name, value]) => [words(name), value])));
}

function limits({ limits, unenforced }) {
  return card("Limits", facts({ ...limits, "Not enforced": unenforced.join(", ") }));
}

export function startCards(episode, header, seen) {
  const { person, branch } = header;
  const { settings, system_prompt, ...labels } = header.labels;
  const { mode, size, max_steps } = header.options;
  const began = branch && html("p", {}, "It began from the state ", checkpoint(episode, branch), ".");
  const setUp = { ...labels, model: settings?.model, mode, screen: seen.frame && size?.join("×") };
  const consent = person && [
    facts({ Pseudonym: person.name, Attempt: person.attempt, Consented: moment(person.consented) }),
    prose(person.consent),
  ];
  const aside = [
    card("Branch", began, "branch"),
    branchesFrom(episode, 0),
    card(
      "Set-up",
      worded({ ...setUp, step_limit: max_steps, seed: header.seed, started: moment(header.started) }),
    ),
    card("Person", consent),
    limits(header),
    folded("Options", header.options),
    folded("The agent's settings", settings),
    folded("System prompt", system_prompt),
    folded("Versions", { "trace format": header.format, task: header.task_hash, ...header.versions }),
  ];
  const below = [
    card("Instruction", prose(header.instruction)),
    card("Shown with it", [verbatim(seen.text), pictures(episode, seen.images)]),
  ];
  return { aside, below };
}

function gradeCard({ grade }, status) {
  if (!grade) return card("No grade", prose(NO_GRADE[status] ?? "The episode was not graded."), "warn");
  const large = html(`p.grade.${outcome(grade.score)}`, { title: grade.score }, score(grade.score));
  return card("Grade", [large, prose(grade.explanation), facts(grade.metrics)]);
}

function changesCard(header, changes) {
  if (changes instanceof Error) return card("Changed files", prose(changes.message), "bad");
  const none = header.format < 4 ? "This trace's format does not record them." : "None were recorded.";
  const diffs = changes?.map(({ path, diff, kind }, index) =>
    fileDiff(path, diff, kind, { open: index < DIFFS_OPEN }),
  );
  return card("Changed files", diffs?.length ? diffs : prose(changes ? "No file of the workspace." : none));
}

export function resultCards(row, header, changes) {
  const { tally } = header;
  const used = (counts) =>
    Object.entries(counts ?? {})
      .filter(([, times]) => times)
      .map(([name, times]) => `${name} ×${times}`)
      .join(", ");
  const summary = {
    Ending: words(row.status),
    Steps: row.steps,
    Time: duration(tally?.seconds),
    Tokens: tokens(tally?.usage),
    Cost: dollars(tally?.usage?.cost),
    Actions: used(tally?.actions),
    "IDE features": used(tally?.features),
    Faults: used(tally?.faults),
  };
  const aside = [
    gradeCard(header, row.status),
    card("Caveats", header.grade?.caveats.map(prose), "warn"),
    card("Limit reached", prose(header.limit_reached), "warn"),
    card("The agent's error", prose(header.agent_error), "bad"),
    card("Answer", prose(header.answer)),
    card("Episode", facts(summary)),
    header.limit_reached && limits(header),
  ];
  return { aside, below: [changesCard(header, changes)] };
}
