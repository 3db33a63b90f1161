// Keeps #live up to date. htmx polls; the reply is merged in node by node, so focus, scroll and typing stay.

const poll = document.getElementById("poll");
const stalled = document.getElementById("stalled");
let waiting = null; // the newest content, while part of it is held back

// A list stays as it is while the reader aims at something in it, or a click could hit another row.
function inUse(element) {
  if (element.matches("select")) return element.matches(":focus");
  if (!element.matches("[data-list]")) return false;
  const selection = getSelection();
  const aimedAt = matchMedia("(hover: hover)").matches ? ":is(a, button):is(:hover, :focus)" : ":is(a, button):focus";
  return element.querySelector(aimedAt) || (!selection.isCollapsed && element.contains(selection.anchorNode));
}

// Returns whether all of `fresh` was taken.
function merge(shown, fresh) {
  if (shown.isEqualNode(fresh)) return true;
  if (shown.nodeName !== fresh.nodeName || shown.nodeType !== Node.ELEMENT_NODE) {
    shown.replaceWith(fresh.cloneNode(true));
    return true;
  }
  if (inUse(shown)) return false;
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const old = [...shown.childNodes];
  for (const node of old.splice(fresh.childNodes.length)) node.remove();
  let whole = true;
  fresh.childNodes.forEach((node, place) => {
    if (old[place]) whole = merge(old[place], node) && whole;
    else shown.append(node.cloneNode(true));
  });
  return whole;
}

function take(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  waiting = page.getElementById("live");
  if (waiting) poll.dataset.stamp = page.getElementById("poll").dataset.stamp;
  return Boolean(waiting);
}

function show() {
  if (waiting && merge(document.getElementById("live"), waiting)) waiting = null;
}

poll.addEventListener("htmx:configRequest", (event) => {
  if (document.hidden) event.preventDefault();
  event.detail.headers.Shown = poll.dataset.stamp;
});

poll.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.path !== poll.getAttribute("hx-get")) return; // the filter has changed since
  stalled.hidden = xhr.status === 204 || take(xhr.responseText);
  show();
});

// Shows the same page under other parameters, in place.
export async function visit(address) {
  poll.setAttribute("hx-get", address);
  window.htmx.process(poll);
  const html = await fetch(address).then((reply) => reply.text(), () => "");
  if (address !== poll.getAttribute("hx-get")) return;
  if (!take(html)) return location.assign(address);
  history.replaceState(null, "", address);
  show();
}
