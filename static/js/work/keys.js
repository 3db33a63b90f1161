// The keyboard.
import { byId } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Buttons are pressed by their keys, so a key can do nothing that a click could not. */
export function listenToKeys(desk) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.isComposing) return;
    const handled = byId("skip-menu").open ? inSkipMenu(event) : command(desk, event) || answer(desk, event);
    if (handled) event.preventDefault();
  });
}

function inSkipMenu(event) {
  const button = byId("skip-menu").querySelectorAll("[data-reason]")[digitOf(event) - 1];
  if (!event.repeat) button?.click();
  return Boolean(button) || (event.repeat && event.key === "Enter");
}

function command(desk, event) {
  const inSearch = event.target.type === "search";
  const typing = inSearch && event.target.value !== "";
  // Alt changes the letter on a Mac, so then the key's place decides.
  const letter = event.altKey ? event.code.replace("Key", "").toLowerCase() : inSearch ? "" : event.key.toLowerCase();
  const searches = !event.altKey && desk.canChoose && desk.sheet.current?.long;
  const press = (id) => (event.repeat || byId(id).click(), true);

  if (letter === "s" && !searches) return press("skip");
  if (letter === "b" && !searches) return (event.repeat || desk.goBack(), true);
  if (typing || event.altKey) return false;
  if (event.key === "?") return press("toggle-guide");
  if (event.key === "Escape" && desk.isRevising) return press("cancel");
  if (!desk.shown?.card.image_url) return false;
  if (event.shiftKey && ARROWS[event.key]) desk.viewer.pan(...ARROWS[event.key]);
  else if (event.key === "+" || event.key === "=") desk.viewer.zoom("in");
  else if (event.key === "-" && !digitOf(event)) desk.viewer.zoom("out");
  else return false;
  return true;
}

function answer(desk, event) {
  if (event.altKey) return false;
  const question = desk.canChoose ? desk.sheet.current : null;
  if (event.key === "Enter") {
    if (event.repeat) return true;
    if (event.target.closest("a, button")) return false;
    if (!question?.acceptFocused() && !question?.acceptSearch()) desk.submit();
    return true;
  }
  if (!question) return false;
  const inSearch = event.target === question.search;
  const digit = digitOf(event);
  if (digit && (event.repeat || question.pressDigit(digit))) return true;
  if (ARROWS[event.key] && !event.shiftKey && event.target.closest(".question")) {
    const [right, down] = ARROWS[event.key];
    if (inSearch && !down) return false;
    question.step(right + down);
    return true;
  }
  if (inSearch) return false;
  if (event.key === "Backspace") {
    desk.sheet.move(question, -1);
    return true;
  }
  if (question.long && event.key.length === 1 && event.key !== " ") question.search.focus(); // the key lands there
  return false;
}

/** On a French keyboard the digit row needs Shift, which is spared outside a search box. */
function digitOf({ key, code, shiftKey, target }) {
  if (/^\d$/.test(key)) return key;
  return shiftKey || target.type === "search" ? undefined : /^Digit(\d)$/.exec(code)?.[1];
}
