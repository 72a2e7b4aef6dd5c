// Builds elements, and patches the page to match them. A string is only ever text.

/** @typedef {Node | string | false | undefined | {[Symbol.iterator](): Iterator<Child>}} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => void)>} Attributes */

const svgTags = new Set(["svg", "path"]);
const events = /** @type {const} */ (["onclick", "oninput", "onchange", "onsubmit"]);

/**
 * Builds an element. An attribute that starts with `--` is a CSS variable, and `data-key` identifies it between draws.
 * @param {string} tag a name and its classes, as in `td.number`
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = svgTags.has(name) ? document.createElementNS("http://www.w3.org/2000/svg", name) : document.createElement(name);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (typeof value === "function") Object.assign(element, { [key]: value });
    else if (key.startsWith("--")) element.style.setProperty(key, String(value));
    else element.setAttribute(key, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (!child) return;
  if (typeof child === "string" || child instanceof Node) parent.append(child);
  else for (const each of child) append(parent, each);
}

/**
 * Makes parent hold children. Elements that stay are kept, and so are focus, selection and scrolling.
 * @param {Element} parent @param {Child} children
 */
export function draw(parent, children) {
  const focused = document.activeElement;
  patchChildren(parent, h("div", {}, children));
  // An element loses the focus when it moves among its siblings.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** Names each child by its key, or else by its place among those of its kind. @param {Element} parent */
function identify(parent) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return new Map([...parent.childNodes].map((node) => {
    const kind = node instanceof Element ? `${node.nodeName} ${node.getAttribute("data-key") ?? node.getAttribute("class")}` : "text";
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${seen.get(kind)} ${kind}`, node];
  }));
}

/** @param {Element} parent @param {Element} model */
function patchChildren(parent, model) {
  const present = identify(parent), wanted = identify(model);
  for (const [key, node] of present) if (!wanted.has(key)) node.remove();
  let next = parent.firstChild;
  for (const [key, node] of wanted) {
    const kept = present.get(key);
    if (kept) patch(kept, node);
    if (kept === next) next = kept.nextSibling;
    else parent.insertBefore(kept ?? node, next);
  }
}

/** @param {Node} node @param {Node} model */
function patch(node, model) {
  if (!isStyled(node) || !isStyled(model)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return;
  }
  const value = isField(model) ? model.value : "";
  patchAttributes(node, model);
  patchChildren(node, model);
  if (isField(node) && node !== document.activeElement) node.value = value;
  if (node instanceof HTMLInputElement) node.checked = node.defaultChecked;
}

/** @param {HTMLElement | SVGElement} element @param {HTMLElement | SVGElement} model */
function patchAttributes(element, model) {
  for (const name of element.getAttributeNames()) if (!model.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (element.getAttribute(name) === value) continue;
    // The Content-Security-Policy refuses a style attribute, but not its properties.
    if (name === "style") for (const key of model.style) element.style.setProperty(key, model.style.getPropertyValue(key));
    else element.setAttribute(name, value);
  }
  for (const name of events) Object.assign(element, { [name]: model[name] });
}

/** @param {unknown} node */
const isStyled = (node) => node instanceof HTMLElement || node instanceof SVGElement;

/** @param {unknown} node */
const isField = (node) => node instanceof HTMLInputElement || node instanceof HTMLSelectElement;

/** The value of the field that an event came from. @param {Event} event */
export const valueOf = ({ target }) => (isField(target) ? target.value : "");
