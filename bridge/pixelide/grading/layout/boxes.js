// Runs in a world of its own in the graded page. A label's box is the nearest element around it that has a border.
/* global document, getComputedStyle, scrollX, scrollY, DocumentFragment, Element, Node, NodeFilter, Range */
globalThis.findBoxes = (wanted) => {
  // A form's fields shadow its properties, so these come from the prototype.
  const call = (element, method, ...given) => Element.prototype[method].apply(element, given);
  const parentOf = (node) => Reflect.get(Node.prototype, "parentElement", node);
  const plain = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();
  const edges = ({ left, top, right, bottom }) => [left + scrollX, top + scrollY, right + scrollX, bottom + scrollY];

  function isBordered(element) {
    const style = getComputedStyle(element);
    const isClear = (colour) => /^rgba\(.*, 0\)$|\/ 0\)$/.test(colour);
    return ["Left", "Top", "Right", "Bottom"].every(
      (side) => parseFloat(style[`border${side}Width`]) > 0 && !isClear(style[`border${side}Color`]),
    );
  }

  const places = new Map(wanted.map(([label]) => [plain(label), []]));
  function note(text, element, measure) {
    const known = places.get(plain(text));
    if (!known || getComputedStyle(element).visibility !== "visible") return;
    const area = measure();
    if (area.width > 0 && area.height > 0) known.push({ element, area });
  }

  const texts = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  for (let node; (node = texts.nextNode()); ) {
    const range = new Range();
    range.selectNodeContents(node);
    note(node.data, parentOf(node), () => range.getBoundingClientRect());
  }
  for (const field of document.querySelectorAll("input,textarea")) {
    note(field.value || field.placeholder || "", field, () => field.getBoundingClientRect());
  }

  try {
    for (const [, selector] of wanted) new DocumentFragment().querySelector(selector);
  } catch {
    return null;
  }
  const taken = new Set();
  return wanted.map(([label, selector]) => {
    const found = places.get(plain(label));
    if (found.length !== 1) return { fault: `shows {label} ${found.length} times, not once` };
    let box = found[0].element;
    while (box && !isBordered(box)) box = parentOf(box);
    if (!box || taken.has(box)) return { fault: "has no bordered box of its own around {label}" };
    if (!call(box, "matches", selector)) return { fault: "has {label} in a box that is not {selector}" };
    taken.add(box);
    return { text: edges(found[0].area), box: edges(call(box, "getBoundingClientRect")) };
  });
};
