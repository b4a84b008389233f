// The recordings of good cloth, which a workstation can teach from.

import { call, withQuery } from "../api.js";
import { actions, changeButton, confirmButton, nameField, notice, quiet, titled, trouble } from "../controls.js";
import { tags } from "../view.js";
import { t, tn, when } from "../words.js";
import { isBusy } from "./teach.js";

const { a, div, h3, p, progress } = tags;

export const start = () => ({ name: "" });

export const needs = ({ recording }) => ({ recorded: { path: "teaching", version: recording?.active } });

export function view(own, { recorded }, { recording: shown, style, teaching }) {
  const isTeaching = isBusy(teaching);
  const recording = isTeaching ? undefined : shown;
  const record = () => call("POST", "recording", { style: own.name.trim() || (style?.name ?? "") });
  return div(
    { class: "card" },
    h3(t("Recorded cloth")),
    quiet(t("A workstation can teach from a download, which also holds the style’s defects that were called false.")),
    trouble("recorded"),
    div({ id: "teaching", class: "list" }, recorded?.styles.map(ofStyle)),
    recording && div({ id: "recording", class: "stack", role: "status" }, progressOf(recording)),
    recording?.active
      ? actions(changeButton(t("Stop recording"), "recording", () => call("DELETE", "recording")))
      : actions(nameField(t("Style"), own, "name", { id: "record-style", placeholder: style?.name }), changeButton(t("Record good cloth"), "recording", record, { id: "record", disabled: isTeaching })),
  );
}

function progressOf({ active, saved, wanted, ended }) {
  if (active) return [p(t("Recording: {saved} of {wanted} frames. Keep good cloth moving.", { saved, wanted })), progress({ max: wanted, value: saved })];
  if (ended === "style_changed") return p(t("The recording stopped at {saved} of {wanted} frames, because the style was changed.", { saved, wanted }));
  if (ended === "error") return notice(t("The recording failed after {saved} of {wanted} frames. The disk may be full.", { saved, wanted }));
  return p(saved < wanted ? t("The recording stopped at {saved} of {wanted} frames.", { saved, wanted }) : t("The recording is finished: {saved} frames.", { saved }));
}

const frames = (count) => tn("{count} frame", "{count} frames", count);

function ofStyle({ style, frames: usable, called_false, recordings: each }) {
  const one = ({ id, recorded_at, frames: count, usable: isUsable }) => {
    const time = when(recorded_at);
    const discard = () => call("DELETE", withQuery("teaching", { style, recording: id }));
    return div(
      { key: id, class: "recording" },
      quiet(`${time} · ${frames(count)}`, !isUsable && ` · ${t("not used: the camera has been moved since")}`),
      confirmButton(t("Discard"), t("Discard the recording of {style} from {time}?", { style, time }), discard),
    );
  };
  return [
    div(
      { key: `style ${style}` },
      titled(style, `${frames(usable)}, ${t("{count} called false", { count: called_false })}`),
      usable ? a({ class: "button", download: true, href: withQuery("/api/teaching.zip", { style }) }, t("Download")) : quiet(t("Record good cloth first.")),
    ),
    each.map(one),
  ];
}
