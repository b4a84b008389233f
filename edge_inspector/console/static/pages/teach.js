// Teaching a style at the loom: naming it, following its progress, the lone-line question, and what it can see.

import { call } from "../api.js";
import { actions, changeButton, confirmButton, nameField, notice, picture, quiet, row, submitButton, submitting } from "../controls.js";
import { act, hold } from "../store.js";
import { kindName, percent, seenKinds } from "../terms.js";
import { tags } from "../view.js";
import { language, t } from "../words.js";

const { a, div, form, h3, li, p, progress, strong, table, td, th, ul } = tags;

export const start = () => ({ name: "" });

export function needs(own, { teaching }) {
  if (own.stage !== teaching?.stage) hold("teach"); // its buttons are about to mean something else
  own.stage = teaching?.stage;
  return { samePlace: teaching?.has_picture && { path: "teach/picture.jpg", version: teaching.stage, everyMs: Infinity } };
}

export const isBusy = (teaching) => ["recording", "learning", "question"].includes(teaching?.stage);

function headline({ stage, style: name }) {
  return {
    recording: t("Recording {name}. Keep good cloth moving.", { name }),
    learning: t("Learning {name}…", { name }),
    question: t("A thin line runs along all of this cloth. Is it meant to be there?"),
    ready: t("Learned {name}, and began inspecting with it.", { name }),
    unfit: t("{name} is unfit: ordinary defects would be missed. No roll of it will pass.", { name }),
    failed: t("{name} could not be learned.", { name }),
    stopped: t("Teaching {name} was stopped.", { name }),
  }[stage];
}

/** For the other pages, since teaching goes on when this one is left. */
export const reminder = ({ teaching }) => isBusy(teaching) && a({ id: "teaching-reminder", class: "card question", href: "#style" }, headline(teaching));

export function view(own, { samePlace }, { teaching, recording }) {
  const teach = async () => {
    await call("POST", "teach", { style: own.name });
  };
  const begin = [
    !teaching && quiet(t("Run good cloth, name the style and touch Teach. It then starts inspecting.")),
    actions(nameField(t("Name of the style"), own, "name", { id: "teach-style", required: true }), submitButton(t("Teach"), "teach", { disabled: recording?.active })),
  ];
  return form(
    { id: "teach", class: "card", onsubmit: submitting(() => act("teach", teach)) },
    h3(t("Teach a style")),
    teaching && div({ id: "teach-outcome", class: "stack", role: "status" }, outcome(teaching, samePlace)),
    isBusy(teaching) ? choices(teaching) : begin,
  );
}

function choices({ stage }) {
  const answer = (title, is_pattern) => changeButton(title, "teach", () => call("POST", "teach/answer", { is_pattern }));
  return actions(
    stage === "question" && [answer(t("Yes, it is pattern"), true), answer(t("No, it is a defect"), false)],
    confirmButton(t("Stop teaching"), t("Stop teaching this style?"), () => call("DELETE", "teach")),
  );
}

function outcome(teaching, samePlace) {
  const { stage, sees, same_place, has_picture } = teaching;
  const isBad = ["unfit", "failed"].includes(stage);
  const found = Object.keys(seenKinds()).filter((kind) => kind in sees);
  return [
    isBad ? notice([headline(teaching), " ", likelyCause(teaching)]) : p(strong(headline(teaching))),
    ["recording", "learning"].includes(stage) && progress({ value: teaching.progress }),
    stage === "recording" && teaching.message && notice(t("The picture is black or white. Check the lamp.")),
    has_picture && div({ class: "same-place" }, picture(samePlace, t("What stayed in one place"), "")),
    stage === "question" ? quiet(t("If it is pattern, a line like it will pass anywhere.")) : same_place.length > 0 && ul([...new Set(same_place)].map((kind) => li(finding(kind)))),
    found.length > 0 && table(row(th, t("Drawn on this cloth"), t("Found")), found.map((kind) => row(td, kindName(kind), percent(100 * sees[kind], 0)))),
  ];
}

const likelyCause = ({ cause, message }) =>
  ({
    view_covered: t("Something covers much of the view. Clear it, or aim the camera past it."),
    too_dark: t("The pictures are too dark. Add light or exposure."),
    too_bright: t("The pictures are washed out. Lessen the light or the exposure."),
    too_coarse: t("The threads are too fine for the camera. Move it closer."),
    too_few_frames: t("There was too little good cloth. Teach again on more."),
    uneven_cloth: t("The cloth varies as much as a defect does. Look for defects, folds or mixed styles in it."),
  })[cause] ?? (language === "en" && message ? message[0].toUpperCase() + message.slice(1) : t("Check the Set-up page, and teach again."));

const finding = (kind) =>
  ({
    dust: t("Specks of dust stay put in the view, and are allowed for."),
    cover: t("Something covers part of the view. While it is there, that place is not inspected."),
    running_defect: t("A running defect was seen, and was not learned."),
    woven_line: t("A thin line was learned as pattern."),
  })[kind] ?? kind;
