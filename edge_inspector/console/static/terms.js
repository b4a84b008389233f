// The line's and the records' codes and figures, as a weaver reads them.

import { tags } from "./view.js";
import { number, t, tn } from "./words.js";

const { small, span } = tags;

export const unitMm = (unit) => (unit === "yd" ? 914.4 : 1000);
export const inUnits = (lengthMm, unit, digits = 1) => number(lengthMm / unitMm(unit), digits);
export const along = (lengthMm, unit, digits = 1) => `${inUnits(lengthMm, unit, digits)}\u00a0${unit}`;
export const mm = (lengthMm) => `${number(lengthMm)}\u00a0mm`;
export const percent = (value, digits = 1) => t("{value}%", { value: number(value, 0, digits) });
export const points = (count) => tn("{count} point", "{count} points", count);
export const rateTitle = (unit) => t("Points per 100 {unit}²", { unit });

export const placeOf = ({ start_mm, left_mm }, unit) =>
  t("{along}, {across} from the left", { along: along(start_mm, unit, 2), across: mm(left_mm) });

/** With as many decimals as it takes to stand on the right side of the limit. */
export function rate({ points_per_100: value }, limit) {
  if (value === null) return "–";
  const isTrue = (digits) => Number(value.toFixed(digits)) > limit === value > limit;
  return number(value, isTrue(1) ? 1 : 2);
}

export const seenKinds = () => ({
  hole: t("Hole"),
  stain: t("Stain"),
  end: t("Warp end"),
  pick: t("Weft pick"),
  knot: t("Knot or slub"),
  seam: t("Seam"),
  other: t("Other"),
});

export const constructionKinds = () => ({
  picks: t("Pick count"),
  ends: t("End count"),
  skew: t("Skew"),
  bow: t("Bow"),
  width: t("Width"),
  shade: t("Shade"),
});

export const kindName = (kind) => ({ ...seenKinds(), ...constructionKinds() })[kind] ?? kind;

export const defectName = ({ kind, id }) => t("{kind}, no. {id}", { kind: kindName(kind), id });

export const repeatWords = (periodMm, name) =>
  name ? t("It repeats every {period}, as does {name}.", { period: mm(periodMm), name }) : t("It repeats every {period}.", { period: mm(periodMm) });

export function faultName({ kind, camera }) {
  const name = {
    camera: t("No picture from the camera"),
    travel: t("The cloth’s travel is not measured"),
    light: t("The light is wrong"),
    focus: t("The picture is out of focus"),
    no_cloth: t("No cloth in view"),
    wrong_style: t("The cloth is not the style in use"),
    no_style: t("No style is in use"),
    unfit_style: t("Defects cannot be found on this style"),
    behind: t("The inspector cannot keep up"),
    dirt: t("Dirt on the lens"),
    marker: t("A defect was not marked"),
    storage: t("The records cannot be written"),
  }[kind] ?? kind;
  return camera ? `${name} (${camera})` : name;
}

export const coverage = (grade) => (grade.coverage_percent === null ? t("unknown length") : percent(grade.coverage_percent));

/** A verdict never stands without what was missed, or the count of defects that wait for a person. */
export function verdict(grade, doubtfulCount = 0) {
  const word = { pass: `✓\u00a0${t("Pass")}`, fail: `✕\u00a0${t("Fail")}`, incomplete: t("Incomplete"), "not inspected": t("Not inspected") };
  const notes = [];
  if (grade.coverage_percent === null) notes.push(coverage(grade));
  else if (grade.coverage_percent < 100 && grade.verdict !== "not inspected") notes.push(t("{share} inspected", { share: coverage(grade) }));
  if (doubtfulCount) notes.push(tn("{count} doubtful", "{count} doubtful", doubtfulCount));
  return [span({ class: `verdict ${grade.verdict}` }, word[grade.verdict]), notes.map((note) => [" ", small({ class: "note" }, note)])];
}
