// A roll's defects: the map, the cards, and what a person can say about each.
//
// The cards on show are pinned by their ids. A defect that arrives is offered, and never slides in under a finger.

import { Refusal, call, withQuery } from "../api.js";
import { actions, changeButton, choiceField, field, formDialog, heading, numberField, numberIn, picture, plainButton, quiet, submitting, trouble } from "../controls.js";
import { act, data, hold, openDialog } from "../store.js";
import { along, constructionKinds, defectName, kindName, mm, placeOf, points, seenKinds, unitMm } from "../terms.js";
import { tags } from "../view.js";
import { language, number, t, tn } from "../words.js";
import { shadeAnswers } from "./construction.js";

const { a, article, button, div, form, h3, img, p, small, span, strong } = tags;
const PAGE_SIZE = 12;
const RUNNING_MM = 75;
const MAP = { marginPx: 8, clothPx: 120 }; // as the server draws it

export const snapshotPath = ({ id, score }) => `defects/${id}/snapshot.jpg?at=${score}`; // a clearer picture scores higher

/** `where` is the listing's query: where to start it, and then the ids that it gave. */
export const start = (defectId) => ({ where: { defect: defectId }, only: undefined, foundId: undefined, goTo: "" });

const mapWidthPx = () => Math.max(Math.round(document.getElementById("map")?.clientWidth ?? 0), 100);

export function needs(own, rollId, derived) {
  const pin = ({ defects, offset, total, found_id }) => {
    if (!defects.length) own.where = {}; // those on show have followed their cloth to another roll
    if (own.where.ids || !defects.length) return;
    own.where = { ids: defects.map(({ id }) => id).join() };
    Object.assign(own, { foundId: found_id, pinnedTotal: offset === 0 ? total : undefined });
    if (found_id) requestAnimationFrame(() => document.getElementById(`defect-${found_id}`)?.scrollIntoView({ block: "nearest" }));
  };
  const pictured = data.listing?.defects.filter((defect) => defect.has_snapshot) ?? [];
  return {
    listing: { path: withQuery(`rolls/${rollId}/defects`, { ...own.where, only: own.only ?? undefined, limit: PAGE_SIZE }), version: derived.version, onAnswer: pin },
    map: data.roll && document.getElementById("map") && { path: withQuery(`rolls/${rollId}/map.svg`, { width_px: mapWidthPx() }), ...derived, onAnswer: () => (own.mappedMm = data.roll?.length_mm) },
    ...Object.fromEntries(pictured.map((defect) => [`snapshot ${defect.id}`, { path: snapshotPath(defect), everyMs: Infinity }])),
  };
}

function show(own, where, only = own.only) {
  Object.assign(own, { where, only, foundId: undefined, pinnedTotal: undefined });
  hold("page");
}

export function view(own, roll, { listing }) {
  return [
    map(own, roll, listing),
    heading(
      h3({ id: "defects-title" }, t("Defects"), " ", small(range(listing))),
      actions(
        plainButton(t("Doubtful only"), () => show(own, {}, own.only ? null : "doubtful"), { "aria-pressed": `${Boolean(own.only)}` }),
        plainButton(t("Add a missed defect"), () => openDialog(adding, { roll, own, kind: "other", length: "10", width: "10" })),
      ),
    ),
    heading(goTo(own, roll), paging(own, listing)),
    trouble("listing"),
    div({ id: "defects" }, listing && (listing.defects.length ? listing.defects.map((defect) => card(defect, roll, own)) : quiet(t("None so far.")))),
  ];
}

const range = (listing) =>
  listing?.total > listing?.defects.length && t("{first} to {last} of {total}", { first: listing.offset + 1, last: listing.offset + listing.defects.length, total: listing.total });

function map(own, roll, listing) {
  const lengthMm = Math.max(own.mappedMm ?? roll.length_mm, 1); // the roll may have grown since the map was drawn
  const [alongPx, acrossPx] = [(mapWidthPx() - 2 * MAP.marginPx) / lengthMm, MAP.clothPx / roll.width_mm]; // a mm
  const touch = ({ currentTarget, clientX, clientY }) => {
    const { left, top } = currentTarget.getBoundingClientRect();
    const place = { near_mm: (clientX - left - MAP.marginPx) / alongPx, across_mm: (clientY - top - MAP.marginPx) / acrossPx };
    show(own, { ...place, across_weight: acrossPx / alongPx }, null);
  };
  const found = listing?.defects.find(({ id }) => id === own.foundId);
  const ring = found && `left: ${MAP.marginPx + found.start_mm * alongPx}px; width: ${found.length_mm * alongPx}px;` + `top: ${MAP.marginPx + found.left_mm * acrossPx}px; height: ${found.width_mm * acrossPx}px`;
  const key = (look, words) => span(span({ class: `key ${look}` }), words);
  return div(
    { class: "card" },
    div({ id: "map", onclick: touch }, data.map && img({ src: data.map, alt: t("Map of the roll") }), ring && span({ class: "ring", style: ring })),
    p({ class: "quiet legend" }, key("counts", t("defect")), key("doubtful", t("doubtful")), key("false", t("not counted")), key("hatch", t("not inspected")), span(t("Touch a dot to see its defect."))),
  );
}

function paging(own, listing) {
  const { offset = 0, total = 0, next_id, defects = [] } = listing ?? {};
  const arrived = own.pinnedTotal ? Math.max(total - own.pinnedTotal, 0) : 0;
  const page = (title, where, isPossible, attributes) => plainButton(title, () => show(own, where), { disabled: !isPossible, ...attributes });
  return div(
    { class: "actions paging" },
    page(arrived ? tn("{count} new", "{count} new", arrived) : t("Newest"), {}, offset > 0 || arrived || (own.only && defects.length), { id: "newest", class: arrived > 0 && "primary" }),
    page(t("Newer"), { offset: Math.max(offset - PAGE_SIZE, 0) }, offset > 0),
    page(t("Older"), { from: next_id }, next_id),
  );
}

function goTo(own, roll) {
  const { unit } = roll.rules;
  const byNumber = async () => {
    const id = numberIn(own.goTo.replace(/^\s*#/, ""), t("Go to"));
    const defect = await call("GET", `defects/${id}`).catch((error) => {
      throw error.status === 404 ? new Refusal(t("There is no defect no. {id}.", { id })) : error;
    });
    if (defect.roll_id === roll.id) show(own, { defect: id }, null);
    else location.hash = `roll/${defect.roll_id}/${id}`;
  };
  const byPlace = () => show(own, { near_mm: numberIn(own.goTo, t("Go to")) * unitMm(unit) }, null);
  return form(
    { class: "actions go-to", onsubmit: submitting(() => act("go to", /[.,]/.test(own.goTo) ? byPlace : byNumber)) },
    field(t("Go to"), own, "goTo", { id: "go-to", inputmode: "decimal" }),
    button({ type: "button", onclick: () => act("go to", byNumber) }, t("No.")),
    button({ type: "button", onclick: () => act("go to", byPlace) }, unit),
  );
}

const sizeOf = ({ length_mm, width_mm }) => `${number(Math.ceil(length_mm))}×${mm(Math.ceil(width_mm))}`;

/** What the roll would lose without it: a running defect scores in every metre, and a metre's points are capped. */
function worth(defect) {
  const words = { false: t("called false"), mended: t("mended"), doubtful: t("doubtful"), ignored: t("ignored") };
  if (defect.standing !== "counts") return words[defect.standing];
  if (defect.points_in_grade >= defect.points) return points(defect.points_in_grade);
  return t("{counted} of {points}", { counted: defect.points_in_grade, points: points(defect.points) });
}

const newsOf = (defect, unit, news) => `${defectName(defect)}, ${along(defect.start_mm, unit, 2)}: ${news}`;

async function judge(defect, unit, change, news) {
  await call("PATCH", `defects/${defect.id}`, change);
  return newsOf(defect, unit, news);
}

/** Each button sets values, and never toggles, so a request that is sent twice does no more than one. */
const judgement = (defect, unit, title, change, news) => changeButton(title, `defect ${defect.id}`, () => judge(defect, unit, change, news));

const doubtAnswers = () => [
  [t("Confirm"), { confirmed: true }, t("confirmed")],
  [t("Dismiss"), { called_false: true }, t("dismissed")],
];

function card(defect, roll, own) {
  const { unit } = roll.rules;
  const offer = (...what) => judgement(defect, unit, ...what);
  const open = () => openDialog(changing, { id: defect.id, roll, kind: defect.kind, points: `${defect.points_by_hand ?? ""}`, mended: defect.mended ? "yes" : "" });
  const change = plainButton(t("Change"), open);
  const buttons = {
    doubtful: (defect.kind in constructionKinds() ? shadeAnswers() : doubtAnswers()).map((answer) => offer(...answer)),
    false: [offer(t("Put back"), { called_false: false }, t("put back")), change],
  }[defect.standing] ?? [offer(t("Call false"), { called_false: true }, t("called false")), change];
  return article(
    { id: `defect-${defect.id}`, class: `defect ${defect.standing}`, "aria-current": defect.id === own.foundId && "true" },
    button({ type: "button", class: "snapshot", onclick: open }, snapshot(defect)),
    strong(defectName(defect)),
    p({ class: "worth" }, `${along(defect.start_mm, unit, 2)} · ${worth(defect)}`),
    quiet(t("{size}, {across} from the left", { size: sizeOf(defect), across: mm(defect.left_mm) })),
    buttons,
  );
}

const snapshot = (defect) =>
  picture(data[`snapshot ${defect.id}`], t("Picture of defect {id}", defect), defect.added_by_hand ? t("Added by hand") : defect.has_snapshot ? "" : t("No picture kept"));

/** Long, and on the roll that is still being woven. */
const isRunning = (defect, roll) => !roll.ended_at && !defect.signed_off && !defect.added_by_hand && defect.standing === "counts" && defect.length_mm > RUNNING_MM;

const pointChoices = () => new Map([["", t("By the rules")], ...[0, 1, 2, 3, 4].map((count) => [`${count}`, points(count)])]);

function changing(dialog) {
  const defect = (dialog.defect = data.listing?.defects.find(({ id }) => id === dialog.id) ?? dialog.defect);
  const { roll } = dialog;
  const { unit } = roll.rules;
  dialog.before ??= { kind: dialog.kind, points: dialog.points, mended: dialog.mended };
  const now = { kind: dialog.kind, points: dialog.points === "" ? null : Number(dialog.points), mended: Boolean(dialog.mended) };
  const changes = Object.fromEntries(Object.entries(now).filter(([name]) => dialog[name] !== dialog.before[name]));
  const corrected = { ...defect, kind: dialog.kind };
  const save = () => Object.keys(changes).length > 0 && judge(corrected, unit, changes, t("changed"));
  const kinds = defect.kind in seenKinds() ? seenKinds() : { [defect.kind]: kindName(defect.kind) };
  return formDialog(
    defectName(defect),
    t("Save"),
    save,
    defect.has_snapshot && a({ class: "snapshot", href: `/api/${snapshotPath(defect)}`, target: "_blank" }, snapshot(defect)),
    p(`${placeOf(defect, unit)} · ${sizeOf(defect)} · ${worth(defect)}`),
    language === "en" && defect.note && quiet(defect.note),
    actions(
      choiceField(t("Kind"), dialog, "kind", kinds),
      choiceField(t("Points"), dialog, "points", pointChoices()),
      choiceField(t("In the cloth"), dialog, "mended", { "": t("Not mended"), yes: t("Mended") }),
    ),
    defect.signed_off && quiet(t("Its cause has been signed off.")),
    isRunning(defect, roll) && heading(quiet(t("Has its cause been mended on the loom?")), judgement(corrected, unit, t("Sign off"), { ...changes, signed_off: true }, t("signed off"))),
  );
}

function adding(dialog) {
  const { roll, own } = dialog;
  const { unit } = roll.rules;
  const titles = { start: t("Along the roll, {unit}", { unit }), left: t("From the left, mm"), length: t("Length, mm"), width: t("Width, mm") };
  const add = async () => {
    const [start, left_mm, length_mm, width_mm] = Object.keys(titles).map((name) => numberIn(dialog[name], titles[name]));
    const defect = await call("POST", `rolls/${roll.id}/defects`, { start_mm: start * unitMm(unit), left_mm, length_mm, width_mm, kind: dialog.kind });
    show(own, { defect: defect.id }, null);
    return newsOf(defect, unit, t("added"));
  };
  const [start, left, length, width] = Object.entries(titles).map(([name, title]) => numberField(title, dialog, name, { required: true }));
  return formDialog(t("Add a missed defect"), t("Add"), add, actions(start, left), actions(length, width), choiceField(t("Kind"), dialog, "kind", seenKinds()));
}
