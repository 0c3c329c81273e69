// Runs in a world of its own in the graded page, and colours its text so that pixels tell whose they are.
/* global document, Element, HTMLElement, Node, Text */
globalThis.painter = (() => {
  const TEXT_TAGS = "p,h1,h2,h3,h4,h5,h6,div,span,a,b,li,table,td,th,button,footer,header,figcaption";
  const FILL = "-webkit-text-fill-color";
  const all = (selector) => [...document.querySelectorAll(selector)];
  // A form's fields shadow its properties, so that <input name="style"> would be its style.
  const own = (type, name, node) => Reflect.get(type.prototype, name, node);
  const styleOf = (element) =>
    element instanceof HTMLElement ? own(HTMLElement, "style", element) : element.style;
  const force = (elements, name, value) => {
    for (const element of elements) styleOf(element)?.setProperty(name, value, "important");
  };
  let elements, owners, fills;

  function stopMotion() {
    for (const animation of document.getAnimations()) {
      try {
        animation.finish();
      } catch {
        animation.cancel(); // It is endless.
      }
    }
  }

  return {
    async settle() {
      while (document.readyState !== "complete") {
        await new Promise((resolve) =>
          document.addEventListener("readystatechange", resolve, { once: true }),
        );
      }
      elements = all("*");
      owners = all(TEXT_TAGS);
      const images = all("img");
      for (const image of images) image.loading = "eager";
      await Promise.allSettled([document.fonts.ready, ...images.map((image) => image.decode())]);
      force(all("input,textarea,[contenteditable]"), "caret-color", "transparent");
      stopMotion();
    },

    // Each text node with the number of the element whose colour it takes, or null past the limits.
    texts(maxOwners, maxCharacters) {
      if (owners.length > maxOwners) return null;
      const numbers = new Map(owners.map((owner, number) => [owner, number]));
      const texts = [];
      let characters = 0;
      const visit = (parent, inherited) => {
        for (const node of own(Node, "childNodes", parent)) {
          if (node instanceof Text) {
            const text = node.data.trim();
            if (!text || inherited === undefined) continue;
            characters += text.length;
            texts.push([inherited, text.toWellFormed()]);
          } else if (node instanceof Element && node.localName !== "noscript") {
            const hasOwnColour = !["", "inherit"].includes(styleOf(node)?.color ?? "");
            visit(node, numbers.get(node) ?? (hasOwnColour ? undefined : inherited));
          }
        }
      };
      if (document.body) visit(document.body, undefined);
      return characters > maxCharacters ? null : texts;
    },

    hideGlyphs() {
      force(elements, "transition", "none");
      fills = elements.map((element) => styleOf(element)?.getPropertyValue(FILL));
      force(elements, FILL, "transparent");
      stopMotion();
    },

    paint(colours) {
      elements.forEach((element, number) => styleOf(element)?.setProperty(FILL, fills[number]));
      force(elements, "background-color", "transparent");
      force(owners, "opacity", "1");
      owners.forEach((owner, number) => force([owner], "color", `rgb(${colours[number]})`));
      stopMotion();
    },
  };
})();
