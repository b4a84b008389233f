// The line's state, on every page: its word, what is waiting, and Acknowledge.

import { call } from "./api.js";
import { plainButton } from "./controls.js";
import { heard } from "./link.js";
import { isBusy } from "./pages/teach.js";
import { act, isHeld, state } from "./store.js";
import { defectName, faultName, mm, placeOf, repeatWords } from "./terms.js";
import { tags } from "./view.js";
import { t, tn, when } from "./words.js";

const { a, div, h1, p, path, section, small, svg } = tags;
const CIRCLE = "M2 12a10 10 0 1 0 20 0 10 10 0 1 0-20 0";
const SHAPES = {
  running: `${CIRCLE}m5.5 .5 3 3 6-7`,
  standing: `${CIRCLE}M9.5 8v8M14.5 8v8`,
  trial: "M1.5 12Q12-1 22.5 12 12 25 1.5 12ZM9 12a3 3 0 1 0 6 0 3 3 0 1 0-6 0",
  alarm: "M12 2.5 22.5 21h-21ZM12 9.5v5M12 17.8v.1",
  stopped: "M8 2h8l6 6v8l-6 6H8l-6-6V8ZM7 12h10",
  fault: "M3 3h18v18H3ZM8.5 8.5l7 7M15.5 8.5l-7 7",
  offline: "M2 9q10-8 20 0M6 13.5q6-5 12 0M12 19v.1M3 3l18 18",
};

export function shownState() {
  const { link, status } = state;
  const offline = (title, detail) => ({ look: "offline", title, detail });
  if (link === "connecting") return { look: "connecting", title: t("Connecting") };
  if (link === "signed out") return offline(t("Signed out"), t("Sign in to see the loom."));
  if (link === "hung") return offline(t("Not working"), t("The inspector does not answer. The cloth is not being inspected."));
  if (link === "lost") {
    const since = heard && t("Nothing heard since {time}.", { time: when(heard.wallMs, { timeStyle: "medium" }) });
    return offline(t("No connection"), [since, " ", t("The cloth may not be inspected.")]);
  }
  if (isStopped(status)) return { look: "stopped", title: t("Stopped"), detail: whyStopped(status) };
  if (status.faults.length > 0 && !faultsOf(status).length && !status.alarm) {
    return { look: "starting", title: t("Teaching"), detail: t("The cloth is not inspected until the style is learned.") };
  }
  const [title, usual] = {
    running: [t("Running"), t("Inspecting.")],
    starting: [t("Starting"), t("Not inspecting yet.")],
    standing: [t("Standing"), t("The cloth is not moving.")],
    trial: [t("Trial"), t("Defects are recorded, but nothing sounds, marks or stops.")],
    alarm: [t("Alarm"), ""],
    fault: [t("Fault"), t("The inspector needs attention.")],
  }[status.state];
  const waiting = status.stop ? [t("The loom would be stopped."), " ", whyStopped(status)] : status.alarm && describe(calling(status), status);
  const trial = status.trial && status.state !== "trial" && `${t("Trial")}: `;
  return { look: status.state, title, detail: [trial, waiting ? [status.faults.length > 0 && `${t("Alarm")}: `, waiting] : usual] };
}

/** While a style is being taught, having none is nothing to cure. */
export const faultsOf = ({ faults, teaching }) => faults.filter(({ kind }) => kind !== "no_style" || !isBusy(teaching));

const isStopped = (status) => status.stop && !status.trial;

/** The alarm to show: the newest that stops the loom, or else the newest. */
export const calling = ({ alarms }) => alarms.findLast((alarm) => alarm.stops) ?? alarms.at(-1);

/** Its defect and place, and which rule it broke. */
function describe(alarm, { unit }) {
  if (alarm.cause === "fault") return `${faultName(alarm)}.`;
  const length = alarm.length_mm && mm(alarm.length_mm);
  const rule = {
    running: length && t("It has run for {length}.", { length }),
    too_many: length && t("Too many defects within {length}.", { length }),
    shade_or_lamp: t("Did the cloth change, or the lamp?"),
    repeat: length && repeatWords(alarm.length_mm, alarm.source),
  }[alarm.cause];
  if (!alarm.defect_id && !rule) return alarm.message;
  const title = defectName({ kind: alarm.kind, id: alarm.defect_id });
  return [alarm.defect_id && [a({ href: `#roll/${alarm.roll_id}/${alarm.defect_id}` }, title), `: ${placeOf(alarm, unit)}. `], rule];
}

function whyStopped(status) {
  const { held_by } = status;
  if (held_by.length) return t("Cure this first: {faults}.", { faults: held_by.map((kind) => faultName({ kind })).join(", ") });
  return describe(calling(status), status);
}

export function banner() {
  const { look, title, detail } = shownState();
  return section(
    { id: "banner", "aria-label": t("State") },
    svg({ viewBox: "0 0 24 24", "aria-hidden": "true" }, path({ d: SHAPES[look] ?? SHAPES.standing })),
    div({ role: "status" }, h1({ id: "state" }, title), p({ id: "state-detail" }, detail)),
    state.link === "live" && acknowledge(state.status),
  );
}

/** It names what is on the screen, so it never releases a stop that came a moment ago. */
function acknowledge(status) {
  const shown = status.alarms.at(-1);
  if (!shown) return undefined;
  const count = status.alarms.length;
  const title = [isStopped(status) ? t("Restart the loom") : t("Acknowledge"), count > 1 && small({ id: "alarms-waiting" }, tn("{count} alarm waits", "{count} alarms wait", count))];
  const send = () => act("acknowledge", () => call("POST", "acknowledge", { up_to: shown.id }));
  return plainButton(title, send, { id: "acknowledge", disabled: isHeld("acknowledge") });
}

/** The Now page has the advice. */
export const faultStrip = (status) =>
  faultsOf(status).length > 0 && a({ id: "faults", href: "#now" }, `${t("Fault")}: ${[...new Set(faultsOf(status).map(faultName))].join(" · ")}`);
