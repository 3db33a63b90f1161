// Filters that apply at once, and the tips of charts.

import { visit } from "./live.js";

function apply(event) {
  const form = event.target.closest("form[data-instant]");
  if (!form) return;
  event.preventDefault();
  const filled = [...new FormData(form)].filter(([, value]) => value);
  visit(`${location.pathname}?${new URLSearchParams(filled)}`);
}

document.addEventListener("change", apply);
document.addEventListener("submit", apply);

const tip = document.body.appendChild(Object.assign(document.createElement("div"), { className: "tip", hidden: true }));

document.addEventListener("pointerover", ({ target }) => {
  tip.hidden = !target.dataset?.tip;
  if (tip.hidden) return;
  tip.textContent = target.dataset.tip;
  tip.style.left = "0";
  const mark = target.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(4, Math.min(room, mark.x + (mark.width - tip.offsetWidth) / 2))}px`;
  tip.style.top = `${scrollY + mark.y - tip.offsetHeight - 6}px`;
});

// A finger cannot hover, so its first tap on a mark only shows the tip.
let tapped = null;

document.addEventListener("click", ({ target, pointerType }) => {
  if (target.dataset?.href && (pointerType !== "touch" || target === tapped)) location.assign(target.dataset.href);
  tapped = target;
});
