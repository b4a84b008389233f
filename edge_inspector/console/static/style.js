// The Style page: bundles, teaching cloth, and the sensitivity.

import { call, get, newestOnly } from "./api.js";
import { $, action, button, counted, element, fill, quiet, rate, row, say, titled, verdict, when } from "./dom.js";

const getWhatIf = newestOnly();
let status;
let levelShown; // the style and level that the slider was last set from
let largestBundleBytes = Infinity;

export function open() {
  levelShown = undefined;
}

export function show(newStatus) {
  status = newStatus;
  const { style, recording } = status;
  if (recording?.active) fill("recording", `Recording: ${recording.saved} of ${recording.wanted} frames. Keep good cloth moving.`);
  else fill("recording", ...(recording?.error ? [`The recording stopped: ${recording.error}`] : []));
  $("record").hidden = Boolean(recording?.active);
  $("stop-recording").hidden = !recording?.active;
  $("sensitivity-form").hidden = !style;
  if (!style || levelShown === `${style.id} ${style.record_level}`) return;
  levelShown = `${style.id} ${style.record_level}`;
  Object.assign($("level"), { min: style.candidate_floor, max: Math.max(3, style.record_level), value: style.record_level });
  $("level-value").value = style.record_level.toFixed(2);
  fill("level-now", `(now ${style.record_level.toFixed(2)})`);
  $("record-style").placeholder = style.name;
}

export async function refresh() {
  const [library, teaching] = await Promise.all([get("styles"), get("teaching"), showWhatIf()]);
  largestBundleBytes = library.largest_bundle_bytes;
  fill("styles", ...(library.styles.length ? library.styles.map(styleEntry) : [quiet("No style yet. Record good cloth, teach it, and upload the bundle.")]));
  fill("teaching", ...teaching.styles.map(teachingEntry));
}

async function change(...request) {
  await call(...request);
  await showChange();
}

async function showChange() {
  show(await get("status"));
  await refresh();
}

function styleEntry(style) {
  const title = titled(style.name, `${style.added_at ? `Added ${when(style.added_at)}` : "From the config"} · ${style.id.slice(0, 8)}`);
  if (style.in_use) return element("div", {}, title, element("span", { className: "verdict pass" }, "✓ In use"));
  const use = button("Use", async () => {
    say(`Switching to ${style.name}…`);
    await change("PUT", "style", { id: style.id });
    say(`Now inspecting ${style.name}.`);
  });
  const remove = button("Remove", () => confirm(`Remove the style ${style.name}?`) && change("DELETE", `styles/${style.id}`));
  return element("div", {}, title, use, remove);
}

function teachingEntry({ style, frames, called_false }) {
  const query = new URLSearchParams({ style });
  const download = element("a", { className: "button", download: "", href: `/api/teaching.zip?${query}` }, "Download");
  const discard = button("Discard", () => confirm(`Discard the cloth recorded for ${style}?`) && change("DELETE", `teaching?${query}`));
  return element("div", {}, titled(style, `${counted(frames, "frame")}, ${called_false} called false`), download, frames ? discard : "");
}

async function showWhatIf() {
  if (!status.style) return;
  const level = $("level").valueAsNumber;
  $("level-value").value = level.toFixed(2);
  const answer = await getWhatIf(`rolls/${status.roll.id}/what-if`, { level });
  if (!answer) return;
  const compare = (title, cell) => row("td", title, cell(answer.recorded), cell(answer.at_level));
  fill(
    "what-if",
    row("th", "This roll", "As recorded", `At ${level.toFixed(2)}`),
    compare("Defects", (side) => side.defect_count),
    compare("Known false alarms", (side) => side.false_count),
    compare(`Points per 100 ${status.unit}²`, (side) => rate(side.grade)),
    compare("Grade", (side) => verdict(side.grade)),
  );
}

$("choose-bundle").onclick = () => $("bundle").click();
$("bundle").onchange = action(async () => {
  const [file] = $("bundle").files;
  $("bundle").value = "";
  if (file.size > largestBundleBytes) throw new Error(`${file.name} is too large: a bundle has at most ${largestBundleBytes >> 20} MB.`);
  say(`Uploading ${file.name}…`);
  const style = await call("POST", "styles", file, 600_000);
  say(`Added ${style.name}. Touch Use to switch to it.`);
  await refresh();
});
$("record-form").onsubmit = action(() => change("POST", "recording", { style: $("record-style").value || (status.style?.name ?? "") }));
$("stop-recording").onclick = action(() => change("DELETE", "recording"));
$("level").oninput = () => ($("level-value").value = $("level").valueAsNumber.toFixed(2));
$("level").onchange = () => action(showWhatIf)();
const setLevel = (level) =>
  action(async () => {
    await call("PUT", "sensitivity", { level: level() });
    levelShown = undefined;
    await showChange();
    say("Sensitivity saved. It applies from here on.");
  });
$("sensitivity-form").onsubmit = setLevel(() => $("level").valueAsNumber);
$("reset-level").onclick = setLevel(() => null);
