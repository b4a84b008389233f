// Building the page. Text only ever goes in as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Replace a node's children unless they would look the same, so that nothing moves under a finger. */
export function fill(id, ...children) {
  const draft = element("div", {}, ...children);
  if (draft.innerHTML !== $(id).innerHTML) $(id).replaceChildren(...draft.childNodes);
}

export const small = (text) => element("small", {}, text);
export const quiet = (...children) => element("p", { className: "quiet" }, ...children);
export const name = (text) => element("bdi", {}, text);
export const titled = (title, ...details) => element("div", {}, element("strong", {}, name(title)), quiet(...details));
export const row = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const inUnits = (mm, unit, digits = 1) => (mm / (unit === "yd" ? 914.4 : 1000)).toFixed(digits);
export const snapshot = ({ id }) => element("img", { src: `/api/defects/${id}/snapshot.jpg`, alt: `Defect ${id}` });
export const rate = (grade) => grade.points_per_100?.toFixed(1) ?? "–";

const VERDICTS = { pass: "✓ Pass", fail: "✕ Fail", incomplete: "Incomplete", "not inspected": "Not inspected" };

/** A verdict never stands without its coverage when cloth was missed. */
export function verdict(grade) {
  const word = element("span", { className: `verdict ${grade.verdict}` }, VERDICTS[grade.verdict]);
  const isPartial = grade.coverage_percent < 100 && grade.verdict !== "not inspected";
  return element("span", {}, word, " ", isPartial ? small(`${grade.coverage_percent}% inspected`) : "");
}

let messageTimer;

/** Errors stay until they are touched; other news fades. */
export function say(text, isError = false) {
  clearTimeout(messageTimer);
  const dismiss = () => ($("message").hidden = true);
  Object.assign($("message"), { textContent: text, className: isError ? "error" : "", hidden: false, onclick: dismiss });
  if (!isError) messageTimer = setTimeout(dismiss, 4000);
}

/** An event handler that ignores a second touch while it works, and shows why it failed. */
export function action(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    $("message").hidden = true;
    try {
      await work(event);
    } catch (error) {
      say(error.message, true);
    } finally {
      busy = false;
    }
  };
}

export const button = (label, work) => element("button", { type: "button", onclick: action(work) }, label);

/** Ask for a live picture again, unless the last one is still on its way. */
export function reload(image, path) {
  const now = Date.now();
  if (!image.complete && now - image.askedAt < 5000) return;
  image.askedAt = now;
  image.src = `/api/${path}?at=${now}`;
}
