// Keeps #live up to date. htmx polls; the reply is merged in node by node, so focus, scroll and typing stay.

const poll = document.getElementById("poll");
const stalled = document.getElementById("stalled");
let address = poll.getAttribute("hx-get");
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
function merge(shown, fresh, always) {
  if (shown.isEqualNode(fresh)) return true;
  if (shown.nodeName !== fresh.nodeName || shown.nodeType !== Node.ELEMENT_NODE) {
    shown.replaceWith(fresh.cloneNode(true));
    return true;
  }
  if (!always && inUse(shown)) return false;
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const old = [...shown.childNodes];
  for (const node of old.splice(fresh.childNodes.length)) node.remove();
  let whole = true;
  fresh.childNodes.forEach((node, place) => {
    if (old[place]) whole = merge(old[place], node, always) && whole;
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

function show(always = false) {
  if (waiting && merge(document.getElementById("live"), waiting, always)) waiting = null;
}

poll.addEventListener("htmx:configRequest", (event) => {
  if (document.hidden) event.preventDefault();
  event.detail.path = address;
  event.detail.headers.Shown = poll.dataset.stamp;
});

poll.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig } }) => {
  if (requestConfig.path !== address) return; // the filter has changed since
  stalled.hidden = xhr.status === 204 || take(xhr.responseText);
  show();
});

// Shows the same page under other parameters, in place.
export async function visit(wanted) {
  address = wanted;
  const html = await fetch(wanted).then((reply) => reply.text(), () => "");
  if (wanted !== address) return;
  if (!take(html)) return location.assign(wanted);
  history.replaceState(null, "", wanted);
  show(true);
}
