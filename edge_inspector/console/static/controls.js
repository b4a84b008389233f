// Buttons, fields and dialogs.

import { Refusal } from "./api.js";
import { act, errorOf, isHeld, openDialog, state, withdrawError } from "./store.js";
import { tags } from "./view.js";
import { number, t } from "./words.js";

const { bdi, button, dd, dialog, div, dt, form, h2, img, input, label, option, p, select, span, strong, tr } = tags;

export const quiet = (...children) => p({ class: "quiet" }, ...children);
export const actions = (...children) => div({ class: "actions" }, ...children);
export const heading = (...children) => div({ class: "heading" }, ...children);
export const titled = (title, ...details) => div(strong(bdi(title)), quiet(...details));
export const figure = (id, title, ...value) => div(dt(title), dd({ id }, ...value));
export const row = (cell, ...cells) => tr(cells.map((content) => cell(content)));
export const notice = (text) => text && p({ class: "notice", role: "alert" }, text);

/** Why a need has no answer, for as long as that lasts. */
export const trouble = (name) => notice(errorOf(name)?.message);

export const picture = (source, title, absent = t("No picture")) =>
  source ? img({ src: source, alt: title }) : div({ class: "no-picture" }, absent);

/** For what changes only the view. */
export const plainButton = (title, onclick, attributes = {}) => button({ type: "button", onclick, ...attributes }, title);

/** For what changes the line or the records. Buttons with one `key` are held together. */
export function changeButton(title, key, work, attributes = {}) {
  const isBusy = isHeld(key) || isHeld(state.dialog ? "dialog" : "page");
  return plainButton(title, () => act(key, work), { ...attributes, disabled: attributes.disabled || isBusy });
}

export const submitButton = (title, key, attributes = {}) =>
  button({ class: "primary", ...attributes, disabled: attributes.disabled || isHeld(key) }, title);

export const submitting = (work) => (event) => (event.preventDefault(), work());

/** Typing withdraws an error: it was about what stood there before. */
function binding(owner, name) {
  const oninput = ({ target }) => {
    owner[name] = target.value;
    withdrawError();
  };
  return { value: owner[name] ?? "", oninput };
}

export const field = (title, owner, name, attributes = {}) =>
  label(span(title), input({ dir: "auto", autocomplete: "off", ...binding(owner, name), ...attributes }));

export const nameField = (title, owner, name, attributes) => field(title, owner, name, { maxlength: 80, ...attributes });

/** Not type="number", which drops a decimal comma in some languages and so reads 1,5 as 15. */
export const numberField = (title, owner, name, attributes) => field(title, owner, name, { inputmode: "decimal", dir: "ltr", ...attributes });

export const typed = (value) => (value === null || value === undefined ? "" : number(value, 0, 3));

/** Either mark may be the decimal one, unless it could be the language's mark for thousands. */
export function numberIn(text, title) {
  const given = (text ?? "").normalize("NFKC").trim().replace("。", ".");
  const mark = /^-?[1-9]\d{0,2}([.,])\d{3}$/.exec(given)?.[1];
  const plain = given.replace(",", ".");
  if (mark && !typed(0.5).includes(mark)) {
    throw new Refusal(t("{field}: type {whole} or {decimal}.", { field: title, whole: given.replace(mark, ""), decimal: typed(Number(plain)) }));
  }
  if (!/^-?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Refusal(t("{field}: type a number.", { field: title }));
  return Number(plain);
}

export const numberOrNull = (text, title) => (text?.trim() ? numberIn(text, title) : null);

/** `options` maps each value to its title. */
export const chooser = (owner, name, options, attributes = {}) =>
  select({ ...binding(owner, name), ...attributes }, [...(options instanceof Map ? options : Object.entries(options))].map(([value, title]) => option({ value }, title)));

export const choiceField = (title, ...choice) => label(span(title), chooser(...choice));

/** A dialog stays open, with all that was typed, until its change has been made. */
export function formDialog(title, confirmation, work, ...content) {
  const close = () => (state.dialog = undefined);
  return dialog(
    { key: "dialog", onclose: close },
    form(
      { onsubmit: submitting(() => isHeld("dialog") || act("dialog", work)) },
      h2(title),
      content,
      notice(state.dialog.error),
      actions(submitButton(confirmation, "dialog"), plainButton(t("Cancel"), close, { disabled: isHeld("dialog") })),
    ),
  );
}

export const confirmButton = (title, question, work, attributes) =>
  plainButton(title, () => openDialog(() => formDialog(question, title, work)), attributes);
