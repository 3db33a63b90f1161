import { Desk } from "./desk.js";
import { byId, stored } from "./dom.js";
import { listenToKeys } from "./keys.js";

const setup = JSON.parse(byId("setup").textContent);
const desk = new Desk(setup, () => pinned() || showGuide(false));
const onClick = (id, action) => byId(id).addEventListener("click", action);

byId("answer").addEventListener("submit", (event) => {
  event.preventDefault();
  desk.submit();
});
onClick("back", () => desk.goBack());
onClick("look-back", () => desk.goBack());
onClick("cancel", () => desk.stopRevising());
onClick("broken", () => desk.skip("broken"));
function retryPicture() {
  desk.viewer.retry();
  desk.changed();
}
onClick("retry", retryPicture);
addEventListener("online", retryPicture);

const skipMenu = byId("skip-menu");
onClick("skip", () => desk.canSkip && skipMenu.showModal());
onClick("skip-menu", ({ target, detail }) => {
  if (detail > 1) return; // the rest of a double click on Skip
  const { reason, close } = target.closest("button")?.dataset ?? {};
  if (reason) desk.skip(reason);
  else if (target === skipMenu || close !== undefined) {
    skipMenu.close();
    desk.sheet.current?.focus();
  }
});
skipMenu.addEventListener("cancel", () => setTimeout(() => desk.sheet.current?.focus()));

// Written instructions are open until a worker's first answer, and later for as long as they want them.
const guide = byId("guide");
const guideKey = `crowdsite:guide:${setup.project}:${setup.member}`;
const preference = () => stored((storage) => storage.getItem(guideKey));
const pinned = () => preference() === "open";
function showGuide(open) {
  guide.hidden = !open;
  byId("toggle-guide").ariaExpanded = String(open);
}
showGuide(preference() ? pinned() : "written" in guide.dataset && !setup.recent.length);
onClick("toggle-guide", () => {
  showGuide(guide.hidden);
  if (setup.member) stored((storage) => storage.setItem(guideKey, guide.hidden ? "closed" : "open"));
});
for (const link of guide.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });

// These leave the focus on the question, so that Enter still submits.
for (const id of ["zoom", "toggle-guide"]) byId(id).addEventListener("mousedown", (event) => event.preventDefault());

// On a phone, leaving a search box moves the options, which must not happen in the middle of a tap.
byId("questions").addEventListener("mousedown", (event) => {
  if (document.activeElement.type === "search" && event.target.closest("label, button")) event.preventDefault();
});

// The second half of a double click must not land on the next item.
let turnAtClick = 0;
function dropStrayClick(event) {
  if (event.detail === 1) turnAtClick = desk.turns;
  if (event.detail < 2 || turnAtClick === desk.turns) return;
  event.preventDefault();
  event.stopPropagation();
}
document.addEventListener("click", dropStrayClick, { capture: true });

for (const type of ["keydown", "pointerdown", "wheel"]) {
  // After the event has had its effect: an answer renews the leases by itself.
  document.addEventListener(type, () => setTimeout(() => desk.line.noteInput()), { passive: true });
}
listenToKeys(desk);
desk.changed();
desk.line.run();
