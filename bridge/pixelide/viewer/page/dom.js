// Every element is made here. Strings become text nodes, so nothing from a trace is ever parsed as HTML.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces the children. Lists are flattened, and false, null and undefined are left out. */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child !== false && child != null) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/** `name` is a tag with its classes, as in "span.chip.good". */
export function html(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return filled(element, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, title, onclick, attributes = {}) {
  return html("button", { title, onclick, ...attributes }, label);
}

export function toggle(label, title, pressed, onclick, attributes = {}) {
  return button(label, title, onclick, { "aria-pressed": String(pressed), ...attributes });
}

/** `choices` are pairs of value and label. */
export function menu(label, choices, chosen, choose) {
  const options = choices.map(([value, text]) => html("option", { value, selected: value === chosen }, text));
  const onchange = ({ target }) => {
    target.blur(); // Or the arrow keys would go on working the menu.
    choose(target.value);
  };
  return html(chosen ? "select.chosen" : "select", { "aria-label": label, onchange }, options);
}

export function notify(message) {
  document.getElementById("notice").textContent = message;
}
