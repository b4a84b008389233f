// The Roll page: one roll's grade, its cut plan and its report. Its defects and its construction have their own modules.

import { Refusal, call, withQuery } from "../api.js";
import { actions, confirmButton, figure, formDialog, heading, nameField, numberField, numberIn, plainButton, quiet, row, submitting, trouble, typed } from "../controls.js";
import { act, openDialog } from "../store.js";
import { along, coverage, inUnits, mm, points, rate, rateTitle, repeatWords, verdict } from "../terms.js";
import { tags } from "../view.js";
import { number, t, tn, usesDecimalComma, when } from "../words.js";
import { plots, shadeQuestion } from "./construction.js";
import * as defects from "./defects.js";

const { a, bdi, button, div, dl, form, h2, h3, li, p, small, strong, table, td, th, ul } = tags;
const cuts = new Map(); // by roll: what was typed for its cut plan, and the rules last planned by. It outlasts the page

const idIn = (text) => (/^\d+$/.test(text) ? Number(text) : undefined);

/** With no id, it follows the roll on the loom. */
export const start = (rollId, defectId) => ({ chosenId: idIn(rollId), id: idIn(rollId), defects: defects.start(idIn(defectId)) });

export function needs(own, data, status) {
  const id = own.chosenId ?? status.roll.id;
  if (id !== own.id) Object.assign(own, { id, defects: defects.start() });
  const rules = cuts.get(id)?.rules;
  const derived = { everyMs: 10_000, version: JSON.stringify(data.roll) }; // asked for again as soon as the roll changes
  return {
    roll: `rolls/${id}`,
    plan: rules && { path: withQuery(`rolls/${id}/cut-plan`, rules), ...derived },
    readings: { path: `rolls/${id}/readings`, everyMs: 10_000 },
    ...defects.needs(own.defects, id, derived),
  };
}

export function view(own, data) {
  const { roll } = data;
  if (!roll) return trouble("roll");
  return [
    title(roll),
    figures(roll),
    remarks(roll),
    shadeQuestion(roll),
    defects.view(own.defects, roll, data),
    plots(roll, data.readings),
    div({ class: "columns" }, cutPlan(roll, data.plan), report(roll)),
  ];
}

function title(roll) {
  const times = roll.ended_at ? t("ended {time}", { time: when(roll.ended_at) }) : t("on the loom since {time}", { time: when(roll.started_at) });
  const length = along(roll.length_mm, roll.rules.unit);
  const names = [roll.styles.join(", ") || t("No style"), roll.order_number, roll.customer].filter(Boolean).map((name) => [bdi(name), " · "]);
  const { name, order_number, customer } = roll;
  return heading(
    div(
      h2({ id: "roll-name", dir: "auto" }, name),
      p({ id: "roll-facts", class: "quiet" }, names, roll.unknown_length ? t("at least {length}", { length }) : length, ` · ${times}`),
    ),
    actions(
      a({ class: "button", href: "#rolls" }, t("Earlier rolls")),
      plainButton(t("Name and order"), () => openDialog(naming, { id: roll.id, name, order_number, customer })),
      !roll.ended_at && plainButton(t("End roll"), () => openDialog(ending, { id: roll.id }), { class: "primary" }),
    ),
  );
}

function figures(roll) {
  const { unit, points_limit } = roll.rules;
  return dl(
    { class: "figures row" },
    figure("roll-grade", t("Grade"), verdict(roll.grade, roll.doubtful_count)),
    figure("roll-rate", rateTitle(unit), rate(roll.grade, points_limit), " ", small(t("limit {limit}", { limit: number(points_limit, 0, 2) }))),
    figure("roll-coverage", t("Inspected"), roll.grade.coverage_percent === null ? small(coverage(roll.grade)) : coverage(roll.grade)),
    figure("roll-defects", t("Defects"), roll.defect_count, " ", small(`(${points(roll.grade.points)})`)),
  );
}

/** Why it is not a pass, and whatever else the figures do not say. */
function remarks(roll) {
  const reasons = {
    specification: t("Some of the cloth is outside its specification."),
    unknown_length: t("The inspector was blind for an unknown length. Places after that may be further along."),
    coverage: t("Some of the cloth was not inspected."),
  };
  const lines = [
    ...roll.reasons.map((reason) => reasons[reason]),
    ...roll.repeats.map(({ period_mm, source, left_mm }) => `${t("A defect {across} from the left.", { across: mm(left_mm) })} ${repeatWords(period_mm, source)}`),
    roll.margin_mm > 0 && t("{margin} at each edge is not scored.", { margin: mm(roll.margin_mm) }),
    roll.sampled && t("The grade is from a sample of the width."),
    !roll.clock_was_set && t("The inspector’s clock was not set, so the times may be wrong."),
  ].filter(Boolean);
  return lines.length > 0 && ul({ id: "remarks" }, lines.map((line) => li(line)));
}

function ending(dialog) {
  const end = async () => {
    const next = await call("POST", `rolls/${dialog.id}/end`, { next_name: dialog.name ?? "" });
    location.hash = `roll/${dialog.id}`;
    return t("Roll ended. Now on the loom: {name}", next);
  };
  const name = nameField(t("Name of the next roll"), dialog, "name", { id: "next-name", placeholder: t("Leave empty to name it automatically") });
  return formDialog(t("End this roll?"), t("End roll and start the next"), end, name);
}

function naming(dialog) {
  const { name, order_number, customer } = dialog;
  return formDialog(
    t("Name and order"),
    t("Save"),
    () => call("PATCH", `rolls/${dialog.id}`, { name, order_number, customer }),
    nameField(t("Name"), dialog, "name", { required: true }),
    nameField(t("Order"), dialog, "order_number"),
    nameField(t("Customer"), dialog, "customer"),
  );
}

function cutPlan(roll, plan) {
  const { unit, shortest_piece, points_limit } = roll.rules;
  const under = `${unit} ${shortest_piece} ${points_limit}`; // a regrade, or another style, brings other rules
  if (cuts.get(roll.id)?.under !== under) cuts.set(roll.id, { under, shortest: typed(shortest_piece), limit: typed(points_limit) });
  const own = cuts.get(roll.id);
  const titles = { shortest: t("Shortest, {unit}", { unit }), limit: t("Points limit") };
  const planCuts = () => {
    const rules = { shortest_piece: numberIn(own.shortest, titles.shortest), piece_points_limit: numberIn(own.limit, titles.limit) };
    if (rules.shortest_piece <= 0 || rules.piece_points_limit < 0) throw new Refusal(t("The number must be above {limit}.", { limit: 0 }));
    own.rules = rules;
  };
  return form(
    { class: "card", onsubmit: submitting(() => act("plan", planCuts)) },
    h3(t("Cut plan")),
    actions(Object.entries(titles).map(([name, words]) => numberField(words, own, name, { id: name })), button(t("Plan cuts"))),
    trouble("plan"),
    plan && div({ id: "cut-plan", class: "stack" }, pieces(plan, roll)),
  );
}

function pieces(plan, roll) {
  const { unit } = roll.rules;
  if (!plan.pieces.length) {
    const shortest = `${number(plan.shortest_piece, 0, 2)}\u00a0${unit}`;
    const why = {
      too_short: t("The roll is shorter than {shortest}.", { shortest }),
      unknown_length: t("Places are not known past the stretch of unknown length."),
      not_inspected: t("No {shortest} in a row were fully inspected.", { shortest }),
      too_many_points: t("No {shortest} in a row would pass.", { shortest }),
    };
    return [strong(t("No piece can be cut.")), p(why[plan.why_nothing])];
  }
  const lengths = { kept: inUnits(plan.kept_mm, unit), length: along(roll.length_mm, unit) };
  return [
    strong(tn("Keeps {kept} of {length} in {count} piece.", "Keeps {kept} of {length} in {count} pieces.", plan.pieces.length, lengths)),
    table(
      row(th, `${t("From")}, ${unit}`, `${t("To")}, ${unit}`, rateTitle(unit), t("Grade")),
      plan.pieces.map(({ start_mm, end_mm, grade }) => row(td, inUnits(start_mm, unit), inUnits(end_mm, unit), rate(grade, plan.points_limit), verdict(grade))),
    ),
  ];
}

function report(roll) {
  const address = (format, more) => withQuery(`/api/rolls/${roll.id}/report.${format}`, { ...cuts.get(roll.id)?.rules, ...more });
  const regrade = async () => {
    await call("POST", `rolls/${roll.id}/regrade`);
    return t("Graded again by today’s rules.");
  };
  return div(
    { class: "card" },
    h3(t("Report")),
    actions(
      a({ class: "button", target: "_blank", href: address("html", { inline: true }) }, t("View and print")),
      ["html", "csv", "json"].map((format) => a({ class: "button", download: true, href: address(format, format === "csv" && { decimal_comma: usesDecimalComma() }) }, format.toUpperCase())),
    ),
    roll.rules_changed && [
      quiet(t("The grading rules have changed since this roll ended. It keeps its own until it is regraded.")),
      actions(confirmButton(t("Regrade"), t("Grade this roll by today’s rules?"), regrade)),
    ],
  );
}
