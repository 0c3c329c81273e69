// One step: what was meant and done (`aside`), and what came of it (`below`).

import { branchesFrom, card, checkpoint, facts, folded, pictures, prose, verbatim } from "./cards.js";
import { fileDiff } from "./diff.js";
import { html } from "./dom.js";
import { asText, chip, count, dollars, duration, withKeysShown } from "./words.js";

const LONG_FIELDS = ["text", "command", "old", "new"];
const FAULTS = { refusal: "The model refused.", length: "The model's reply was cut off at its length." };
const SOURCES = { write: "written whole", replace: "replaced text", insert: "inserted lines" };

function targetOf(target) {
  const named = ({ role, name }) => `${role} ${name ? `“${name}”` : ""}`;
  if (target?.element) return `on ${named(target.element)}`;
  if (target?.area) return target.area === "nothing" ? "on nothing" : `in the ${target.area}`;
  const places = (target?.typed_into ?? []).map((each) =>
    each.area === "editor" ? "the editor" : named(each),
  );
  return places.length ? `into ${places.join(", then ")}` : null;
}

function actionItem({ type, ...fields }, target) {
  const inline = Object.entries(fields)
    .filter(([name]) => !LONG_FIELDS.includes(name))
    .map(([name, value]) =>
      name === "keys"
        ? html("kbd", {}, value)
        : html("span.field", {}, html("i", {}, name), " ", asText(value)),
    );
  const long = LONG_FIELDS.filter((name) => name in fields);
  const shown = (name) => verbatim(type === "type" ? withKeysShown(fields[name]) : fields[name]);
  const blocks = long.map((name) => [long.length > 1 && html("small", {}, name), shown(name)]);
  const where = targetOf(target);
  const head = html("div.action", {}, html("b", {}, asText(type)), inline);
  return html("li", {}, head, blocks, where && html("small", {}, where));
}

function actions(step) {
  const items = step.actions.map((action, index) => actionItem(action, step.targets[index]));
  if (!items.length) return card("No action was begun", verbatim(step.given));
  return card(items.length > 1 ? "Actions" : "Action", html("ol.actions", {}, items));
}

function events(all) {
  const groups = [...Map.groupBy(all, ({ name }) => asText(name))].map(([name, group]) => {
    const subjects = [...new Set(group.map(({ subject }) => asText(subject ?? "")))].join(", ");
    return html("li", {}, chip(group.length > 1 ? `${name} ×${group.length}` : name), subjects);
  });
  return card("IDE events", groups.length > 0 && html("ul.events", {}, groups), "minor");
}

function edit({ path, diff, source, since, failed }) {
  const inEditor = since ? `since it was last in view, at step ${since}` : "in the editor";
  const remark = (SOURCES[source] ?? inEditor) + (failed ? ", but the step ended in an error" : "");
  return fileDiff(path, diff, remark, { numbered: source === "editor" || source === "write" });
}

export function tokens(usage) {
  if (typeof usage?.input_tokens !== "number") return usage;
  const [input, output] = [usage.input_tokens, usage.output_tokens ?? 0].map((n) => n.toLocaleString("en"));
  return `${input} in, ${output} out`;
}

export function stepCards(episode, step, position) {
  const { reasoning, note, reply, usage, fault, masked, ...others } = step.annotations;
  const { after } = step;
  const editor = after.editor ?? {};
  const restored = step.restored && ["Just before this step, the episode went back to its state "];
  const warnings = [
    fault && (FAULTS[fault] ?? asText(fault)),
    !after.settled && !step.draft && "The IDE was not at rest in the screen after this step.",
    step.draft && "The step is unfinished, so what came of it is not known.",
    masked && "Keys typed at a password prompt are masked.",
    after.recovered && "A part of the IDE died and was restarted.",
  ];
  const aside = [
    card("Restored", restored && html("p", {}, restored, checkpoint(episode, step.restored), "."), "branch"),
    card("Note", prose(note), "note"),
    card("Reasoning", prose(reasoning)),
    actions(step),
    card("Error", prose(after.error), "bad"),
    card("Warning", warnings.map(prose), "warn"),
    branchesFrom(episode, position),
    events(step.events),
    card(
      "Step",
      facts({
        Took: duration(step.seconds),
        Tokens: tokens(usage),
        Cost: dollars(usage?.cost),
        "Exit code": after.exit_code,
        "Still running": after.running?.join(", ") || null,
        Editor: editor.path && [editor.path, ...(editor.cursor ?? [])].join(":"),
        Focus: editor.focus?.area,
        Problems: editor.diagnostics?.length || null,
        "Screen before":
          step.lag && `${duration(step.lag.seconds)} old, ${count(step.lag.inputs, "input")} behind`,
        Screenshot: after.frame && !after.show_screenshot && "not shown to the agent",
      }),
      "minor",
    ),
    folded("The model's reply", reply),
    folded("The step as it was given", step.actions.length > 0 && step.given),
    folded("Other annotations", Object.keys(others).length > 0 && others),
  ];
  const below = [
    card("Output", [verbatim(after.text), pictures(episode, after.images)]),
    card("Edits", step.edits.map(edit)),
    card("Terminal", editor.terminal !== step.before.editor?.terminal && verbatim(editor.terminal)),
  ];
  return { aside, below };
}
