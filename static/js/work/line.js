// The line to the server. One request runs at a time, so replies arrive in the order they were made.
import { Outbox } from "./outbox.js";

const TIMEOUT = 20_000;
const RENEW_AFTER = 90_000; // a lease lasts five minutes
const FIRST_RETRY = 1000;
const FIRST_POLL = 2000;
const LONGEST_WAIT = 15_000;
const RESTING_POLL = 30_000;

/** Nothing can be sent for now. The message is "offline", "signed-out" or "shut-out". */
class Trouble extends Error {}

export class Line {
  hand = null; // the server's latest word
  completion = null; // what a Prolific participant takes back
  trouble = null;
  #due = "renew/"; // the call to make once the outbox is empty
  #renewed = Date.now();
  #running = false;
  #waits = 0;
  #timer;

  /** `listener` has saved(entry, reply), refused(entry, status, message) and changed(). */
  constructor(setup, listener) {
    this.setup = setup;
    this.task = setup.task;
    this.token = setup.token;
    this.listener = listener;
    this.outbox = new Outbox(setup.project, setup.member);
    addEventListener("online", () => this.run());
    document.addEventListener("visibilitychange", () => this.#poll());
    addEventListener("beforeunload", (event) => {
      // A stored answer survives, but only reaches the server if the worker comes back.
      const atRisk = (entry) => !entry.kept || this.trouble === "offline";
      if (this.unsaved.some(atRisk)) event.preventDefault();
    });
  }

  get unsaved() {
    return this.outbox.entries;
  }

  /** A Prolific participant must not be told that they are done before their code is known. */
  get awaitsCompletion() {
    return this.setup.prolific && !this.completion && !["working", "waiting", "closed"].includes(this.hand.state);
  }

  send(entry) {
    this.outbox.add(entry);
    this.#due ??= "next/"; // dropped when the last entry's reply brings the hand
    this.#renewed = Date.now();
    this.run();
  }

  /** Only input keeps leases, so an idle tab gives its items back. */
  noteInput() {
    if (this.hand?.state !== "working" || Date.now() - this.#renewed < RENEW_AFTER) return;
    this.#renewed = Date.now();
    this.#due = "renew/";
    this.run();
  }

  async run() {
    if (this.#running) return;
    this.#running = true;
    clearTimeout(this.#timer);
    try {
      while (await this.#step()) {
        this.trouble = null;
        this.listener.changed();
      }
      this.trouble = null;
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      this.trouble = error.message;
    } finally {
      this.#running = false;
      this.#schedule();
      this.listener.changed();
    }
  }

  /** Does the most pressing thing, and says whether there was one. */
  async #step() {
    const entry = this.outbox.first();
    if (entry) {
      await this.#deliver(entry);
    } else if (this.#due) {
      const { ok, body } = await this.#call(this.setup.api + this.#due);
      if (!ok) throw new Trouble("offline");
      this.#due = null;
      await this.#take(body);
    } else if (this.setup.prolific && !this.completion && this.hand.state !== "working") {
      const { ok, body } = await this.#call(`${location.pathname}finish/`);
      if (!ok) throw new Trouble("offline");
      await this.#take(body.hand);
      this.completion = body.completion;
    } else {
      return false;
    }
    return true;
  }

  async #deliver(entry) {
    const { kind, card, options, offer, seconds, reason } = entry;
    const [path, method, content] = {
      answer: ["answers/", "POST", { item: card.id, options, offer, seconds }],
      revision: [`answers/${card.id}/`, "PUT", { options, offer }],
      skip: ["skips/", "POST", { item: card.id, reason }],
    }[kind];
    const { ok, status, body } = await this.#call(this.setup.api + path, method, content);
    if (ok) await this.#take(body);
    else if (status === 400) await this.#refresh(); // an option on the page has been deleted
    this.outbox.remove(entry);
    if (ok && !this.unsaved.length) this.#due = null;
    if (ok) this.listener.saved(entry, body);
    else this.listener.refused(entry, status, body.error.message);
  }

  async #take(hand) {
    if (hand.schema !== this.task.schema) await this.#refresh();
    const unchanged = hand.state === this.hand?.state && hand.answered === this.hand.answered;
    if (!unchanged || !this.completion?.note) this.completion = null;
    this.hand = hand;
  }

  /** Returns the site's own verdict. Anything else, such as a proxy's error page, is worth another try. */
  async #call(address, method = "POST", content = {}) {
    const attempt = () =>
      request(address, {
        method,
        headers: { "Content-Type": "application/json", "X-CSRFToken": this.token },
        body: JSON.stringify(content),
      });
    let reply = await attempt();
    // Signing in changes the token, so nothing is ever sent in another person's name.
    if ([401, 403, 404].includes(reply.status)) {
      await this.#refresh();
      reply = await attempt();
    }
    if (reply.ok || ([400, 404, 409].includes(reply.status) && reply.body?.error)) return reply;
    throw new Trouble("offline");
  }

  async #refresh() {
    const { ok, status, body } = await request(`${location.pathname}refresh/`);
    if (status === 401) throw new Trouble("signed-out");
    if (status === 404 || (ok && body.member !== this.setup.member)) throw new Trouble("shut-out");
    if (!ok) throw new Trouble("offline");
    this.token = body.token;
    if (body.task.schema !== this.task.schema) this.task = body.task;
  }

  #schedule() {
    const state = this.hand?.state;
    const backOff = (first) => Math.min(first * 1.5 ** this.#waits++, LONGEST_WAIT);
    const later = (action, delay) => (this.#timer = setTimeout(action, delay * (1 + Math.random() / 4)));
    if (this.trouble) later(() => this.run(), backOff(FIRST_RETRY));
    else if (state === "waiting") later(() => this.#poll(), backOff(FIRST_POLL));
    else this.#waits = 0;
    if (!this.trouble && !["working", "waiting"].includes(state)) later(() => this.#poll(), RESTING_POLL);
  }

  /** A hidden tab asks for nothing: it would hold items that nobody sees. */
  #poll() {
    if (document.hidden) return;
    const finished = this.completion?.code && !["waiting", "closed"].includes(this.hand.state);
    if (this.hand?.state !== "working" && !finished) this.#due ??= "next/";
    this.run();
  }
}

async function request(address, options) {
  try {
    const response = await fetch(address, { ...options, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT) });
    if (response.type === "opaqueredirect") return { ok: false, status: 401 }; // to the sign-in page
    const isJson = response.headers.get("Content-Type")?.includes("json");
    return { ok: response.ok && isJson, status: response.status, body: isJson ? await response.json() : null };
  } catch {
    throw new Trouble("offline");
  }
}

/** Stands in for the line in a manager's preview: deals the same samples round and round, and saves nothing. */
export class PreviewLine {
  unsaved = [];
  #dealt = 0;

  constructor(setup, listener) {
    this.samples = setup.samples;
    this.task = setup.task;
    this.listener = listener;
    this.hand = { state: "working", stage: "working", answered: 0, price: setup.price };
    this.hand.items = [this.#deal(), this.#deal()];
  }

  send({ kind }) {
    if (kind === "answer") this.hand.answered += 1;
    if (kind !== "revision") this.hand.items = [this.hand.items[1], this.#deal()];
  }

  noteInput() {}

  run() {
    this.listener.changed();
  }

  #deal() {
    return { ...this.samples[this.#dealt % this.samples.length], id: String(this.#dealt++) };
  }
}
