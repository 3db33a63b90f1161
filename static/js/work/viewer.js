// Shows an item: its text, and its picture with zoom and pan.
import { byId } from "./dom.js";

const MOST_ZOOM = 16;
const ZOOM_STEP = 1.5;
const PAN_STEP = 80;

export class Viewer {
  status = "ready"; // or "loading", or "failed"
  #pictures = new Map(); // address → an image that is loaded, or on its way
  #pointers = new Map();
  #view = { scale: 1, x: 0, y: 0 };
  #frame = byId("frame");
  #image = null;

  constructor(changed) {
    this.changed = changed;
    const frame = this.#frame;
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.target.closest("button")) return;
      frame.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    });
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    frame.addEventListener("lostpointercapture", (event) => this.#pointers.delete(event.pointerId));
    frame.addEventListener("dblclick", (event) => {
      if (!event.target.closest("button")) this.#scaleBy(this.#view.scale > 1 ? 0 : 3, event);
    });
    byId("zoom").addEventListener("click", ({ target }) => this.zoom(target.closest("button")?.dataset.zoom));
    new ResizeObserver(() => this.#place()).observe(frame);
  }

  /** Loads and decodes these cards' pictures, and lets go of all others. */
  preload(cards) {
    const addresses = cards.map((card) => card.image_url).filter(Boolean);
    this.#pictures = new Map(addresses.map((address) => [address, this.#pictures.get(address) ?? this.#load(address)]));
  }

  show(card) {
    this.card = card;
    const text = byId("text");
    text.firstElementChild.textContent = card.text ?? "";
    text.hidden = !card.text;
    text.classList.toggle("lengthy", card.text?.length > 400);
    text.scrollTop = 0;
    this.#frame.hidden = !card.image_url;
    this.#image?.remove();
    this.#image = null;
    if (card.image_url) {
      const known = this.#pictures.get(card.image_url);
      this.#image = known && statusOf(known) !== "failed" ? known : this.#load(card.image_url);
      this.#pictures.set(card.image_url, this.#image);
      this.#frame.prepend(this.#image);
    }
    this.#scaleBy(0);
    this.#settle();
  }

  retry() {
    if (this.status === "failed") this.show(this.card);
  }

  zoom(direction) {
    this.#scaleBy({ in: ZOOM_STEP, out: 1 / ZOOM_STEP, fit: 0 }[direction] ?? 1);
  }

  pan(right, down) {
    this.#view.x -= right * PAN_STEP;
    this.#view.y -= down * PAN_STEP;
    this.#place();
  }

  #load(address) {
    const image = new Image();
    Object.assign(image, { alt: "The picture to label", draggable: false, referrerPolicy: "no-referrer" });
    image.onload = image.onerror = () => {
      if (image !== this.#image) return;
      this.#settle();
      this.changed();
    };
    image.src = address;
    image.decode().catch(() => {}); // onerror reports it
    return image;
  }

  #settle() {
    const status = this.#image ? statusOf(this.#image) : "ready";
    this.status = status;
    this.visibleSince = performance.now();
    if (this.#image) this.#image.hidden = status !== "ready";
    byId("zoom").hidden = status !== "ready";
    byId("loading").hidden = status !== "loading";
    byId("failed").hidden = status !== "failed";
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.#scaleBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), event); // a touchpad's pinch sets ctrlKey
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    this.#view.x += (event.clientX - before.clientX) / this.#pointers.size;
    this.#view.y += (event.clientY - before.clientY) / this.#pointers.size;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (!other) return this.#place();
    const gap = (pointer) => Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY) || 1;
    const middle = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
    this.#scaleBy(gap(event) / gap(before), middle);
  }

  /** The point under `focus` stays where it is. */
  #scaleBy(factor, focus) {
    const box = this.#frame.getBoundingClientRect();
    const x = focus ? focus.clientX - box.left - box.width / 2 : 0;
    const y = focus ? focus.clientY - box.top - box.height / 2 : 0;
    const scale = Math.min(Math.max(this.#view.scale * factor, 1), MOST_ZOOM);
    const growth = scale / this.#view.scale;
    this.#view = { scale, x: x + (this.#view.x - x) * growth, y: y + (this.#view.y - y) * growth };
    this.#place();
  }

  /** Keeps the picture from being dragged out of the frame. */
  #place() {
    const [view, image] = [this.#view, this.#image];
    if (!image) return;
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const fit = Math.min(width / image.naturalWidth, height / image.naturalHeight) * view.scale;
    const within = (offset, size, room) => {
      const slack = size > room ? (size - room) / 2 : 0;
      return Math.min(Math.max(offset, -slack), slack);
    };
    view.x = within(view.x, image.naturalWidth * fit, width);
    view.y = within(view.y, image.naturalHeight * fit, height);
    image.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
    this.#frame.classList.toggle("zoomed", view.scale > 1);
    byId("zoom-level").textContent = `${Math.round(view.scale * 100)}%`;
  }
}

function statusOf(image) {
  if (!image.complete) return "loading";
  return image.naturalWidth ? "ready" : "failed";
}
