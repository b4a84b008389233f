// The Set-up page: a live aid for focus and exposure.

import { actions, heading, picture, plainButton, quiet } from "../controls.js";
import { errorOf } from "../store.js";
import { percent } from "../terms.js";
import { tags } from "../view.js";
import { t } from "../words.js";

const { div, figcaption, figure, h3, meter, p, path, span, strong, svg } = tags;
const EVERY_MS = 400;
const PAST_THE_PEAK = 0.85;
const JITTER = 0.97; // of the best, between pictures of one cloth at one focus

// Sharpness has no meaning across cloths. It is shown against the best seen, once the lens has been turned past that.
const afresh = () => ({ best: 0, peak: 0, last: 0 });

export const start = () => ({ camera: 0, ...afresh() });

export function needs(own) {
  return {
    detail: { path: `cameras/${own.camera}/detail.jpg`, everyMs: EVERY_MS },
    aid: { path: `cameras/${own.camera}/aid`, everyMs: EVERY_MS, onAnswer: (aid) => note(own, aid) },
  };
}

/** The best must last two pictures, so that a passing hand or shadow does not set it. */
function note(own, { sharpness, blurred, brightness }) {
  if (brightness < 10) return;
  if (!blurred) own.best = Math.max(own.best, Math.min(sharpness, own.last));
  if (Math.max(sharpness, own.last) < PAST_THE_PEAK * own.best) own.peak = own.best;
  own.last = sharpness;
}

export function view(own, { detail, aid }, { cameras }) {
  const choice = (name, camera) => plainButton(name, () => Object.assign(own, { camera }, afresh()), { "aria-pressed": `${camera === own.camera}` });
  const absent = t("No picture");
  return [
    cameras.length > 1 && actions(cameras.map(choice)),
    div(
      { class: "beside" },
      figure(
        { id: "detail", class: "card" },
        picture(detail, t("The middle of the picture"), errorOf("detail") ? absent : ""),
        figcaption({ class: "quiet" }, t("The middle of the picture, enlarged. Single threads should be crisp.")),
      ),
      div({ class: "stack" }, focus(own, aid, absent), exposure(aid, absent)),
    ),
  ];
}

function focus(own, aid, absent) {
  const isPeakKnown = own.peak > 0 && PAST_THE_PEAK * Math.max(own.best, aid?.sharpness ?? 0) < own.peak;
  const share = aid && own.best ? Math.min(aid.sharpness / (JITTER * own.best), 1) : 0;
  const words = isPeakKnown ? percent(100 * share, 0) : aid?.blurred ? t("Blurred") : t("Turn the lens");
  const sharpest = Math.max(...(aid?.zones ?? []), 1e-6);
  return div(
    { class: "card" },
    heading(h3(t("Focus")), strong({ id: "focus-value" }, aid ? words : absent)),
    meter({ "aria-label": t("Focus"), value: isPeakKnown ? share : aid ? aid.sharpness / (aid.sharpness + 10) : 0 }),
    heading(quiet(t("Turn the lens past the peak, then back to 100%.")), plainButton(t("Start again"), () => Object.assign(own, afresh()))),
    div({ id: "zones", "aria-label": t("Sharpness in each ninth of the picture") }, aid?.zones.map((zone) => span(aid.blurred ? "–" : percent((100 * zone) / sharpest, 0)))),
  );
}

function exposure(aid, absent) {
  const words = { good: t("Good"), "too dark": t("Too dark"), "too bright": t("Too bright") };
  const tallest = Math.max(...(aid?.histogram ?? []));
  const bars = aid && path({ d: `M0 20${aid.histogram.map((count) => `V${20 - (19 * count) / tallest}h1`).join("")}V20` });
  return div(
    { class: "card" },
    heading(h3(t("Exposure")), strong({ id: "exposure-value" }, aid ? words[aid.exposure] : absent)),
    svg({ class: "histogram", viewBox: "0 0 64 20", preserveAspectRatio: "none", role: "img", "aria-label": t("Histogram, dark to bright") }, bars),
    aid && p(t(aid.advice)),
  );
}
