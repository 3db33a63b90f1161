// A sketch of the labelling page that follows the form as one types.
const MOST_SHOWN = 12;
const form = document.querySelector("[data-previewed]");
const saved = JSON.parse(document.getElementById("saved-questions")?.textContent ?? "null");
const part = (name) => document.querySelector(`[data-shows="${name}"]`);
const typed = (name) => form.elements[name].value.trim();

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function distinctLines(text) {
  const found = new Map();
  for (const line of text.normalize().split("\n").map((line) => line.trim())) {
    if (line && !found.has(line.toLowerCase())) found.set(line.toLowerCase(), line);
  }
  return [...found.values()];
}

function typedQuestions() {
  const main = { name: typed("question"), kind: typed("kind"), options: distinctLines(typed("options")) };
  const features = [...form.querySelectorAll(".feature")].map((feature) => ({
    name: feature.querySelector("input").value,
    kind: "feature",
    options: distinctLines(feature.querySelector("textarea").value),
  }));
  return main.kind === "labels" ? [main] : [main, ...features];
}

function sketch({ name, kind, options }) {
  const choice = kind === "labels" ? "choice many" : "choice";
  const choices = options.slice(0, MOST_SHOWN).map((option) => make("li", choice, option));
  if (options.length && kind === "labels") choices.push(make("li", `${choice} muted`, "None apply"));
  const block = make("div", "stack tight", make("h3", "", name || "Your question"), make("ul", "chips", ...choices));
  const more = options.length - MOST_SHOWN;
  if (more > 0) block.append(make("p", "help", `and ${more.toLocaleString("en")} more. Workers search long lists by typing.`));
  if (!options.length) block.append(make("p", "help", "Its options appear here."));
  return block;
}

function draw() {
  part("name").textContent = typed("name") || "Your project";
  part("instructions").textContent = typed("instructions");
  part("questions").replaceChildren(...(saved ?? typedQuestions()).map(sketch));
}

form.addEventListener("input", draw);
addEventListener("pageshow", draw);
draw();
