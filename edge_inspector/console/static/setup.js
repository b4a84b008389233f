// The Set-up page: a live aid for focus and exposure.

import { get } from "./api.js";
import { $, button, element, fill, reload } from "./dom.js";

export const REFRESH_MS = 400;
let camera = 0;
let best = 0; // the highest sharpness seen: the number has no meaning across cloths, so it is shown against this

export function open() {
  best = 0;
}

export function show({ cameras }) {
  const choose = (index) => () => ([camera, best] = [index, 0]);
  const choices = cameras.map((title, index) => Object.assign(button(title, choose(index)), { ariaPressed: index === camera }));
  fill("camera-choice", ...(cameras.length > 1 ? choices : []));
  reload($("detail"), `cameras/${camera}/detail.jpg`);
}

export async function refresh() {
  const asked = camera;
  const aid = await get(`cameras/${camera}/aid`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (asked !== camera) return;
  if (!aid) return showNoPicture();
  best = Math.max(best, aid.sharpness);
  const share = (sharpness, of) => `${of ? Math.round((100 * sharpness) / of) : 0}%`;
  $("focus").value = best ? aid.sharpness / best : 0;
  fill("focus-value", `${share(aid.sharpness, best)} of best seen`);
  fill("zones", ...aid.zones.map((zone) => element("span", {}, share(zone, Math.max(...aid.zones)))));
  fill("exposure-value", aid.exposure[0].toUpperCase() + aid.exposure.slice(1));
  fill("exposure-advice", aid.advice);
  const tallest = Math.max(...aid.histogram);
  $("histogram").setAttribute("d", `M0 20${aid.histogram.map((count) => `V${20 - (19 * count) / tallest}h1`).join("")}V20`);
}

function showNoPicture() {
  $("focus").value = 0;
  $("histogram").removeAttribute("d");
  for (const id of ["focus-value", "exposure-value"]) fill(id, "No picture");
  for (const id of ["zones", "exposure-advice"]) fill(id);
}

$("forget-best").onclick = open;
