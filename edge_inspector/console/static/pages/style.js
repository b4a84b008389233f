// The Style page: the bundles, the sensitivity and the response to each kind. Its other cards have their own modules.

import { Refusal, call, upload } from "../api.js";
import { actions, changeButton, chooser, confirmButton, numberField, numberOrNull, plainButton, quiet, row, submitButton, submitting, titled, trouble, typed } from "../controls.js";
import { act, redraw, say } from "../store.js";
import { kindName, percent, rate, rateTitle, verdict } from "../terms.js";
import { tags } from "../view.js";
import { number, t, when } from "../words.js";
import { typedFigures } from "./construction.js";
import * as recordings from "./recordings.js";
import * as teach from "./teach.js";

const { bdi, div, form, h3, input, label, output, p, progress, span, table, td, th } = tags;
const uploads = []; // { file, share }, the first of which is on its way. They go on when the page is left

export const start = () => ({ teach: teach.start(), recordings: recordings.start() });

export function needs(own, _data, status) {
  const { style, roll } = status;
  if (own.styleId !== style?.id) Object.assign(own, { styleId: style?.id, level: undefined, sliding: undefined, responses: undefined, figures: {} });
  return {
    library: { path: "styles", version: style?.id },
    whatIf: style && `rolls/${roll.id}/what-if?level=${own.level ?? style.record_level}`,
    responses: style && { path: "responses", version: style.id },
    figures: style && { path: "figures", version: style.id },
    ...teach.needs(own.teach, status),
    ...recordings.needs(status),
  };
}

export const view = (own, data, status) =>
  div(
    { class: "columns" },
    div(
      { class: "stack" },
      teach.view(own.teach, data, status),
      styles(data.library),
      status.style && typedFigures(own.figures, data.figures, status.style),
      recordings.view(own.recordings, data, status),
    ),
    status.style && div({ class: "stack" }, sensitivity(own, data, status), responses(own, data.responses, status.style)),
  );

function styles(library) {
  const chosen = ({ target }) => {
    for (const file of target.files) queue(file, library?.largest_bundle_bytes);
    target.value = "";
  };
  return div(
    { class: "card" },
    h3(t("Styles")),
    trouble("library"),
    div({ id: "styles", class: "list" }, library && (library.styles.length ? library.styles.map(entry) : quiet(t("No style yet. Teach one.")))),
    div({ id: "uploads", class: "list" }, uploads.map(sending)),
    actions(plainButton(t("Upload a bundle"), () => document.getElementById("bundle").click())),
    input({ id: "bundle", type: "file", multiple: true, hidden: true, onchange: chosen }),
  );
}

function entry(style) {
  const { name } = style;
  const use = async () => {
    say(t("Switching to {name}…", { name }));
    await call("PUT", "style", { id: style.id });
    return t("Now inspecting {name}.", { name });
  };
  return div(
    { key: style.id },
    titled(name, style.added_at ? t("Added {time}", { time: when(style.added_at) }) : t("From the config")),
    style.in_use
      ? span({ class: "verdict pass in-use" }, `✓\u00a0${t("In use")}`)
      : [changeButton(t("Use"), "style", use), confirmButton(t("Remove"), t("Remove the style {name}?", { name }), () => call("DELETE", `styles/${style.id}`))],
  );
}

function sending({ file, share }) {
  const stage = share === undefined ? t("Waiting") : share < 1 ? t("Uploading: {share}", { share: percent(100 * share, 0) }) : t("Checking");
  return div(titled(file.name, stage), progress({ value: share ?? 0 }));
}

/** One at a time. What became of all of them is said together, so that one file's news does not hide another's. */
function queue(file, largestBytes = Infinity) {
  uploads.push({ file, largestBytes });
  if (uploads.length > 1) return;
  act("upload", async () => {
    const outcomes = [];
    for (; uploads.length; uploads.shift()) outcomes.push(await send(uploads[0]));
    const news = outcomes.map(({ words }) => words).join(" ");
    if (outcomes.some(({ isRefused }) => isRefused)) throw new Refusal(news);
    return news;
  });
}

async function send(job) {
  const { file, largestBytes } = job;
  try {
    if (file.size > largestBytes) throw new Refusal(t("A bundle has at most {size} MB.", { size: largestBytes >> 20 }));
    job.share = 0;
    const style = await upload("styles", file, (share) => ((job.share = share), redraw()));
    return { words: style.already_here ? t("Already here: {name}.", style) : t("Added {name}. Touch Use to switch to it.", style) };
  } catch (error) {
    return { words: `${file.name}: ${error.message}`, isRefused: true };
  }
}

function sensitivity(own, { whatIf }, { style, unit }) {
  const level = own.sliding ?? style.record_level;
  const set = (wanted) => async () => {
    await call("PUT", "sensitivity", { level: wanted });
    own.level = own.sliding = undefined;
    return t("Sensitivity saved. It applies from here on.");
  };
  const compare = (title, cell) => row(td, title, cell(whatIf.recorded), cell(whatIf.at_level));
  return form(
    { class: "card", onsubmit: submitting(() => act("sensitivity", set(level))) },
    h3(t("Sensitivity")),
    label({ for: "level" }, t("A defect is a score above"), " ", output({ id: "level-value" }, number(level, 2)), " ", span({ id: "level-now", class: "quiet" }, t("(now {level})", { level: number(style.record_level, 2) }))),
    input({
      id: "level",
      type: "range",
      step: 0.01,
      min: style.candidate_floor,
      max: Math.max(3, style.record_level),
      value: Number(level.toFixed(2)),
      oninput: ({ target }) => (own.sliding = target.valueAsNumber),
      onchange: () => (own.level = own.sliding),
    }),
    div({ class: "ends" }, quiet(t("Finds fainter defects")), quiet(t("Fewer false alarms"))),
    table(
      { id: "what-if" },
      whatIf && [
        row(th, t("This roll"), t("As recorded"), t("At {level}", { level: number(whatIf.level, 2) })),
        compare(t("Defects"), (side) => side.defect_count),
        compare(t("Doubtful"), (side) => side.doubtful_count),
        compare(t("Known false alarms"), (side) => side.false_count),
        compare(rateTitle(unit), (side) => rate(side.grade, whatIf.points_limit)),
        compare(t("Grade"), (side) => verdict(side.grade)),
      ],
    ),
    actions(submitButton(t("Apply"), "sensitivity"), changeButton(t("Back to default"), "sensitivity", set(null))),
  );
}

/** `own.responses` holds the rows that have been touched. The others follow the line. */
function responses(own, stored, style) {
  if (!stored) return trouble("responses");
  const choices = { ignore: t("Ignore"), record: t("Record"), alarm: t("Alarm"), "mark quietly": t("Mark, no alarm"), mark: t("Alarm and mark"), stop: t("Stop the loom") };
  const least = t("From size, mm");
  own.responses ??= {};
  const line = ({ kind, action, least_mm, quiet: isQuiet }) => {
    const shown = own.responses[kind] ?? { action: action === "mark" && isQuiet ? "mark quietly" : action, least: typed(least_mm) };
    const touched = (name) => ({ oninput: ({ target }) => (own.responses[kind] = { ...shown, [name]: target.value }) });
    const choice = chooser(shown, "action", choices, { "aria-label": kindName(kind), ...touched("action") });
    return row(td, kindName(kind), choice, numberField(`${kindName(kind)}: ${least}`, shown, "least", touched("least")));
  };
  const save = async () => {
    const changed = Object.entries(own.responses).map(([kind, { action, least: text }]) => [
      kind,
      { action: action.split(" ")[0], quiet: action === "mark quietly", least_mm: numberOrNull(text, kindName(kind)) ?? 0 },
    ]);
    await call("PUT", "responses", { style: stored.style, responses: Object.fromEntries(changed) });
    own.responses = undefined;
    return t("Saved for {name}.", style);
  };
  return form(
    { id: "responses", class: "card", onsubmit: submitting(() => act("responses", save)) },
    h3(t("Responses"), ": ", bdi(style.name)),
    table(row(th, t("Kind"), t("Response"), least), stored.responses.map(line)),
    p({ class: "quiet" }, t("A smaller defect gets a milder response.")),
    actions(submitButton(t("Save"), "responses")),
  );
}
