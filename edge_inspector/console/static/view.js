// Describing what the page should hold, and making it so. Text only ever goes in as text, never as markup.

const SVG = "http://www.w3.org/2000/svg";
const PROPERTIES = new Set(["value", "checked"]); // what a person changes, so the attribute says nothing of them

class Wanted {
  constructor(tag, parts) {
    this.tag = tag;
    this.attributes = parts[0]?.constructor === Object ? parts.shift() : {};
    this.children = parts;
  }
}

/** `const { p } = tags` makes `p({ class: "quiet" }, "text", [more], isShown && another)`. */
export const tags = new Proxy({}, { get: (_, tag) => (...parts) => new Wanted(tag, parts) });

/** Changes only what differs, so focus, pictures and whatever is under a finger stay. `afterEvent` follows each handler. */
export function patch(parent, children, afterEvent) {
  const wanted = new Map(keyed(children, ""));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    if (wanted.has(node.key)) kept.set(node.key, node);
    else if (node.key) node.remove();
  }
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? Object.assign(create(child, parent), { key });
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    if (child instanceof Wanted) update(node, child, afterEvent);
    else if (node.data !== `${child}`) node.data = child;
  }
}

/** A child is known by its id or `key`, or else by its place among the others, shown or not. */
function* keyed(children, place) {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) yield* keyed(child, `${place}${index}.`);
    else if (child instanceof Wanted) yield [`${child.tag} ${child.attributes.key ?? child.attributes.id ?? place + index}`, child];
    else if (child || child === 0) yield [`text ${place}${index}`, child];
  }
}

function create(child, parent) {
  if (!(child instanceof Wanted)) return document.createTextNode("");
  const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

function update(node, { tag, attributes, children }, afterEvent) {
  const before = node.drawn ?? {};
  node.drawn = attributes;
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (name === "key" || PROPERTIES.has(name) || value === before[name]) continue;
    if (name.startsWith("on")) node[name] = value ? (event) => void (value(event), afterEvent()) : null;
    else if (name === "style") node.style.cssText = value ?? ""; // the content security policy refuses the attribute
    else if (value === false || value === undefined || value === null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
  patch(node, children, afterEvent);
  for (const name of PROPERTIES) {
    if (name in attributes && `${node[name]}` !== `${attributes[name]}`) node[name] = attributes[name];
  }
  if (tag === "dialog" && !node.open) node.showModal();
}
