// Whether the cloth is to specification: the plots along a roll, the shade-or-lamp question, and the typed figures.

import { call } from "../api.js";
import { actions, changeButton, heading, numberField, numberOrNull, quiet, submitButton, submitting, typed } from "../controls.js";
import { act } from "../store.js";
import { along, mm, percent } from "../terms.js";
import { tags } from "../view.js";
import { number, t } from "../words.js";

const { bdi, div, form, h3, p, path, span, strong, svg } = tags;
const PLOT = { width: 1000, height: 100 };
const GAP_MM = 1500; // readings further apart than this are not joined, since nothing was measured between them

const quantities = () => ({
  picks: [t("Picks a cm"), (value) => number(value, 1)],
  ends: [t("Ends a cm"), (value) => number(value, 1)],
  skew: [t("Skew"), percent],
  bow: [t("Bow"), percent],
  width: [t("Width"), mm],
  shade: [t("Shade"), percent],
  side_shade: [t("Shade from side to side"), percent],
  colour: [t("Colour difference"), (value) => number(value, 1)],
});

export function plots(roll, readings) {
  if (!readings) return undefined;
  const series = Object.keys(quantities()).flatMap((quantity) => readings.series.filter((each) => each.quantity === quantity));
  const absent = Object.entries(quantities()).filter(([quantity]) => !series.some((each) => each.quantity === quantity));
  const hasSeveralCameras = new Set(series.map(({ camera }) => camera).filter(Boolean)).size > 1;
  return div(
    { id: "construction", class: "card" },
    h3(t("Construction")),
    series.length > 0 && div({ class: "plots" }, series.map((each) => plot(each, roll, hasSeveralCameras))),
    roll.has_lost_readings ? quiet(t("Old readings are no longer kept.")) : absent.length > 0 && quiet(t("Not measured: {quantities}.", { quantities: absent.map(([, [title]]) => title).join(", ") })),
  );
}

function plot({ quantity, camera, steps }, roll, namesCamera) {
  const [title, format] = quantities()[quantity];
  const last = steps.at(-1);
  const isOut = steps.some(({ least, most, low, high }) => least < low || most > high);
  const [bottom, top] = [Math.min(...steps.flatMap(({ least, low }) => [least, low])), Math.max(...steps.flatMap(({ most, high }) => [most, high]))];
  const x = ({ along_mm }) => ((PLOT.width * along_mm) / Math.max(roll.length_mm, along_mm, 1)).toFixed(1);
  const y = (value) => (PLOT.height * (0.92 - (0.84 * (value - bottom)) / (top - bottom || 1))).toFixed(1);
  const runs = [];
  steps.forEach((step, index) => {
    const isJoined = index > 0 && step.along_mm - steps[index - 1].along_mm <= Math.max(GAP_MM, roll.length_mm / 50);
    if (isJoined) runs.at(-1).push(step);
    else runs.push([step]);
  });
  const band = runs.map((run) => `M${run.map((step) => `${x(step)} ${y(step.high)}`)},${[...run].reverse().map((step) => `${x(step)} ${y(step.low)}`)}Z`);
  const line = runs.map((run) => `M${run.map((step) => `${x(step)} ${y(step.least)},${x(step)} ${y(step.most)}`)}`);
  return div(
    { key: `${quantity} ${camera}`, class: isOut ? "plot out" : "plot" },
    heading(span(title, namesCamera && camera && [" (", bdi(camera), ")"]), strong(format(last.last))),
    svg({ viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, preserveAspectRatio: "none", role: "img", "aria-label": title }, path({ class: "band", d: band.join("") }), path({ class: "line", d: line.join("") })),
    div({ class: "axis" }, [0, 0.5, 1].map((share) => span(along(share * roll.length_mm, roll.rules.unit)))),
    quiet(t("Allowed: {low} to {high}.", { low: format(last.low), high: format(last.high) }), isOut && [" ", strong(t("It went outside."))]),
  );
}

/** Each answer's button, its change to the doubtful defect, and its news. */
export const shadeAnswers = () => [
  [t("The cloth"), { confirmed: true }, t("it is the cloth’s shade")],
  [t("The lamp"), { called_false: true }, t("it was the lamp")],
];

/** The oldest that is open. It holds the roll as incomplete. */
export function shadeQuestion(roll) {
  const [question] = roll?.shade_questions ?? [];
  if (!question) return undefined;
  const place = along(question.start_mm, roll.rules.unit);
  const answer = ([title, change, news]) =>
    changeButton(title, "shade", () => call("PATCH", `defects/${question.id}`, change).then(() => `${place}: ${news}`));
  return div(
    { id: "shade-question", class: "card question" },
    heading(p(t("From {place} on, the cloth looks another shade. Did the cloth change, or the lamp?", { place })), actions(shadeAnswers().map(answer))),
  );
}

/** `own` holds the figures that have been typed over. */
export function typedFigures(own, stored, style) {
  if (!stored) return undefined;
  const titles = { picks_per_cm: t("Picks a cm"), ends_per_cm: t("Ends a cm"), skew_percent: `${t("Skew")}, %`, width_mm: t("Width, mm") };
  const shown = Object.fromEntries(Object.keys(titles).map((name) => [name, own[name] ?? typed(stored.figures[name])]));
  const entry = (name) => numberField(titles[name], shown, name, { oninput: ({ target }) => (own[name] = target.value) });
  const save = async () => {
    const figures = Object.fromEntries(Object.entries(shown).map(([name, text]) => [name, numberOrNull(text, titles[name])]));
    await call("PUT", "figures", { style: stored.style, figures });
    return t("Saved for {name}.", style);
  };
  return form(
    { id: "figures", class: "card", onsubmit: submitting(() => act("figures", save)) },
    h3(t("Construction"), ": ", bdi(style.name)),
    quiet(t("What the cloth is to be woven to. Leave a figure empty to hold it to the config, or else to the taught cloth.")),
    actions(entry("picks_per_cm"), entry("ends_per_cm")),
    actions(entry("skew_percent"), entry("width_mm")),
    actions(submitButton(t("Save"), "figures")),
  );
}
