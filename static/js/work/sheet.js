// The questions beside the item, and which of them the digits answer.
import { byId, say } from "./dom.js";
import { peek, Question } from "./question.js";

export class Sheet {
  questions = [];

  /** Called only between items, so that options never move under a worker's fingers. */
  use(task) {
    if (task === this.task) return;
    this.task = task;
    this.questions = task.questions.map((asked, number) => new Question(asked, number, (one) => this.move(one, 1)));
    for (const question of this.questions) question.element.addEventListener("focusin", () => this.#point(question));
    const pane = byId("questions");
    pane.replaceChildren(...this.questions.map((question) => question.element));
    // The main question's options get a line each, if everything still fits.
    pane.classList.add("roomy");
    pane.classList.toggle("roomy", pane.scrollHeight <= pane.clientHeight);
  }

  get ids() {
    return this.questions.flatMap((question) => question.ids);
  }

  /** Unlike `ids`, this keeps "None apply". */
  get draft() {
    return this.questions.map((question) => question.chosen.map((option) => option.id));
  }

  /** Shows a finished answer's `options`, an unfinished `draft`, or a blank sheet. */
  reset({ options, draft }) {
    this.questions.forEach((question, number) => question.reset(options ?? draft?.[number], Boolean(options)));
    byId("feedback").hidden = true;
    byId("questions").scrollTop = 0;
    peek();
    this.#point(this.questions[0]);
  }

  set locked(locked) {
    for (const question of this.questions) question.element.disabled = locked;
  }

  move(from, by) {
    const next = this.questions[from.number + by] ?? from;
    this.#point(next);
    next.focus();
  }

  /** Says in place what is missing, and goes there. */
  check() {
    for (const question of this.questions) question.showMissing();
    const missing = this.questions.find((question) => !question.isAnswered);
    if (missing) this.move(missing, 0);
    return !missing;
  }

  showFeedback({ correct, options, explanation }) {
    const known = this.questions.map((question) => [question, question.showRight(options)]).filter(([, right]) => right.length);
    const exact = known.every(([question, right]) => right.every((option) => question.chosen.includes(option)));
    const names = known.map(([question, right]) => `${question.name}: ${right.map((option) => option.name).join(", ")}`);
    const box = byId("feedback");
    const [verdict, answer, reason] = box.children;
    say(verdict, correct ? (exact ? "Correct." : "Nearly.") : "Not quite.");
    say(answer, correct && exact ? "" : `The right answer is ${names.join("; ")}.`);
    say(reason, explanation);
    box.classList.toggle("warning", !(correct && exact));
    box.hidden = false;
  }

  #point(question) {
    this.current = question;
    for (const other of this.questions) other.element.classList.toggle("current", other === question);
  }
}
