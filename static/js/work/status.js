// Everything around the item: progress and pay, unsaved answers, and why there is no item.
import { byId, say, showOnly } from "./dom.js";

const whole = new Intl.NumberFormat("en");

export function showProgress(line, currency) {
  showOnly("trouble", line.trouble);
  const unsaved = line.unsaved.length;
  const badge = byId("saving");
  if (badge) {
    say(badge, unsaved ? `${unsaved} unsaved` : "All saved");
    badge.classList.toggle("warning", unsaved > 0 && Boolean(line.trouble));
  }
  if (!line.hand) return;
  const { answered, quota, price } = line.hand;
  say(byId("count"), `${whole.format(answered)}${quota ? ` of ${whole.format(quota)}` : ""} answered`);
  Object.assign(byId("share"), { hidden: !quota, max: quota || 1, value: answered });
  say(byId("pay"), Number(price) ? `${money(answered * price, currency)} earned` : "");
  if (byId("price")) say(byId("price"), money(Number(price), currency));
}

export function showEnding(line, canGoBack) {
  // Until every answer is saved, the server's last word is out of date.
  const settled = line.hand && !line.unsaved.length && line.hand.state !== "working" && !line.awaitsCompletion;
  showOnly("state", settled ? line.hand.state : line.trouble ? "stalled" : "loading");
  say(byId("pause-reason"), line.hand?.pause_reason);
  byId("ending-actions").hidden = !settled;
  byId("look-back").hidden = !canGoBack;
  const completion = settled && line.completion;
  byId("completion").hidden = !completion?.note;
  if (!completion?.note) return;
  say(byId("completion-note"), completion.note);
  say(byId("completion-code"), completion.code);
  Object.assign(byId("completion-link"), { href: completion.address, hidden: !completion.code });
}

function money(amount, currency) {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: 4 };
  if (/^[a-z]{3}$/i.test(currency)) return amount.toLocaleString("en", { style: "currency", currency, ...digits });
  return `${amount.toLocaleString("en", digits)} ${currency}`;
}
