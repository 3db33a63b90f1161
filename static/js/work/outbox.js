// Answers, revisions and skips that the server has not yet confirmed, oldest first.
// Each has a storage key of its own, so two tabs never overwrite each other's.
import { stored } from "./dom.js";

const VERSION = 1;

export class Outbox {
  constructor(project, member) {
    this.prefix = `crowdsite:outbox:${VERSION}:${project}:${member}:`;
    const keys = stored((storage) => Object.keys(storage).filter((key) => key.startsWith(this.prefix))) ?? [];
    const entries = keys.map((key) => stored((storage) => ({ ...JSON.parse(storage[key]), key, kept: true })));
    this.entries = entries.filter((entry) => entry?.card).sort((a, b) => a.order - b.order);
  }

  add(entry) {
    entry.order = Math.max(Date.now(), (this.entries.at(-1)?.order ?? 0) + 1);
    const key = `${this.prefix}${entry.order}:${entry.card.id}`;
    entry.kept = stored((storage) => (storage.setItem(key, JSON.stringify(entry)), true));
    entry.key = key;
    this.entries.push(entry);
  }

  /** One that has left storage was sent by another tab. Sending it again could undo a later revision. */
  first() {
    const waiting = (entry) => !entry.kept || stored((storage) => storage.getItem(entry.key)) !== null;
    this.entries = this.entries.filter(waiting);
    return this.entries[0];
  }

  remove(entry) {
    this.entries = this.entries.filter((other) => other !== entry);
    stored((storage) => storage.removeItem(entry.key));
  }
}
