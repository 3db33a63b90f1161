// Which item is in front of the worker, and what Submit, Skip and Back do to it.
import { byId, say, showOnly } from "./dom.js";
import { Line, PreviewLine } from "./line.js";
import { Sheet } from "./sheet.js";
import { showEnding, showProgress } from "./status.js";
import { Viewer } from "./viewer.js";

export class Desk {
  shown = null; // the turn on the screen: `#fresh`, or one of `#earlier`
  turns = 0; // how often the screen has changed
  #fresh = null; // {card, stage, draft, seconds}, and in training {marking, marked}
  #earlier; // answers that can be revised, as {card, options}, oldest first
  #stepsBack = 0;
  #handled = new Set(); // a reply to an older request still lists these items
  #trouble = null;

  /** `answered` is called with each new answer. */
  constructor(setup, answered) {
    this.setup = setup;
    this.answered = answered;
    this.#earlier = setup.recent;
    this.sheet = new Sheet();
    this.viewer = new Viewer(() => this.changed());
    this.line = new (setup.samples ? PreviewLine : Line)(setup, this);
    for (const entry of this.line.unsaved) this.#remember(entry);
  }

  get isRevising() {
    return this.#stepsBack > 0;
  }

  get canChoose() {
    return Boolean(this.shown) && !this.shown.marking && this.viewer.status !== "failed";
  }

  get canSkip() {
    return Boolean(this.shown) && !this.isRevising && !this.shown.marking;
  }

  get canGoBack() {
    return this.#stepsBack < this.#earlier.length && !this.#fresh?.marking;
  }

  submit() {
    const turn = this.shown;
    if (turn?.marked) return this.#moveOn();
    if (!this.canChoose || this.viewer.status !== "ready" || !this.sheet.check()) return;
    const answer = { card: turn.card, options: this.sheet.ids, offer: this.sheet.task.offer };
    if (this.isRevising) {
      this.#send({ kind: "revision", ...answer });
      return this.stopRevising();
    }
    this.answered();
    this.#send({ kind: "answer", ...answer, stage: turn.stage, seconds: this.#secondsSpent() });
    if (turn.stage !== "training") return this.#moveOn();
    turn.marking = true;
    this.changed();
  }

  skip(reason) {
    if (!this.canSkip) return;
    this.#send({ kind: "skip", card: this.shown.card, reason });
    this.#moveOn();
  }

  goBack() {
    if (!this.canGoBack) return;
    if (this.#fresh && !this.isRevising) {
      Object.assign(this.#fresh, { draft: this.sheet.draft, seconds: this.#secondsSpent() });
    }
    this.#stepsBack += 1;
    this.changed();
  }

  stopRevising() {
    this.#stepsBack = 0;
    this.changed();
  }

  saved(entry, { feedback }) {
    const turn = this.#fresh;
    if (!turn?.marking || turn.card.id !== entry.card.id) return;
    turn.marked = true;
    if (feedback) this.sheet.showFeedback(feedback);
    else this.#fresh = null;
  }

  refused({ kind, card }, status, message) {
    if (kind === "skip") return;
    if (this.#fresh?.card.id === card.id) this.#fresh = null;
    this.#earlier = this.#earlier.filter((turn) => turn.card.id !== card.id);
    this.#stepsBack = this.#earlier.includes(this.shown) ? this.#earlier.length - this.#earlier.indexOf(this.shown) : 0;
    const again = kind === "answer" && status === 400; // the lease stands, so the item comes back
    if (again) this.#handled.delete(card.id);
    let cause = message;
    if (again) cause = "The options have changed, so that item will be shown again.";
    else if (status === 400) cause = "The options have changed, so your earlier answer stands.";
    else if (status === 404) cause = "Its item was skipped in another tab, or has left the project.";
    else if (kind === "answer") cause = "You had already answered that item in another tab, and the first answer stands.";
    say(byId("refusal"), `One answer was not saved. ${cause}`);
  }

  /** Brings the screen up to date. A reply never swaps the item that the worker is looking at for another. */
  changed() {
    const { hand, trouble } = this.line;
    const waiting = (hand?.items ?? []).filter((card) => !this.#handled.has(card.id));
    if (hand?.state === "paused" && !this.#fresh?.marking) this.#fresh = null;
    // Another tab sent the practice answer, and got its feedback.
    if (this.#fresh?.marking && !this.#fresh.marked && !this.line.unsaved.length) this.#fresh = null;
    if (!this.#fresh && waiting.length) this.#fresh = { card: waiting[0], stage: hand.stage, seconds: 0 };
    const turn = this.isRevising ? this.#earlier.at(-this.#stepsBack) : this.#fresh;
    this.viewer.preload([...[turn, this.#fresh].filter(Boolean).map(({ card }) => card), ...waiting]);
    if (this.#trouble && !trouble) this.viewer.retry();
    this.#trouble = trouble;

    const isNew = turn !== this.shown;
    if (isNew) this.#show(turn);
    showProgress(this.line, this.setup.currency);
    if (turn) this.#showControls(turn, isNew);
    else showEnding(this.line, this.canGoBack);
    if (isNew && !turn) byId("ending").focus();
  }

  #show(turn) {
    this.shown = turn;
    this.turns += 1;
    byId("skip-menu").close();
    byId("item").hidden = byId("answer").hidden = !turn;
    byId("ending").hidden = Boolean(turn);
    if (!turn) return;
    this.sheet.use(this.line.task);
    this.sheet.reset(turn);
    this.viewer.show(turn.card);
    byId("announce").textContent = `${this.isRevising ? "Earlier" : "New"} item. ${turn.card.text?.slice(0, 500) ?? ""}`;
  }

  #showControls(turn, isNew) {
    showOnly("mode", this.isRevising ? "revising" : turn.stage);
    say(byId("steps-back"), String(this.#stepsBack));
    byId("back").disabled = !this.canGoBack;
    byId("skip").disabled = !this.canSkip;
    byId("broken").disabled = !this.canSkip || Boolean(this.line.trouble); // then the item is hardly at fault
    byId("skip").hidden = this.isRevising;
    byId("cancel").hidden = !this.isRevising;
    const submit = byId("submit");
    const [word, usable] = turn.marking
      ? [turn.marked ? "Continue" : "Checking…", turn.marked]
      : [this.isRevising ? "Save change" : "Submit", this.viewer.status === "ready"];
    say(submit.firstElementChild, word);
    submit.disabled = !usable;

    const unlocking = this.canChoose && this.sheet.current?.element.disabled;
    this.sheet.locked = !this.canChoose;
    if (this.canChoose && (isNew || unlocking)) this.sheet.current?.focus();
    else if (turn.marked) submit.focus();
  }

  #secondsSpent() {
    return this.#fresh.seconds + Math.round(performance.now() - this.viewer.visibleSince) / 1000;
  }

  #send(entry) {
    say(byId("refusal"), "");
    this.#remember(entry);
    this.line.send(entry);
  }

  #remember({ kind, card, options, stage }) {
    this.#handled.add(card.id);
    const known = this.#earlier.find((turn) => turn.card.id === card.id);
    if (known && options) known.options = options;
    else if (kind === "answer" && stage === "working") {
      this.#earlier = [...this.#earlier, { card, options }].slice(-this.setup.revisable);
    }
  }

  #moveOn() {
    this.#fresh = null;
    this.changed();
  }
}
