export const byId = (id) => document.getElementById(id);

export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** Sets an element's text, and hides it when there is none. Unchanged text is not read out again. */
export function say(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  element.hidden = !text;
}

/** Of the elements with this data attribute, shows only the one with this value. */
export function showOnly(attribute, value) {
  for (const element of document.querySelectorAll(`[data-${attribute}]`)) {
    element.hidden = element.dataset[attribute] !== value;
  }
}

/** Runs `use` on localStorage, which a browser may refuse or find full. */
export function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
