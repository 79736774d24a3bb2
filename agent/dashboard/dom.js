// Changes the page in place and only ever as text, so focus and selections outlive a refresh.

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives `parent` one child for each item, keeping the child whose key it has seen before. */
export function reconcile(parent, items, keyOf, create, update) {
  const wanted = new Set(items.map(keyOf));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.key)) kept.set(child.key, child);
    else child.remove();
  }
  items.forEach((item, place) => {
    const child = kept.get(keyOf(item)) ?? Object.assign(create(item), { key: keyOf(item) });
    if (parent.children[place] !== child) parent.insertBefore(child, parent.children[place] ?? null);
    update?.(child, item);
  });
}

let fading;

/** A `lasting` message stays until the next one. */
export function toast(message, { lasting = false } = {}) {
  write($("#toast"), message);
  clearTimeout(fading);
  if (!lasting) fading = setTimeout(() => write($("#toast"), ""), 4000 + 50 * message.length);
}
