// Keys for the review queue and the audit: digits choose, / finds, and buttons name their own key.
const ballots = [...document.querySelectorAll(".ballot")];
let current = ballots[0];

const shownLines = (ballot) => [...ballot.querySelectorAll("label:not([hidden])")];

function numberLines() {
  for (const key of document.querySelectorAll(".ballot kbd")) key.textContent = "";
  shownLines(current).slice(0, 9).forEach((line, index) => (line.querySelector("kbd").textContent = index + 1));
}

function choose(line) {
  const input = line?.querySelector("input");
  if (!input) return;
  input.click();
  const next = input.type === "radio" && ballots[ballots.indexOf(current) + 1];
  (next ? (next.querySelector(":checked") ?? next.querySelector(".lines input")) : input).focus();
}

function narrow(ballot, text) {
  for (const line of ballot.querySelectorAll("label")) {
    line.hidden = !line.querySelector(".name").textContent.toLowerCase().includes(text.trim().toLowerCase());
  }
  numberLines();
}

for (const ballot of ballots) {
  ballot.addEventListener("focusin", () => {
    current = ballot;
    numberLines();
  });
  const search = ballot.querySelector("[type=search]");
  search?.addEventListener("input", () => narrow(ballot, search.value));
  search?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    if (search.value) choose(shownLines(ballot)[0]);
    narrow(ballot, (search.value = ""));
  });
}
if (current) numberLines();

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("textarea, select, [type=search], [type=number]")) return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  const button = [...document.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key.toLowerCase() === key.toLowerCase(),
  );
  // A held key must not decide item after item.
  if (button) event.repeat || button.click();
  else if (current && /^[1-9]$/.test(key)) choose(shownLines(current)[key - 1]);
  else if (current && key === "/") current.querySelector("[type=search]")?.focus();
  else return;
  event.preventDefault();
});
