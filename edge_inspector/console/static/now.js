// The Now page: the live picture, the main figures, and what to do about a fault.

import { get } from "./api.js";
import { $, element, fill, inUnits, reload, small, verdict } from "./dom.js";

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
  const roll = await get(`rolls/${status.roll.id}`).catch(() => undefined); // a full disk can leave it unrecorded
  fill("now-defects", roll?.defect_count ?? "–");
  fill("now-grade", roll ? verdict(roll.grade) : "–");
}

function advice(fault) {
  const message = fault.message[0].toUpperCase() + fault.message.slice(1);
  return element("div", { className: "card fault" }, element("strong", {}, message), element("p", {}, fault.advice));
}
