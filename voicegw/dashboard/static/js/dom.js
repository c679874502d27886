// Builds elements. Strings only ever become text nodes, so nothing that a user or a model wrote is parsed as HTML.

export const byId = (id) => document.getElementById(id);

/** element("p.note", {lang: "ml", "--at": "5%"}, ...children). The attributes are optional; falsy children are dropped. */
export function element(tagAndClasses, ...children) {
  const [tag, ...classes] = tagAndClasses.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A share as a CSS length. */
export const lengthOf = (part, whole) => `${(100 * part) / (whole || 1)}%`;

export const emptyState = (title, hint) => element("div.empty", element("p", title), element("p.note", hint));

/** A description list of [name, value] pairs, without those that have no value. */
export function pairs(className, entries) {
  const known = entries.filter(([, value]) => value);
  return element(`dl.${className}`, known.map(([name, value]) => element("div", element("dt", name), element("dd", value))));
}

const shownData = new WeakMap();

/** Redraws only when the data changed, and puts the focus back on the element with the same data-key. */
export function show(container, data, draw) {
  const serialised = JSON.stringify(data);
  if (shownData.get(container) === serialised) return;
  shownData.set(container, serialised);
  const focusedKey = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...[draw(data)].flat().filter(Boolean));
  if (focusedKey) container.querySelector(`[data-key="${CSS.escape(focusedKey)}"]`)?.focus({ preventScroll: true });
}
