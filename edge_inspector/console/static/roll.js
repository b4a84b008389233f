// The Roll page: one roll's grade, map, defects, cut plan and report.

import { call, get, newestOnly } from "./api.js";
import { $, action, button, counted, element, fill, inUnits, name, quiet, rate, row, say, small, snapshot, verdict, when } from "./dom.js";

const PAGE_SIZE = 12;
const getRoll = newestOnly();
const getDefects = newestOnly();
let chosenId; // undefined follows the roll on the loom
let roll;
let listing; // the defects on show
let place = {}; // which defects to show: the newest, or { offset } or { near_mm }

export function open(id) {
  chosenId = /^\d+$/.test(id) ? id : undefined;
  roll = undefined;
  $("page-roll").style.visibility = "hidden";
}

export async function refresh(status) {
  await load(chosenId ?? status.roll.id);
}

async function load(id) {
  const answer = await getRoll(`rolls/${id}`);
  if (!answer) return;
  const isAnother = answer.id !== roll?.id;
  const hasChanged = JSON.stringify(answer) !== JSON.stringify(roll);
  roll = answer;
  if (isAnother) startAfresh();
  $("page-roll").style.visibility = "";
  showSummary();
  if (hasChanged) showMap();
  await loadDefects();
}

function startAfresh() {
  place = {};
  $("shortest").value = roll.rules.shortest_piece;
  $("limit").value = roll.rules.points_limit;
  document.querySelector("#cut-form .unit").textContent = roll.rules.unit;
  fill("cut-plan");
  fill("defects");
  linkReports({});
}

function linkReports(cutRules) {
  const link = (format, extra) => `/api/rolls/${roll.id}/report.${format}?${new URLSearchParams({ ...cutRules, ...extra })}`;
  for (const format of ["html", "csv", "json"]) $(`report-${format}`).href = link(format);
  $("report-print").href = link("html", { inline: true });
}

function showSummary() {
  const { unit, points_limit } = roll.rules;
  const times = roll.ended_at ? `ended ${when(roll.ended_at)}` : `on the loom since ${when(roll.started_at)}`;
  fill("roll-name", roll.name);
  fill("roll-facts", name(roll.styles.join(", ") || "No style"), ` · ${inUnits(roll.length_mm, unit)} ${unit} · ${times}`);
  fill("roll-grade", verdict(roll.grade));
  fill("roll-rate-title", `Points per 100 ${unit}²`);
  fill("roll-rate", rate(roll.grade), " ", small(`limit ${points_limit}`));
  fill("roll-coverage", `${roll.grade.coverage_percent}%`);
  fill("roll-defects", roll.defect_count, " ", small(`(${counted(roll.grade.points, "point")})`));
  $("end-roll").hidden = roll.ended_at !== null;
}

function showMap() {
  if (roll && $("map").clientWidth) $("map").src = `/api/rolls/${roll.id}/map.svg?width_px=${$("map").clientWidth}&at=${Date.now()}`;
}

async function loadDefects() {
  const answer = await getDefects(`rolls/${roll.id}/defects`, { ...place, limit: PAGE_SIZE });
  if (!answer || !roll) return;
  listing = answer;
  const { defects, offset, total } = listing;
  fill("defects-title", "Defects ", small(total > PAGE_SIZE ? `${offset + 1} to ${offset + defects.length} of ${total}` : ""));
  fill("defects", ...(total ? defects.map(card) : [quiet("None found so far.")]));
  $("defect-pages").hidden = total <= PAGE_SIZE;
  $("newest").disabled = $("newer").disabled = offset === 0;
  $("older").disabled = offset + PAGE_SIZE >= total;
}

function card(defect) {
  const { unit } = roll.rules;
  const image = defect.has_snapshot && snapshot(defect);
  const picture = image
    ? element("a", { href: image.src, target: "_blank" }, image)
    : element("div", { className: "no-picture quiet" }, "No picture kept");
  const size = `${Math.ceil(defect.end_mm - defect.start_mm)}×${Math.ceil(defect.right_mm - defect.left_mm)}\u00a0mm`;
  const worth = defect.called_false ? "called false" : counted(defect.points, "point");
  const toggle = button(defect.called_false ? "Put back" : "Call false", async () => {
    await call("PATCH", `defects/${defect.id}`, { called_false: !defect.called_false });
    await load(defect.roll_id);
  });
  return element(
    "article",
    { id: `defect-${defect.id}`, className: defect.called_false ? "defect false" : "defect" },
    picture,
    element("strong", {}, `${inUnits(defect.start_mm, unit, 2)} ${unit} · ${worth}`),
    quiet(`No.\u00a0${defect.id}: ${defect.shape}, ${size}, ${Math.round(defect.left_mm)}\u00a0mm from the left`),
    toggle,
  );
}

const goTo = (where) =>
  action((event) => {
    place = where(event);
    return loadDefects();
  });
$("newest").onclick = goTo(() => ({}));
$("newer").onclick = goTo(() => ({ offset: Math.max(listing.offset - PAGE_SIZE, 0) }));
$("older").onclick = goTo(() => ({ offset: listing.offset + PAGE_SIZE }));
$("map").onclick = goTo((event) => ({ near_mm: (event.offsetX / $("map").clientWidth) * roll.length_mm }));
addEventListener("resize", showMap);

$("cut-form").onsubmit = action(async () => {
  const cutRules = { shortest_piece: $("shortest").value, piece_points_limit: $("limit").value };
  const { unit } = roll.rules;
  const plan = await get(`rolls/${roll.id}/cut-plan`, cutRules);
  const pieces = plan.pieces.map(({ start_mm, end_mm, grade }) =>
    row("td", inUnits(start_mm, unit), inUnits(end_mm, unit), rate(grade), verdict(grade)),
  );
  const kept = `Keeps ${inUnits(plan.kept_mm, unit)} of ${inUnits(roll.length_mm, unit)} ${unit} in ${counted(pieces.length, "piece")}.`;
  const table = element("table", {}, row("th", `From, ${unit}`, `To, ${unit}`, `Per 100 ${unit}²`, "Grade"), ...pieces);
  fill("cut-plan", element("strong", {}, kept), pieces.length ? table : "");
  linkReports(cutRules);
});

let endingId;
$("end-roll").onclick = () => {
  endingId = roll.id;
  $("next-name").value = $("end-dialog").returnValue = "";
  $("end-dialog").showModal();
};
$("end-dialog").onclose = action(async () => {
  if ($("end-dialog").returnValue !== "yes") return;
  const next = await call("POST", `rolls/${endingId}/end`, { next_name: $("next-name").value });
  say(`Roll ended. Now on the loom: ${next.name}`);
  location.hash = `roll/${endingId}`;
});
