// One question: real radio buttons or checkboxes, with digits and, for a long list, a search box.
import { byId, fromTemplate, say } from "./dom.js";
import { digitsInNames, fold, matching } from "./matching.js";

const SHOWN_WHOLE = 130; // a longer list is only sampled, since nobody scrolls through it
const SAMPLE = 30;
const NOTHING = 0; // the id of "None apply" and "Can't tell", which no real option has
const NOTHING_NAMES = { labels: "None apply", feature: "Can't tell" };
const typesAtOnce = matchMedia("(pointer: fine)"); // on a phone, a focused search box would cover the item

export class Question {
  #chosen = new Set();
  #rows = new Map(); // option → its label element, made when first shown
  #shown = [];
  #byDigit = new Map();
  #right = null; // the right options' ids, during feedback

  /** `answered` is called after a single choice, made by digit, search or click. */
  constructor({ name, kind, options }, number, answered) {
    Object.assign(this, { name, number, answered, many: kind === "labels" });
    this.options = options.map((option) => ({ ...option, folded: fold(option.name) }));
    this.nothing = NOTHING_NAMES[kind] && { id: NOTHING, name: NOTHING_NAMES[kind] };
    this.long = options.length > (this.nothing ? 9 : 10);
    this.element = fromTemplate("question-template");
    this.list = this.#part("options");
    this.search = this.#part("search");
    this.element.classList.toggle("long", this.long);
    this.list.classList.toggle("rich", options.some((option) => option.description || option.example));
    this.list.classList.toggle("wordy", options.some((option) => option.name.length > 40));
    this.#part("title").textContent = name;
    this.#part("hint").textContent = this.many ? "choose all that apply" : "";
    this.search.hidden = !this.long;
    this.search.placeholder = `Type to search ${options.length.toLocaleString("en")} options`;
    this.search.ariaLabel = `Search the options of ${name}`;
    this.search.addEventListener("input", () => this.#filter());
    if (this.long && this.nothing) this.element.append(this.#row(this.nothing));
    this.#filter();
  }

  get isAnswered() {
    return this.#chosen.size > 0;
  }

  get ids() {
    return [...this.#chosen].map((option) => option.id).filter((id) => id !== NOTHING);
  }

  get chosen() {
    return [...this.#chosen];
  }

  /** Starts afresh with these option ids chosen. In a `complete` answer, no id means "none". */
  reset(ids = [], complete = false) {
    const all = this.nothing ? [...this.options, this.nothing] : this.options;
    const wanted = new Set(ids);
    this.#chosen = new Set(all.filter((option) => wanted.has(option.id)));
    if (complete && !this.isAnswered && this.nothing) this.#chosen.add(this.nothing);
    this.#right = null;
    say(this.#part("missing"), "");
    this.#clearSearch();
    this.list.scrollTop = 0;
    this.#paint();
  }

  focus() {
    const target = this.long && typesAtOnce.matches ? this.search : this.element;
    target.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** Returns false if the digit is part of a name, and so belongs in the search box. */
  pressDigit(digit) {
    if (this.#byDigit.has(digit)) this.#choose(this.#byDigit.get(digit));
    else if (this.typedDigits.includes(digit)) return false;
    return true;
  }

  /** Takes the best match. Returns false if nothing is typed. */
  acceptSearch() {
    if (!this.search.value.trim()) return false;
    const [best] = this.#shown;
    if (best && this.many && this.#chosen.has(best)) this.#clearSearch();
    else if (best) this.#choose(best);
    return true;
  }

  /** Moves along the options without choosing, and back up into the search box. */
  step(by) {
    const inputs = [...this.element.querySelectorAll(".option input")];
    const next = inputs.indexOf(document.activeElement) + by;
    (next < 0 && this.long ? this.search : inputs[next])?.focus();
  }

  /** Chooses the option whose control has the focus, unless it is chosen already. */
  acceptFocused() {
    const [option] = this.#visibleRows().find(([, row]) => row.contains(document.activeElement)) ?? [];
    if (!option || this.#chosen.has(option) || (this.many && this.isAnswered)) return false;
    this.#choose(option);
    return true;
  }

  showMissing() {
    const way = this.nothing ? `, or “${this.nothing.name}”` : "";
    say(this.#part("missing"), this.isAnswered ? "" : `Choose ${this.many ? "at least one" : "one"}${way}.`);
  }

  /** Marks the right options, and returns their names. Gold need not answer every feature. */
  showRight(ids) {
    const right = this.options.filter((option) => ids.includes(option.id));
    if (!right.length && this.many) right.push(this.nothing);
    this.#right = right.length ? new Set(right) : null;
    this.#paint();
    return right;
  }

  #part(name) {
    return this.element.querySelector(`.${name}`);
  }

  #choose(option) {
    this.#toggle(option);
    peek(); // it would cover the item
    this.#clearSearch();
    if (!this.many) this.#rows.get(option).scrollIntoView({ block: "nearest" });
    if (!this.many) this.answered(this);
    else if (!this.element.contains(document.activeElement)) this.focus();
  }

  #toggle(option) {
    if (!(this.many && this.#chosen.delete(option))) {
      if (!this.many || option === this.nothing) this.#chosen.clear();
      this.#chosen.delete(this.nothing);
      this.#chosen.add(option);
    }
    say(this.#part("missing"), "");
    this.#paint();
    byId("announce").textContent = `${option.name} ${this.#chosen.has(option) ? "chosen" : "removed"}`;
  }

  #clearSearch() {
    if (!this.search.value) return;
    this.search.value = "";
    this.#filter();
  }

  #filter() {
    const typed = this.search.value;
    const found = matching(this.options, typed);
    this.#shown = found.length > (typed ? SAMPLE : SHOWN_WHOLE) ? found.slice(0, SAMPLE) : found;
    this.typedDigits = this.long ? digitsInNames(this.options, typed) : [];
    const keyed = this.#shown.slice(0, 9).map((option, index) => [String(index + 1), option]);
    if (this.nothing ?? this.#shown[9]) keyed.push(["0", this.nothing ?? this.#shown[9]]);
    this.#byDigit = new Map(keyed.filter(([digit]) => !this.typedDigits.includes(digit)));

    const listed = this.nothing && !this.long ? [...this.#shown, this.nothing] : this.#shown;
    this.list.replaceChildren(...listed.map((option) => this.#row(option)));
    this.list.scrollTop = 0;
    this.list.classList.toggle("searching", Boolean(typed.trim()));
    const digits = new Map([...this.#byDigit].map(([digit, option]) => [option, digit]));
    for (const [option, row] of this.#visibleRows()) say(row.lastElementChild, digits.get(option));
    peek(typed.trim() ? found[0] : undefined);
    const more = found.length - this.#shown.length;
    const note = more ? `Type to find the other ${more.toLocaleString("en")}.` : "";
    say(this.#part("more"), found.length ? note : `No option fits “${typed.trim()}”.`);
    this.#paint();
  }

  #row(option) {
    if (this.#rows.has(option)) return this.#rows.get(option);
    const row = fromTemplate("option-template");
    const [input, picture] = row.children;
    Object.assign(input, { type: this.many ? "checkbox" : "radio", name: `question-${this.number}`, value: option.id });
    row.classList.toggle("nothing", option === this.nothing);
    row.querySelector(".name").textContent = option.name;
    say(row.querySelector(".description"), option.description);
    if (option.example) Object.assign(picture, { src: option.example, hidden: false });
    input.addEventListener("click", () => this.#choose(option));
    for (const type of ["pointerenter", "focusin"]) row.addEventListener(type, () => peek(option));
    for (const type of ["pointerleave", "focusout"]) row.addEventListener(type, () => peek());
    this.#rows.set(option, row);
    return row;
  }

  #visibleRows() {
    return [...this.#shown, this.nothing].filter(Boolean).map((option) => [option, this.#row(option)]);
  }

  #paint() {
    for (const [option, row] of this.#visibleRows()) {
      row.firstElementChild.checked = this.#chosen.has(option);
      row.classList.toggle("right", Boolean(this.#right?.has(option)));
      row.classList.toggle("wrong", Boolean(this.#right && !this.#right.has(option) && this.#chosen.has(option)));
    }
    if (!this.long) return;
    // In a long list, a chosen option may be out of sight.
    const named = this.chosen.filter((option) => option !== this.nothing);
    if (!this.many) this.#part("hint").textContent = named[0]?.name ?? "";
    this.#part("hint").classList.toggle("picked", !this.many);
    this.#part("chosen").hidden = !this.many;
    if (this.many) this.#part("chosen").replaceChildren(...named.map((option) => this.#chip(option)));
  }

  #chip(option) {
    const chip = document.createElement("button");
    Object.assign(chip, { type: "button", textContent: option.name, ariaLabel: `Remove ${option.name}` });
    chip.addEventListener("click", () => this.#choose(option));
    return chip;
  }
}

/** Shows an option's example, large, beside the item. */
export function peek(option) {
  const card = byId("peek");
  card.hidden = !option?.example && !(option?.description?.length > 40);
  if (card.hidden) return;
  const [picture, name, description] = card.children;
  picture.hidden = !option.example;
  if (option.example) picture.src = option.example;
  say(name, option.name);
  say(description, option.description);
}
