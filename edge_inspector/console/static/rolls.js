// The list of rolls, newest first.

import { newestOnly } from "./api.js";
import { $, action, counted, element, fill, inUnits, name, quiet, rate, titled, verdict, when } from "./dom.js";

export const REFRESH_MS = 30_000;
const getRolls = newestOnly();
let before; // show the rolls before this id
let nextBefore;

export async function refresh() {
  const answer = await getRolls("rolls", { before, search: $("search").value.trim() });
  if (!answer) return;
  nextBefore = answer.next_before;
  fill("rolls", ...(answer.rolls.length ? answer.rolls.map(entry) : [quiet("No roll has that name.")]));
  $("newer-rolls").disabled = before === undefined;
  $("older-rolls").disabled = nextBefore === null;
}

function entry(roll) {
  const { unit } = roll.rules;
  const facts = ` · ${inUnits(roll.length_mm, unit)} ${unit} · ${roll.ended_at ? when(roll.ended_at) : "on the loom"}`;
  const score = quiet(`${counted(roll.defect_count, "defect")} · ${rate(roll.grade)} per 100 ${unit}²`);
  const title = titled(roll.name, name(roll.styles.join(", ") || "No style"), facts);
  return element("a", { href: `#roll/${roll.id}` }, title, element("div", {}, verdict(roll.grade), score));
}

function showFrom(id) {
  before = id;
  return refresh();
}

$("search").oninput = () => action(() => showFrom(undefined))();
$("newer-rolls").onclick = action(() => showFrom(undefined));
$("older-rolls").onclick = action(() => showFrom(nextBefore));
