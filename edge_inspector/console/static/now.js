// The Now page: the live picture, the main figures, and what to do about a fault.

import { get } from "./api.js";
import { $, element, fill, inUnits, reload, small, snapshot, verdict } from "./dom.js";

export function show(status) {
  const { unit, cameras } = status;
  fill("speed", inUnits(status.speed_m_per_min * 1000, unit, Math.abs(status.speed_m_per_min) < 10 ? 2 : 1), " ", small(`${unit}/min`));
  fill("position", inUnits(status.position_mm, unit), " ", small(unit));
  fill("now-style", status.style?.name ?? "None yet");
  fill("now-roll", status.roll.name);
  fill("faults", ...status.faults.map(advice));
  if ($("pictures").children.length !== cameras.length) {
    fill("pictures", ...cameras.map((camera) => element("img", { alt: `Live picture from ${camera}` })));
  }
  cameras.forEach((_, index) => reload($("pictures").children[index], `cameras/${index}/picture.jpg`));
}

export async function refresh(status) {
  const ask = (...question) => get(...question).catch(() => undefined); // a full disk can leave the roll unrecorded
  const path = `rolls/${status.roll.id}`;
  const [roll, listing] = await Promise.all([ask(path), ask(`${path}/defects`, { limit: 1 })]);
  showLastDefect(listing?.defects[0], status.unit);
  fill("now-defects", roll?.defect_count ?? "–");
  fill("now-grade", roll ? verdict(roll.grade) : "–");
}

/** By the time the weaver looks up at an alarm, its defect has left the live picture. */
function showLastDefect(defect, unit) {
  const place = defect && (defect.called_false ? "called false" : `${inUnits(defect.start_mm, unit, 2)}\u00a0${unit}`);
  fill("last-defect-title", defect ? `Defect ${defect.id}, ${place}` : "Last defect");
  if (!defect?.has_snapshot) return fill("last-defect", defect ? "No picture" : "–");
  fill("last-defect", element("a", { href: "#roll" }, snapshot(defect)));
}

function advice(fault) {
  const message = fault.message[0].toUpperCase() + fault.message.slice(1);
  return element("div", { className: "card fault" }, element("strong", {}, message), element("p", {}, fault.advice));
}
