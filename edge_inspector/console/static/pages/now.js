// The Now page: the live picture, the main figures, and what to do about a fault or an alarm.

import { calling, faultsOf } from "../banner.js";
import { figure, picture, quiet } from "../controls.js";
import { errorOf } from "../store.js";
import { along, defectName, faultName, inUnits, verdict } from "../terms.js";
import { tags } from "../view.js";
import { language, t } from "../words.js";
import { shadeQuestion } from "./construction.js";
import { snapshotPath } from "./defects.js";
import { reminder } from "./teach.js";

const { a, bdi, dd, div, dl, dt, p, strong } = tags;

export const start = () => ({});

export function needs(_own, data, status) {
  const alarmingId = calling(status)?.defect_id;
  const defect = shownDefect(data);
  const live = status.cameras.map((_, index) => [`camera ${index}`, { path: `cameras/${index}/picture.jpg`, everyMs: 450 }]);
  return {
    roll: { path: `rolls/${status.roll.id}`, version: status.alarm },
    alarming: alarmingId && { path: `defects/${alarmingId}`, everyMs: 1000 },
    latest: !alarmingId && `rolls/${status.roll.id}/defects?only=counts&limit=1`,
    snapshot: defect?.has_snapshot && { path: snapshotPath(defect), everyMs: Infinity },
    ...Object.fromEntries(live),
  };
}

/** By the time the weaver looks up at an alarm, its defect has left the live picture. */
const shownDefect = ({ alarming, latest }) => alarming ?? latest?.defects[0];

export function view(_own, data, status) {
  const { unit, speed_m_per_min: speed } = status;
  const { roll } = data;
  const cause = calling(status)?.advice;
  const live = (name, index) => {
    const isAbsent = errorOf(`camera ${index}`);
    return picture(data[`camera ${index}`], t("Live picture from {camera}", { camera: name }), isAbsent ? t("No picture from the camera") : "");
  };
  return [
    faultsOf(status).length > 0 && div({ id: "faults" }, faultsOf(status).map(advice)),
    reminder(status),
    shadeQuestion(roll),
    cause && p({ id: "usual-cause", class: "card" }, t(cause)),
    div(
      { class: "beside" },
      div({ id: "pictures" }, status.cameras.map(live)),
      dl(
        { class: "figures" },
        figure("speed", `${t("Speed")}, ${t("{unit}/min", { unit })}`, inUnits(speed * 1000, unit, Math.abs(speed) < 10 ? 2 : 1)),
        lastDefect(shownDefect(data), data.snapshot, unit),
        figure("position", `${t("On the roll")}, ${unit}`, inUnits(status.position_mm, unit)),
        figure("now-defects", t("Defects"), roll?.defect_count ?? "–"),
        figure("now-grade", t("Grade so far"), roll ? verdict(roll.grade, roll.doubtful_count) : "–"),
        figure("now-style", t("Style"), bdi(status.style?.name ?? t("None yet"))),
        figure("now-roll", t("Roll"), bdi(status.roll.name)),
      ),
    ),
  ];
}

function lastDefect(defect, snapshot, unit) {
  const title = defect ? `${defectName(defect)}, ${along(defect.start_mm, unit, 2)}` : t("Last defect");
  const shown = defect ? a({ href: `#roll/${defect.roll_id}/${defect.id}` }, picture(snapshot, title, defect.has_snapshot ? "" : t("No picture kept"))) : "–";
  return div({ class: "tall" }, dt({ id: "last-defect-title" }, title), dd({ id: "last-defect" }, shown));
}

/** The line's own sentence has the figures, for a technician. It is in English only. */
const advice = (fault) =>
  div({ class: "card fault" }, strong(faultName(fault)), p(t(fault.advice)), language === "en" && quiet(fault.message[0].toUpperCase() + fault.message.slice(1)));
