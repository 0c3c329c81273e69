export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** The value of the button that closes `dialog`. The keyboard then goes back to the IDE. */
export function ask(dialog, focused) {
  dialog.returnValue = "";
  dialog.showModal();
  focused?.focus();
  return new Promise((resolve) => {
    const closed = () => {
      $("keys").focus({ preventScroll: true });
      resolve(dialog.returnValue);
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}

export function socketAt(path) {
  return new URL(path, location.href).href.replace(/^http/, "ws");
}
