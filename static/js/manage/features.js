// Adds and removes the features of a new project.
const list = document.getElementById("features");
const add = document.getElementById("add-feature");
const form = add.form;

function renumber() {
  [...list.children].forEach((feature, place) => {
    for (const name of ["name", "id", "for", "aria-describedby"]) {
      for (const element of feature.querySelectorAll(`[${name}]`)) {
        element.setAttribute(name, element.getAttribute(name).replace(/features-[^-]+/, `features-${place}`));
      }
    }
  });
  form.elements["features-TOTAL_FORMS"].value = list.children.length;
  form.dispatchEvent(new Event("input"));
}

add.addEventListener("click", () => {
  list.append(document.getElementById("blank-feature").content.cloneNode(true));
  renumber();
  list.lastElementChild.querySelector("input").focus();
});

list.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-remove-feature]")) return;
  target.closest(".feature").remove();
  renumber();
  add.focus();
});

// Going back restores the count that was sent, but not the features that were added.
form.addEventListener("submit", renumber);
